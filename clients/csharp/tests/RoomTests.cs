using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Deemster.Wire;
using static Deemster.Tests.Snapshots;

namespace Deemster.Tests
{
    /// <summary>What a game may do at an awkward moment, and what a server may make it keep.</summary>
    internal static class RoomTests
    {
        private const string Number = "{'name':'n','type':{'kind':'int'}}";
        private const string Requests = "{'name':'Ping'},{'name':'Cursor','unreliable':true}";

        [Test]
        private static void WhatIsAskedAsTheOldRoomEmptiesStaysOutOfTheNewOne()
        {
            var stage = Joined(Spawns(1, 1, "00"));
            var room = stage.Room;
            Task<Reply>? asked = null;
            room.Table<Thing>().Removed += _ => asked = room.Ask(new Ping());
            Travel(stage);
            Check.Equal(stage.Sent.Count(IsRequest), 0);
            Check.True(asked is { IsCompleted: true, Result: { Code: Reply.Closed } });

            room.Ask(new Ping());
            Check.Equal(stage.Sent.Single(IsRequest)[1], (byte)1, "the number of the next request");
        }

        [Test]
        private static void AnotherThreadAsksBetweenUpdatesAndNotInOne()
        {
            var stage = Joined(Spawns(1, 0, ""));
            var room = stage.Room;
            var asker = new Thread(() => room.Ask(new Ping()));
            int sentMeanwhile = -1;
            room.Table<Thing>().Spawned += _ =>
            {
                asker.Start();
                Check.Until(() => !asker.IsAlive || asker.ThreadState == ThreadState.WaitSleepJoin, () => { }, "it has asked, or waits");
                sentMeanwhile = stage.Sent.Count(IsRequest);
            };
            stage.Receive(Spawns(2, 1, "00"));
            room.Update(10);
            room.Update(11);
            asker.Join();
            Check.Equal(sentMeanwhile, 0);
            Check.Equal(stage.Sent.Count(IsRequest), 1);
        }

        [Test]
        private static void ClosingAsTheOldRoomEmptiesEntersNoOther()
        {
            var stage = Joined(Spawns(1, 3, "00"));
            var things = stage.Room.Table<Thing>();
            things.Removed += _ => stage.Room.Close();
            Travel(stage);
            Check.Equal(things.Count, 2, "those whose removal was not told");
            Check.Equal(stage.Room.Name, "first");
        }

        [Test]
        private static void ATableThatIsClosedInACallbackListsWhatTheGameWasTold()
        {
            var stage = Joined(Spawns(1, 0, ""));
            var things = stage.Room.Table<Thing>();
            var told = new List<Entity<Thing>>();
            things.Spawned += thing =>
            {
                told.Add(thing);
                stage.Room.Close();
            };
            stage.Receive(Spawns(2, 3, "00"));
            stage.Receive(Spawns(3, 6, "00"));
            stage.Room.Update(0.01);
            stage.Room.Update(1);
            Check.Equal(told.Count, 1);
            Check.Sequence(things, told);
        }

        [Test]
        private static void AnEntityConvertsToItsIdUntilThePlayerTravels()
        {
            var stage = Joined(Spawns(1, 2, "00"));
            var things = stage.Room.Table<Thing>();
            var kept = things.Last();
            var removed = new List<EntityRef>();
            things.Removed += thing => removed.Add(thing);
            stage.Receive(Snapshot(2, "111" + Golomb(1) + "1", Array.Empty<byte>()));
            Travel(stage);
            Check.Sequence(removed, new[] { new EntityRef(1), new EntityRef(2) });
            Check.True(((EntityRef)kept).IsNone, "in another room its id may be that of something else");
        }

        [Test]
        private static void NoTickOfAServersOverflowsACooldown()
        {
            var tick = new Tick(new Stage().Room);
            tick.Begin(long.MaxValue / TimeSpan.TicksPerSecond, 1);
            var cooldown = default(Cooldown);
            cooldown.Start(tick, TimeSpan.FromSeconds(5));
            Check.Equal(cooldown.Left(tick), TimeSpan.FromSeconds(5));
        }

        [Test]
        private static void ASecondStructForATableLeavesTheFirstAlone()
        {
            var stage = new Stage(Welcome(Number));
            var (first, second) = (stage.Room.Table<Thing>(), stage.Room.Table<Twin>());
            stage.Receive(Spawns(1, 1, "00"));
            Check.Throws<InvalidOperationException>(() => stage.Room.Update(0));
            Check.True(second.Mine == null);
            Check.True(first.Mine == first.Single());
        }

        [Test]
        private static void UnreliableRequestsDoNotPileUpBeforeTheWelcome()
        {
            var stage = new Stage(Welcome(Number));
            var moved = Enumerable.Range(0, 100).Select(_ => stage.Room.Ask(new Cursor())).ToList();
            stage.Room.Ask(new Ping());
            stage.Room.Update(0);
            Check.Equal(stage.Sent.Count(IsRequest), 1);
            Check.True(moved.All(task => task.IsCompleted && task.Result.Code == Reply.Unknown));
        }

