using System;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using Proving;

namespace Deemster.Tests.Lockstep
{
    /// <summary>Runs about, shoots at where the target is shown, and counts what happens. The Go test judges the figures.</summary>
    internal sealed class Duelist
    {
        /// <summary>In seconds. The last two are as in clients/internal/shottest.</summary>
        private const double ShotEvery = 0.025, Stall = 0.1, Settle = 1;

        private readonly Room room;
        private readonly int tickRate;
        private readonly Table<Athlete> athletes;
        private readonly Random random = new(1);
        private Vec2 direction;
        private Vec2? pressedAt;
        private double startedAt, turnAt, shootAt, drawnAt, stalledAt;
        private int presses, movedAtOnce, corrections;

        private Duelist(Room room, int tickRate)
        {
            this.room = room;
            this.tickRate = tickRate;
            athletes = room.Table<Athlete>();
            athletes.Predict<Stride>(Player.Step);
            athletes.Corrected += (_, distance) => corrections += distance > 0.01 ? 1 : 0;
        }

        private int Ticks => startedAt == 0 ? 0 : (int)((drawnAt - startedAt) * tickRate);
        private string Figures => $"{presses} {movedAtOnce} {Ticks} {corrections} {(int)room.RoundTrip!.Value.TotalMilliseconds}";

        [Case]
        private static void PredictsAndHitsOnABadLink()
        {
            foreach (int tickRate in new[] { 30, 60 })
            {
                using var link = new Link(tickRate: tickRate);
                Link.BadNetwork();
                var player = link.Join();
                player.Order("target");
                var duelist = new Duelist(player.Room, tickRate);
                player.Before = () => duelist.Steer(link.Now);
                player.After = duelist.Look;
                link.Run(50);
                Link.Say("judge", duelist.Figures);
            }
        }

        [Scenario]
        private static void DuelsInRealTime(string address, int ticks)
        {
            using var room = new Room(address, new RoomOptions { ComeBack = false });
            var duelist = new Duelist(room, 30);
            var clock = Stopwatch.StartNew();
            void Frame()
            {
                Thread.Sleep(12);
                duelist.Steer(clock.Elapsed.TotalSeconds);
                room.Update();
                duelist.Look();
            }
            Check.Until(() => duelist.Ticks >= ticks, Frame, "it has played");
            Rig.Say("played");
            Rig.Hear(Frame);
            Rig.Say("figures", duelist.Figures);
        }

        private void Steer(double now)
        {
            stalledAt = now - drawnAt > Stall ? now : stalledAt;
            drawnAt = now;
            if (athletes.Mine is not { } me || now < turnAt)
            {
                return;
            }
            startedAt = startedAt == 0 ? now : startedAt;
            turnAt = now + 0.1 + 0.3 * random.NextDouble();
            bool wasStill = direction == default;
            double angle = 2 * Math.PI * random.NextDouble();
            direction = wasStill || random.Next(2) == 0 ? new Vec2(Math.Cos(angle), Math.Sin(angle)) : default;
            pressedAt = wasStill ? me.Shown.Pos : null;
            room.Input(new Stride { Dir = direction });
        }

        private void Look()
        {
            if (pressedAt is { } before)
            {
                presses++;
                movedAtOnce += (athletes.Mine!.Shown.Pos - before).Dot(direction) > 0 ? 1 : 0;
                pressedAt = null;
            }
            if (Ticks > tickRate && drawnAt >= shootAt)
            {
                shootAt = drawnAt + ShotEvery;
                var target = room.Table<Target>().Single();
                bool stalled = drawnAt - stalledAt < Settle;
                room.Ask(new Shoot { At = target, Aim = target.Shown.Pos, Clock = target.Shown.Clock, Stalled = stalled });
            }
        }
    }
}
