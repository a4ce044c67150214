using System;
using System.Collections.Generic;
using System.Linq;
using Proving;

namespace Deemster.Tests.Lockstep
{
    internal static class PredictionCases
    {
        private const int GunRate = 32;
        private static readonly Vec2 Right = new(1, 0);

        [Case]
        private static void AKeyShowsInItsFrameAlsoJustAfterAClick()
        {
            using var link = new Link(frameRate: 144);
            Link.BadNetwork();
            var player = link.Join();
            player.Athletes.Predict<Stride>(Player.Step);
            for (int round = 1; round <= 24; round++)
            {
                player.Room.Input(new Stride());
                link.Run(0.4 + round / 144.0);
                player.Room.Input(new Stride { Hop = true });
                link.Frame();
                Check.Equal(player.Me.Shown.Hops, round, "the click shows in its frame");
                for (int wait = 0; wait < round % 4; wait++)
                {
                    link.Frame();
                }
                player.Room.Input(new Stride { Dir = Right });
                for (int frame = 0; frame < 12; frame++)
                {
                    double before = player.Me.Shown.Pos.X;
                    link.Frame();
                    Check.Near(player.Me.Shown.Pos.X - before, 0.036, 0.034, $"the way in frame {frame} of round {round}");
                    Check.Equal(player.Me.Shown.Hops, round, "the click stays");
                }
            }
        }

        [Case]
        private static void EachPressRunsOnceUnderLossAndThroughAnOutage()
        {
            using var link = new Link();
            var player = link.Join();
            player.Athletes.Predict<Stride>(Player.Step);
            Link.Network(70, 30, 0.3);
            var random = new Random(2);
            for (int press = 0; press < 60; press++)
            {
                player.Cable.Discard();
                player.Cable.Blocked = press is >= 30 and < 35;
                player.Room.Input(new Stride { Hop = true });
                // Some keys go down and up again between two frames.
                link.Run(press % 3 * 0.05);
                player.Room.Input(new Stride());
                link.Run(0.05 + 0.1 * random.NextDouble());
            }
            link.Run(2);
            Check.Equal((player.Me.State.Hops, player.Me.Shown.Hops), (60, 60));
        }

        /// <summary>The trigger is pulled as fast as it can be, so each shot falls on the very tick in which the cooldown ends.</summary>
        [Case]
        private static void EachShotShowsOnceAndAtOnceOnABadLink()
        {
            for (int seed = 1; seed <= 3; seed++)
            {
                using var link = new Link("gunnery", seed, GunRate, frameRate: 0);
                var (me, other) = (new Shooter(link, predicts: true), new Shooter(link, predicts: true));
                Link.Network(65, 20, 0.05);
                me.Room.Input(new Gunnery.Trigger());
                link.Run(1);
                var last = new Dictionary<Entity<Gunnery.Bullet>, double>();
                for (int tick = 0; tick < 20 * GunRate; tick++)
                {
                    me.Room.Input(new Gunnery.Trigger { Speed = 1, Fire = tick % 2 == 0 });
                    link.Frame();
                    Check.Equal(me.Count("spawn"), tick / 8 + 1, $"the spawns by tick {tick}");
                    foreach (var bullet in me.Bullets)
                    {
                        Check.Near(bullet.Shown.X - last.GetValueOrDefault(bullet, bullet.Shown.X - 1), 1, 0.99, "a bullet's pace");
                        last[bullet] = bullet.Shown.X;
                    }
                }
                me.Room.Input(new Gunnery.Trigger());
                link.Run(2);
                Check.Equal(last.Keys.Count(bullet => !bullet.IsPredicted), 80, "the bullets that became the server's");
                me.CheckShots(80);
                other.CheckShots(80);

                var plain = new Shooter(link, predicts: false);
                plain.Room.Input(new Gunnery.Trigger { Fire = true });
                link.Run(2);
                plain.CheckShots(1);
            }
        }

        [Case]
        private static void NoGuessOutlastsOutagesAndResumes()
        {
            using var link = new Link("gunnery", tickRate: GunRate, frameRate: 50);
            var (me, other) = (new Shooter(link, predicts: true), new Shooter(link, predicts: true));
            var player = link.Players[0];
            Link.Network(60, 60, 0.15);
            var random = new Random(4);
            for (int turn = 0; turn < 200; turn++)
            {
                me.Room.Input(new Gunnery.Trigger { Speed = random.Next(3), Fire = random.Next(2) == 0 });
                link.Run(0.15 * random.NextDouble());
                player.Cable.Discard();
                (player.Cable.Blocked, player.Cable.Deaf) = (turn % 40 < 6, turn % 50 is > 10 and < 20);
                if (turn % 70 == 30)
                {
                    player.Cable.Cut();
                }
            }
            me.Room.Input(new Gunnery.Trigger());
            link.Run(3);
            var gunner = me.Room.Table<Gunnery.Gunner>().Mine!;
            Check.Near(gunner.Shown.X, gunner.State.X, 1e-6);
            Check.Equal((me.Bullets.Count, me.Count("remove"), me.Room.Status), (0, me.Count("spawn"), Status.Connected));
            Check.True(other.Count("bang") >= 15 && me.Count("bang") >= other.Count("bang"), "the shooter has heard each real shot");
            other.CheckShots(other.Count("bang"));
        }

