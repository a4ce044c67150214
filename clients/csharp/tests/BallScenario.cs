using System;
using System.Collections.Generic;
using System.Linq;

namespace Deemster.Tests
{
    /// <summary>A player of examples/ball, who takes the ball, loses it to a Go client, takes it back and lets it go.</summary>
    internal static class BallScenario
    {
        [Scenario]
        private static void PassesTheBall(string address)
        {
            using var room = new Room(address, new RoomOptions { Game = "ball", ComeBack = false });
            var balls = room.Table<Ball>();
            var moves = new List<(Peer Holder, long Token)>();
            room.AuthorityChanged += (_, holder, token) => moves.Add((holder, token));
            Check.True(!room.HasLocalPlayer);
            Check.Throws<InvalidOperationException>(() => _ = room.LocalPlayer);
            Check.Until(() => balls.Count == 1, room.Update, "the ball is there");
            var ball = balls.Single();
            long first = ball.Token;
            bool Place(double at) => ball.Report(new Ball { Position = new Vec2(at, at) });
            void Take()
            {
                // A request is refused while the ball is safe.
                for (bool ok = false; !ok;)
                {
                    var asked = ball.RequestAuthority();
                    Check.Until(() => asked.IsCompleted, room.Update, "the server has judged");
                    Check.Equal(room.Status, Status.Connected);
                    ok = asked.Result.Ok;
                }
                Check.True(ball.HasStateAuthority && !ball.HasInputAuthority && ball.Holder == room.LocalPlayer);
            }

            Check.True(ball.Holder.IsNone && !ball.HasStateAuthority && !Place(50), "the server's ball takes no report");
            Take();
            Check.True(Place(100));
            Check.Near(ball.Shown.Position.X, 100, 0, "a report shows at once");

            Check.Until(() => !Place(100), room.Update, "Go has taken it");
            var other = ball.Holder;
            Check.True(!other.IsNone && !ball.HasStateAuthority);
            Check.Until(() => (ball.Shown.Position - new Vec2(200, 200)).Length < 0.01, room.Update, "it is where Go has put it");

            Take();
            Check.True(Place(300));
            Rig.Hear(room.Update);
            var released = ball.ReleaseAuthority();
            Check.Until(() => released.IsCompleted && moves.Count == 4, room.Update, "it is the server's again");
            Check.True(released.Result.Ok && !ball.HasStateAuthority);
            Check.Sequence(moves, new[] { room.LocalPlayer, other, room.LocalPlayer, default }.Select((holder, index) => (holder, first + 1 + index)));
        }

        private struct Ball : IRow
        {
            public Vec2 Position;

            public readonly string Name => "Ball";

            public void Map(Mapper map) => map["position"].Value(ref Position);
        }
    }
}