        [Test]
        private static void ARequestBeyondThosePendingFailsAtOnce()
        {
            var stage = new Stage(Welcome(Number));
            var room = stage.Room;
            string? Code(Task<Reply> asked) => asked.IsCompleted ? asked.Result.Code : "pending";
            var moved = Enumerable.Range(0, 4097).Select(_ => room.Ask(new Cursor())).ToList();
            var pings = Enumerable.Range(0, 4097).Select(_ => room.Ask(new Ping())).ToList();
            Check.Equal((Code(moved[4096]), Code(pings[4095]), Code(pings[4096])), (Reply.Rate, "pending", Reply.Rate), "before the welcome");

            room.Update(0);
            Check.Equal((Code(room.Ask(new Ping())), Code(room.Ask(new Cursor()))), (Reply.Rate, Reply.Unknown));
            Check.Equal(stage.Sent.Count(IsRequest), 4096 + 1);
            stage.Receive(Snapshot(1, WholeRecords(0), Array.Empty<byte>(), request: 1));
            room.Update(0);
            Check.Equal((Code(pings[0]), Code(room.Ask(new Ping()))), (null, "pending"));

            stage.Failure = "the line is cut";
            room.Update(0);
            Check.Equal((room.Status, Code(room.Ask(new Ping()))), (Status.Reconnecting, Reply.Rate));
        }

        [Test]
        private static void AHugeInputIsRefusedBeforeEachTickKeepsACopy()
        {
            const string array = "{'name':'a','type':{'kind':'array','length':100000,'item':{'kind':'int'}}}";
            const string input = "{'name':'Move','drives':'Thing','fields':[" + array + "]}";
            var stage = new Stage(Welcome(Number, input));
            stage.Room.Update(0);
            Check.Equal(stage.Room.CloseReason?.Code, CloseCode.Protocol);
        }

        [Test]
        private static void ABurstOfEmptySnapshotsKeepsFewKeysOfACrowdThatCoasts()
        {
            string fields = string.Join(",", Enumerable.Repeat("{'name':'f','step':1,'smooth':true,'type':{'kind':'float64'}}", 1000));
            string lines = string.Concat(Enumerable.Repeat("0100808004", 1000));
            var stage = Joined(Spawns(1, 8, lines), fields);
            for (int step = 2; step < 300; step++)
            {
                stage.Receive(Spawns(step, 0, ""));
            }
            stage.Room.Update(0);
            Check.Near(stage.Room.Session!.World.Find(1)!.Keys.Count, 128, 2);
        }

        [Test]
        private static void ABacklogOfSnapshotsIsTakenAndAFloodIsNot()
        {
            var stage = new Stage(Welcome(Number).Replace("\"tick_rate\":1000", "\"tick_rate\":1"));
            stage.Room.Update(0);
            int step = 0;
            string? Burst(int count)
            {
                for (; count > 0; count--)
                {
                    stage.Receive(Spawns(++step, 0, ""));
                }
                stage.Room.Update(1000);
                return stage.Room.CloseReason?.Code;
            }
            Check.Equal(Burst(1000), null, "after a stall of as many ticks");
            Check.Equal(Burst(1100), CloseCode.Protocol);
        }

        private static bool IsRequest(byte[] message) => message[0] == Messages.RequestType;

        private static string Welcome(string fields, string requests = Requests, string room = "first") =>
            ($"{{'version':2,'room':'{room}','peer':2,'grace':15,'tick_rate':1000,'max_message':1000000,"
                + $"'tables':[{{'name':'Thing','fields':[{fields}]}}],'requests':[{requests}]}}").Replace('\'', '"');

        private static Stage Joined(byte[] snapshot, string fields = Number)
        {
            var stage = new Stage(Welcome(fields));
            stage.Receive(snapshot);
            stage.Room.Update(0);
            Check.Equal(stage.Room.Status, Status.Connected, $"{stage.Room.CloseReason}");
            return stage;
        }

        private static void Travel(Stage stage)
        {
            stage.Receive(Net.Scripted.Encode(Deemster.Net.Message.Move, "{}"));
            stage.Room.Update(0);
            stage.Welcome(Welcome(Number, room: "second"));
            stage.Room.Update(0);
        }

        /// <summary>A snapshot of whole records of this player's entities, whose fields are these bytes.</summary>
        private static byte[] Spawns(int step, int count, string fields)
        {
            var records = Enumerable.Range(1, count).SelectMany(id => Rig.FromHex($"{id:x2}00020200000000{fields}"));
            return Snapshot(step, WholeRecords(count), records.ToArray());
        }

        private readonly struct Thing : IRow
        {
            public string Name => "Thing";

            public void Map(Mapper map) { }
        }

        private readonly struct Twin : IRow
        {
            public string Name => "Thing";

            public void Map(Mapper map) { }
        }

        private readonly struct Ping : IRequest
        {
            public string Name => "Ping";

            public void Map(Mapper map) { }
        }

        private readonly struct Cursor : IRequest
        {
            public string Name => "Cursor";

            public void Map(Mapper map) { }
        }
    }
}