        [Case]
        private static void AShotThatTheServerRefusesGoes()
        {
            using var link = new Link("gunnery", tickRate: GunRate);
            var (me, other) = (new Shooter(link, predicts: true), new Shooter(link, predicts: true));
            Link.BadNetwork();
            // Guns are jammed at -4.
            me.Room.Input(new Gunnery.Trigger { Speed = -4 });
            link.Run(1);
            me.Room.Input(new Gunnery.Trigger { Fire = true });
            link.Frame();
            var bullet = me.Bullets.Single();
            link.Run(1);
            Check.Equal((bullet.Exists, bullet.IsPredicted, me.Bullets.Count), (false, true, 0));
            Check.Sequence(me.Calls, new[] { "spawn", "bang", "remove" });
            Check.Equal(other.Calls.Count, 0, "what another player is told");
        }

        [Case]
        private static void ATeleportIsNeitherBlendedNorACorrection()
        {
            using var link = new Link();
            var (player, watcher) = (link.Join(), link.Join());
            Link.BadNetwork();
            int jumps = 0, corrections = 0;
            player.Athletes.Predict<Stride>(Player.Step);
            player.Athletes.Jumped += _ => jumps++;
            player.Room.Input(new Stride { Dir = Right });
            player.Before = () => player.Me.Write((ref Athlete row) => row.Glide.X += 0.01);
            link.Run(1);
            player.Athletes.Corrected += (_, _) => corrections++;
            var seen = watcher.Sees(player);
            player.After = () => Check.Equal((player.Me.Shown.Pos.Y % 100, seen.Shown.Pos.Y % 100), (0, 0), "it is at one end");
            watcher.Order("teleport", who: player.Id);
            link.Run(1);
            Check.Equal((jumps, corrections, player.Me.Shown.Pos.Y, seen.Shown.Pos.Y), (1, 0, 100, 100));
            Check.Near(seen.Shown.Glide.X, -99.4, 0.5, "the reports go on from the new place");
        }

        [Case]
        private static void APauseStopsTheClockThePlayerAndItsPresses()
        {
            using var link = new Link();
            var player = link.Join();
            Link.BadNetwork();
            player.Athletes.Predict<Stride>(Player.Step);
            player.Room.Input(new Stride { Dir = Right });
            link.Run(1);
            player.Order("pause");
            link.Run(1);
            var (now, x) = (player.Room.Now, player.Me.Shown.Pos.X);
            player.Room.Input(new Stride { Dir = Right, Hop = true });
            link.Run(3);
            Check.Equal((player.Room.Paused, player.Room.Now), (true, now));
            Check.Near(player.Me.Shown.Pos.X, x, 1e-6);
            player.Order("resume");
            link.Run(1);
            Check.Equal((player.Room.Paused, player.Me.State.Hops), (false, 0));
            Check.Near((player.Room.Now - now).TotalSeconds, 1, 0.15, "the clock goes on from where it stood");
            Check.Near(player.Me.Shown.Pos.X - x, 5, 1, "so does the player");
        }

        [Case]
        private static void AnInputThatIsNoNumberDoesNotSpoilWhatIsShownLater()
        {
            using var link = new Link("gunnery", tickRate: GunRate);
            var me = new Shooter(link, predicts: true);
            me.Room.Input(new Gunnery.Trigger { Speed = double.NaN });
            link.Run(0.1);
            me.Room.Input(new Gunnery.Trigger());
            link.Run(1);
            Check.Equal(me.Room.Table<Gunnery.Gunner>().Mine!.Shown.X, 0);
        }

        /// <summary>A player of the gunnery, which notes what it is told of bullets and their events.</summary>
        private sealed class Shooter
        {
            public Shooter(Link link, bool predicts)
            {
                Room = new Player(link).Room;
                Bullets = predicts ? Gunnery.Predict(Room) : Room.Table<Gunnery.Bullet>();
                Bullets.Spawned += _ => Calls.Add("spawn");
                Bullets.Removed += _ => Calls.Add("remove");
                Room.On<Gunnery.Bang>(_ => Calls.Add("bang"));
                Room.On<Gunnery.Thud>(_ => Calls.Add("thud"));
                link.Until(() => Room.Table<Gunnery.Gunner>().Mine != null, "a shooter has joined");
            }

            public Room Room { get; }
            public Table<Gunnery.Bullet> Bullets { get; }
            public List<string> Calls { get; } = new();

            public int Count(string call) => Calls.Count(one => one == call);

            public void CheckShots(int shots) =>
                Check.Equal((Count("spawn"), Count("bang"), Count("thud"), Count("remove")), (shots, shots, shots, shots), "the calls");
        }
    }
}
