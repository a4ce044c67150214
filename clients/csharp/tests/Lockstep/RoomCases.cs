using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Proving;

namespace Deemster.Tests.Lockstep
{
    internal static class RoomCases
    {
        [Case]
        private static void TravelKeepsTheHeldInputThePredictionAndTheCallbacks()
        {
            using var link = new Link();
            var player = link.Join();
            Link.BadNetwork();
            var calls = new List<string>();
            player.Room.StatusChanged += status => calls.Add(status.ToString());
            player.Room.Arrived += name => calls.Add($"arrive {name}");
            player.Pucks.Removed += puck => calls.Add($"remove {puck.Shown.Label}");
            player.Pucks.Spawned += puck => calls.Add($"spawn {puck.Shown.Label}");
            player.Athletes.Predict<Stride>(Player.Step);
            player.Room.Input(new Stride { Dir = new Vec2(1, 0), Hop = true });
            link.Run(3);
            var old = player.Me;
            player.Order("travel", "annex/a", player.Id);
            link.Until(() => calls.Count == 5, "it has arrived");
            Check.Sequence(calls, new[] { "Reconnecting", "remove main", "Connected", "arrive annex/a", "spawn annex/a" });
            link.Run(1);
            Check.Equal((old.Exists, old.Report(old.Shown), player.Athletes.Count), (false, false, 1));
            Check.Near(player.Me.State.Pos.X, 4.5, 1, "the input is still held");
            Check.True(player.Me.Shown.Pos.X > player.Me.State.Pos.X + 0.5, "and predicted");
            Check.Equal(player.Me.State.Hops, 0, "a key that stays down is no new press");
        }

        [Case]
        private static void WhatIsAskedAsTheOldRoomsEntitiesGoNeverReachesTheNewRoom()
        {
            using var link = new Link();
            var (player, other) = (link.Join(), link.Join());
            Task<Reply>? stale = null, fresh = null;
            player.Pucks.Removed += _ => stale = player.Room.Ask(new Note { Text = "stale" });
            player.Room.Arrived += _ => fresh = player.Room.Ask(new Note { Text = "fresh" });
            other.Order("travel", "annex/a", player.Id);
            link.Until(() => fresh != null, "it has arrived");
            Check.Equal((link.Await(stale!).Code, link.Await(fresh!).Ok, player.Notes), (Reply.Closed, true, "fresh"));
        }

        [Case]
        private static void ACallbackThatThrowsStopsNothingElse()
        {
            using var link = new Link();
            var player = link.Join();
            int spawns = 0;
            player.Room.Table<Knot>().Spawned += _ => throw new FormatException($"{++spawns}");
            var tied = player.Room.Ask(new Order { What = "tie" });
            var both = Check.Throws<AggregateException>(() => link.Run(1));
            Check.Sequence(both.InnerExceptions.Select(one => one.Message), new[] { "1", "2" });
            Check.Equal((link.Await(tied).Ok, player.Room.Table<Knot>().Count), (true, 2));

            bool broken = true;
            player.Athletes.Predict((Tick tick, ref Athlete row, Stride input) => row.Hops += broken ? throw new FormatException() : 0);
            link.Run(0.1);
            player.Room.Input(new Stride { Dir = new Vec2(1, 0) });
            Check.Throws<Exception>(() => link.Run(1), "a step's exception comes out too");
            broken = false;
            link.Run(1);
            Check.Equal((player.Room.Status, player.Me.State.Pos.X > 4), (Status.Connected, true));
        }

        [Case]
        private static void ACallbackMayAskButNotUpdate()
        {
            using var link = new Link();
            var player = link.Join();
            Link.BadNetwork();
            async Task<Reply> AskTwice()
            {
                await player.Room.Ask(new Note { Text = "spawned" });
                return await player.Room.Ask(new Note { Text = "settled" });
            }
            Task<Reply>? asked = null;
            player.Room.Table<Target>().Spawned += _ =>
            {
                Check.Throws<InvalidOperationException>(() => player.Room.Update(link.Now));
                asked = AskTwice();
            };
            player.Order("target");
            Check.Equal((link.Await(asked!).Ok, player.Notes), (true, "spawned,settled"));
        }

        /// <summary>The player joins, predicts, is answered and travels, and each run closes the room in a later callback.</summary>
        [Case]
        private static void AnyCallbackMayCloseTheRoom()
        {
            using var link = new Link(frameRate: 0);
            var watcher = link.Join();
            for (int last = 1, calls = 1; calls >= last - 1; last++)
            {
                calls = 0;
                var player = new Player(link);
                var room = player.Room;
                var asked = new List<Task<Reply>>();
                var late = new List<string>();
                void Call(string what)
                {
                    if (room.Status == Status.Closed)
                    {
                        late.Add(what);
                    }
                    else if (++calls == last)
                    {
                        asked.Add(room.Ask(new Note()));
                        room.Close();
                    }
                }
                room.StatusChanged += status => Call(status.ToString());
                room.Arrived += Call;
                player.Athletes.Spawned += _ => Call("spawn");
                player.Athletes.Changed += (_, field, _) => Call(field);
                player.Athletes.Removed += _ => Call("remove");
                room.On<Notice>(_ => Call("notice"));
                asked.Add(room.Ask(new Haggle { Text = "no" }));
                asked.Add(room.Ask(new Note { Text = "a" }));
                link.Run(0.4);
                asked.Add(room.Ask(new Order { What = "travel", Text = "annex/new", Who = room.LocalPlayer }));
                link.Run(0.6);
                room.Close();
                link.Run(0.2);
                Check.Sequence(late, new[] { "Closed" }, $"what follows a close in call {last}");
                Check.True(asked.All(task => task.IsCompleted), $"all requests settle after a close in call {last}");
                Check.Equal((room.CloseReason!.Code, watcher.Athletes.Count), (CloseCode.Left, 1));
                link.Players.Remove(player);
                Check.True(calls == last || calls >= 10, $"there were only {calls} calls");
            }
        }

        [Case]
        private static void WhatTheServerLacksClosesTheRoomAsOutdated()
        {
            using var link = new Link();
            var watcher = link.Join();
            var uses = new (string Names, Action<Room> Use)[]
            {
                ("Gunner", room => room.Table<Gunnery.Gunner>()),
                ("Bang", room => room.On<Gunnery.Bang>(_ => { })),
                ("Trigger", room => room.Input(new Gunnery.Trigger())),
                ("label", room => room.Table<OldPuck>()),
                ("volume", room => room.Ask(new OldNote())),
            };
            foreach (var (names, use) in uses)
            {
                var (early, late) = (new Player(link).Room, new Player(link).Room);
                use(early);
                link.Until(() => late.HasLocalPlayer, "it has joined");
                use(late);
                link.Run(0.5);
                foreach (var reason in new[] { early.CloseReason, late.CloseReason })
                {
                    Check.True(reason?.Code == CloseCode.Outdated && reason.Reason.Contains(names), $"{reason} names {names}");
                }
                Check.Equal(watcher.Athletes.Count, 1, "both have left");
            }
        }

        private struct OldPuck : IRow
        {
            public long Label;

            public readonly string Name => "Puck";

            public void Map(Mapper map) => map["label"].Value(ref Label);
        }

        private struct OldNote : IRequest
        {
            public long Volume;

            public readonly string Name => "Note";

            public void Map(Mapper map) => map["volume"].Value(ref Volume);
        }
    }
}
