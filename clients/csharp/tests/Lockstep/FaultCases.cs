using System;
using System.Collections.Generic;
using System.Linq;
using Proving;

namespace Deemster.Tests.Lockstep
{
    /// <summary>Situations in which other netcode has gone wrong.</summary>
    internal static class FaultCases
    {
        [Case]
        private static void AReferenceResolvesWhenItIsFirstSeen()
        {
            using var link = new Link();
            var (player, watcher) = (link.Join(), link.Join());
            Link.BadNetwork();
            int resolved = 0;
            watcher.Room.Table<Knot>().Spawned += knot =>
            {
                var other = watcher.Room.Table<Knot>().Find(knot.Shown.Other);
                resolved += other != null && other != knot && other.Exists && other.Shown.Other == knot.Id ? 1 : 0;
            };
            for (int pair = 0; pair < 20; pair++)
            {
                player.Order("tie");
            }
            link.Run(1);
            Check.Equal(resolved, 40);
        }

        [Case]
        private static void AnEntityKeepsMovingWhileItsAuthorityGoesToAndFro()
        {
            using var link = new Link();
            var (a, b, onlooker) = (link.Join(), link.Join(), link.Join());
            Link.BadNetwork();
            var holders = new List<Peer>();
            onlooker.Pucks.AuthorityChanged += (_, holder, _) => holders.Add(holder);
            link.Players.ForEach(player => player.Before = () => player.Puck.Write((ref Puck row) => row.X += 0.05));
            foreach (var holder in new[] { a, b, a })
            {
                Check.True(link.Await(holder.Puck.RequestAuthority()).Ok && holder.Puck.HasStateAuthority, "the claim");
                link.Run(0.2);
                for (int round = 0; round < 3; round++)
                {
                    var before = link.Players.Select(player => player.Puck.Shown.X).ToList();
                    link.Run(0.4);
                    Check.True(link.Players.Zip(before, (player, x) => player.Puck.Shown.X > x).All(moved => moved), "it moves for all");
                }
            }
            Check.Sequence(holders, new[] { a.Id, b.Id, a.Id }, "the holders");
            Check.Sequence(onlooker.Puck.State.Writers, holders, "the runs of writers");
        }

        [Case]
        private static void ALateWriteOfAnOldHolderIsDroppedEvenIfThatHoldsAgain()
        {
            using var link = new Link();
            var (old, heir) = (link.Join(), link.Join());
            link.Await(old.Puck.RequestAuthority());
            old.Cable.Blocked = true;
            Check.True(old.Puck.Write((ref Puck row) => row.X = 7));
            link.Run(0.1);
            link.Await(heir.Puck.RequestAuthority());
            link.Run(0.1);
            Check.Equal((old.Puck.HasStateAuthority, old.Puck.Write((ref Puck row) => row.X = 8)), (false, false));
            heir.Order("hold", who: old.Id);
            old.Cable.Deliver();
            link.Run(1);
            Check.Equal((old.Puck.HasStateAuthority, old.Puck.Shown.X, heir.Puck.State.X, heir.Puck.State.Writers.Count), (true, 0, 0, 0));
        }

        [Case]
        private static void ANewOwnerGetsTheOwnersFieldsAtOnceAndTheOldOneNoMore()
        {
            using var link = new Link();
            var (old, heir) = (link.Join(), link.Join());
            Link.BadNetwork();
            var seenByOld = new HashSet<string>();
            old.After = () => seenByOld.Add(old.Puck.State.Diary);
            string? atOnce = null;
            heir.Pucks.OwnerChanged += (puck, _) => atOnce = puck.Shown.Diary;
            old.Order("give", who: old.Id);
            Check.Equal((old.Puck.State.Diary, heir.Puck.State.Diary), ("first", ""));
            old.Order("give", who: heir.Id);
            link.Until(() => heir.Puck.HasInputAuthority, "the heir owns it");
            Check.Equal((atOnce, old.Puck.HasInputAuthority, old.Puck.Shown.Diary), ("first", false, ""));
            old.Order("diary", "second");
            link.Run(1);
            Check.Equal((heir.Puck.Shown.Diary, seenByOld.Contains("second")), ("second", false));
        }

        [Case]
        private static void ALastChangeArrivesThoughItsPacketIsLost()
        {
            using var link = new Link();
            var (player, mover) = (link.Join(), link.Join());
            mover.Order("target");
            foreach (var network in new Action[] { () => Link.Network(0), Link.BadNetwork })
            {
                network();
                link.Run(3);
                string label = $"at {(int)link.Now}";
                player.Cable.Deaf = true;
                mover.Order("label", label);
                link.Run(0.05);
                player.Cable.Deaf = false;
                Check.True(player.Puck.State.Label != label, "the packet is lost");
                link.Until(() => player.Puck.Shown.Label == label, "the change has come");

                player.Cable.Blocked = true;
                player.Me.Write((ref Athlete row) => row.Title = label);
                link.Run(0.1);
                player.Cable.Discard();
                link.Until(() => player.Me.State.Title == label, "a report has come in the same way");
            }
        }

        [Case]
        private static void AnAcknowledgementOfADiscardedBaselineGetsFullState()
        {
            using var link = new Link();
            var (player, mover) = (link.Join(), link.Join());
            Link.BadNetwork();
            var random = new Random(3);
            mover.Before = () => mover.Me.Write((ref Athlete row) => row.Glide = new Vec2(random.NextDouble(), random.NextDouble()));
            var seen = player.Sees(mover);
            var statuses = new List<Status>();
            player.Room.StatusChanged += statuses.Add;
            foreach (bool deaf in new[] { false, true })
            {
                link.Run(1);
                (player.Cable.Blocked, player.Cable.Deaf) = (true, deaf);
                for (int change = 0; change < 8; change++)
                {
                    mover.Room.Ask(new Note { Text = $"{change}" });
                    mover.Room.Ask(new Order { What = "tie" });
                    link.Run(0.3);
                }
                player.Cable.Deaf = false;
                player.Cable.Deliver();
            }
            link.Run(1);
            mover.Before = null;
            link.Run(1);
            Check.Equal((seen.Exists, seen.Shown.Glide, player.Room.Table<Knot>().Count), (true, mover.Me.State.Glide, 32));
            Check.Equal((string.Join(",", seen.Shown.Notes), seen.Shown.Notes.Count, statuses.Count), (mover.Notes, 16, 0));
        }

        [Case]
        private static void APlayerThatHasResumedStaysWhenItsOldConnectionCloses()
        {
            using var link = new Link();
            var (player, watcher) = (link.Join(), link.Join());
            Link.BadNetwork();
            var (me, seen, old) = (player.Me, watcher.Sees(player), player.Cable);
            var calls = new List<string>();
            player.Room.StatusChanged += status => calls.Add(status.ToString());
            player.Room.Arrived += calls.Add;
            player.Room.Input(new Stride { Dir = new Vec2(1, 0) });
            old.Cut();
            link.Until(() => calls.Count == 2, "it has resumed");
            // The old connection's disconnect has been held up until now.
            Link.Network(70);
            old.Deliver();
            link.Run(20);
            Check.Sequence(calls, new[] { "Reconnecting", "Connected" });
            Check.Equal((player.Me == me, seen.Exists, seen.Shown.Pos.X > 95), (true, true, true));
        }
    }
}
