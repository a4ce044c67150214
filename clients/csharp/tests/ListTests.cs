using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Wire;
using static Deemster.Tests.Snapshots;

namespace Deemster.Tests
{
    /// <summary>Long lists, whose patches cost by their own size.</summary>
    internal static class ListTests
    {
        private const int Insert = 1, Remove = 2, Splice = 3, Last = 4;

        [Test]
        private static void RandomPatchesGiveWhatAPlainListWould()
        {
            var random = new Random(1);
            var want = Enumerable.Range(0, 3000).Select(number => (long)number).ToList();
            var server = new Server(want);
            for (int round = 0; round < 150; round++)
            {
                var (before, wanted) = (server.All, want.ToArray());
                server.Send(RandomPatch(random, want), RandomPatch(random, want));
                Check.True(server.All.SequenceEqual(want), $"round {round}");
                Check.True(before.SequenceEqual(wanted), "the list that the game had is as it was");
                Check.True(Height(server.Items) <= 1.45 * Math.Log(want.Count + 2, 2), "it is balanced");
            }
        }

        [Test]
        private static void AListThatGrowsAtOneEndStaysBalanced()
        {
            var server = new Server(new long[1]);
            for (int round = 0; round < 4; round++)
            {
                server.Send(Enumerable.Repeat(new byte[] { Insert | Last, 7 }, 1024).ToArray());
            }
            Check.Equal(server.All.Count, 4097);
            Check.True(Height(server.Items) <= 10, $"it is {Height(server.Items)} high");
        }

        [Test]
        private static void SmallPatchesOfALongListCopyLittleOfIt()
        {
            const int count = 100_000;
            var server = new Server(new long[count]);
            var removeFirst = new byte[] { Remove | Last };
            server.Send(removeFirst);
            long many = Check.Allocated(() => server.Send(Enumerable.Repeat(removeFirst, 1024).ToArray()));
            long one = Check.Allocated(() => server.Send(removeFirst));
            Check.Equal((server.All.Count, server.Changes), (count - 1026, 3));
            Check.True(one < 16 << 10 && many < 4 << 20, $"one took {one} bytes, and 1,024 took {many}");
        }

        [Test]
        private static void OnlyAShortListIsSearchedForWhetherItsPatchesCancel()
        {
            foreach (var (count, changes) in new[] { (500, 0), (5000, 1) })
            {
                var server = new Server(new long[count]);
                server.Send(new byte[] { Remove | Last }, new byte[] { Insert | Last, 0 });
                Check.Equal(server.Changes, changes);
            }
        }

        private static int Height(Items items) => items.Left == null ? 0 : 1 + Math.Max(Height(items.Left), Height(items.Right!));

        /// <summary>Edits a list, near and far and by few items and many, and returns the patch that does the same.</summary>
        private static byte[] RandomPatch(Random random, List<long> list)
        {
            int Some(int most) => random.Next(Math.Min(most, 1 << random.Next(12)) + 1);
            var patch = new Writer();
            int at = 0;
            for (int left = random.Next(1, 6); left > 0; left--)
            {
                int kept = Some(list.Count - at);
                at += kept;
                int edit = at == list.Count ? Insert : random.Next(4);
                int removed = edit == Splice ? Some(list.Count - at) : edit == Insert ? 0 : 1;
                int added = edit == Splice ? Some(1500) : edit == Remove ? 0 : 1;
                patch.Unsigned(kept << 3 | (left == 1 ? Last : 0) | edit);
                if (edit == Splice)
                {
                    patch.Unsigned(removed);
                    patch.Unsigned(added);
                }
                var items = Enumerable.Range(0, added).Select(_ => (long)random.Next()).ToList();
                items.ForEach(item => patch.Unsigned(item));
                list.RemoveRange(at, removed);
                list.InsertRange(at, items);
                at += added;
            }
            return patch.Written.ToArray();
        }

        private struct Log : IRow
        {
            public IReadOnlyList<long> All;

            public readonly string Name => "Log";

            public void Map(Mapper map) => map["all"].List(ref All, (Mapper item, ref long value) => item.Value(ref value));
        }

        /// <summary>Sends one row with a list, to a game that reads the list after each change.</summary>
        private sealed class Server
        {
            private readonly Stage stage = new(("{'version':2,'peer':2,'tick_rate':1,'max_message':4096,'tables':[{'name':'Log','fields':["
                + "{'name':'all','type':{'kind':'list','item':{'kind':'uint'}}}]}]}").Replace('\'', '"'));
            private readonly Table<Log> logs;
            private int step;

            public Server(IReadOnlyList<long> items)
            {
                logs = stage.Room.Table<Log>();
                logs.Changed += (_, _, _) => Changes++;
                var record = new Writer();
                record.Raw(Rig.FromHex("0100000000000000"));
                record.Unsigned(items.Count);
                items.ToList().ForEach(item => record.Unsigned(item));
                Deliver(WholeRecords(1), record);
            }

            public IReadOnlyList<long> All { get; private set; } = Array.Empty<long>();
            public Items Items => (Items)logs.Single().Row.State[0].Object!;
            public int Changes { get; private set; }

            public void Send(params byte[][] patches)
            {
                var record = new Writer();
                record.Unsigned(patches.Length);
                foreach (var patch in patches)
                {
                    record.Byte(0);
                    record.Bytes(patch);
                }
                Deliver(Golomb(1) + "1" + "001" + "00" + "1" + "111", record);
            }

            private void Deliver(string bits, Writer record)
            {
                stage.Receive(Snapshot(++step, bits, record.Written.ToArray()));
                stage.Room.Update(step);
                stage.Room.Session!.TellAll();
                All = logs.Single().State.All;
            }
        }
    }
}
