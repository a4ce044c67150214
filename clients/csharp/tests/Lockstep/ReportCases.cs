using System;
using System.Collections.Generic;
using System.Linq;
using Proving;

namespace Deemster.Tests.Lockstep
{
    internal static class ReportCases
    {
        [Case]
        private static void ReportedMovementIsEvenForOthers()
        {
            foreach (int frameRate in new[] { 30, 50, 75, 144 })
            {
                using var link = new Link(seed: frameRate, frameRate: frameRate);
                var (pilot, watcher) = (link.Join(), link.Join());
                var seen = watcher.Sees(pilot);
                Link.Network(40, 30, 0.03);
                pilot.After = () => pilot.Me.Write((ref Athlete row) => row.Glide.X = link.Now);
                link.Run(3);
                int frames = 8 * frameRate, uneven = 0;
                for (int frame = 0; frame < frames; frame++)
                {
                    double before = seen.Shown.Glide.X;
                    link.Frame();
                    uneven += Math.Abs((seen.Shown.Glide.X - before) * frameRate - 1) > 0.3 ? 1 : 0;
                }
                Check.True(uneven <= frames / 25, $"{uneven} of {frames} frames stood or leapt, at {frameRate} a second");
                pilot.After = null;
                link.Run(1);
                Check.Near(seen.Shown.Glide.X, pilot.Me.Shown.Glide.X, 0.001, "it ends where it was left");
            }
        }

        [Case]
        private static void AReportShowsAtOnceUntilItIsOverruled()
        {
            using var link = new Link();
            var player = link.Join();
            Link.BadNetwork();
            foreach (var (aim, kept) in new[] { (2, 2), (9, 3), (9, 3), (1, 1) })
            {
                player.Me.Write((ref Athlete row) => row.Aim = aim);
                link.Run(0.1);
                Check.Equal(player.Me.Shown.Aim, aim);
                link.Run(0.5);
                Check.Equal((player.Me.Shown.Aim, player.Me.State.Aim), (kept, kept));
            }
            player.Me.Write((ref Athlete row) => (row.Title, row.Aim) = ("far too long", 0));
            link.Run(0.6);
            Check.Equal((player.Me.Shown.Title, player.Me.State.Aim), ("", 0), "only the field that is out of bounds is refused");
        }

        [Case]
        private static void AJumpIsNotBlendedAndCostsNoReport()
        {
            using var link = new Link(frameRate: 100);
            var (pilot, watcher) = (link.Join(), link.Join());
            var seen = watcher.Sees(pilot);
            Link.Network(50, 30, 0.2);
            int frames = 0, jumps = 0, told = 0;
            watcher.Athletes.Jumped += _ => told++;
            watcher.After = () => Check.Equal(seen.Shown.Glide.Y % 100, 0, "the watcher sees it at one end");
            pilot.After = () =>
            {
                Check.Equal(pilot.Me.Shown.Glide.Y, jumps % 2 * 100, "the pilot is where it has put itself");
                if (++frames % 70 == 0 && frames < 700)
                {
                    jumps++;
                    pilot.Me.Jump();
                }
                pilot.Me.Write((ref Athlete row) => row.Glide = new Vec2(link.Now, jumps % 2 * 100));
            };
            link.Run(8);
            Check.Equal(told, jumps);
        }

        [Case]
        private static void ARequestFindsTheReportsBeforeIt()
        {
            using var link = new Link();
            var player = link.Join();
            Link.BadNetwork();
            var wanted = new List<string>();
            for (int round = 1; round <= 20; round++)
            {
                for (int frame = 0; frame < 6; frame++)
                {
                    link.Frame();
                    player.Me.Write((ref Athlete row) => (row.Glide.X, row.Aim) = (10 * round + frame, -round));
                }
                wanted.Add($"{(10 * round + 5) * 1000} {-round}");
                Check.True(link.Await(player.Room.Ask(new Glance())).Ok);
            }
            Check.Sequence(player.Me.State.Notes, wanted);
        }

        [Case]
        private static void TheLastReportAndRequestBeforeLeavingArrive()
        {
            using var link = new Link();
            var watcher = link.Join();
            Link.Network(70, 10, 0.2);
            for (int round = 1; round <= 6; round++)
            {
                var player = link.Join();
                link.Await(player.Puck.RequestAuthority());
                player.After = () => player.Puck.Write((ref Puck row) => row.X += 0.1);
                link.Run(0.3);
                player.After = null;
                player.Puck.Write((ref Puck row) => row.X = 100 * round);
                var asked = round % 2 == 0 ? player.Room.Ask(new Order { What = "label", Text = $"{round}" }) : null;
                player.Room.Close();
                Check.True(asked == null || (asked.IsCompleted && asked.Result.Code == Reply.Closed), "the request ends as closed");
                link.Run(0.5);
                link.Until(() => watcher.Athletes.Count == 1, "the player has left");
                Check.Equal((watcher.Puck.State.X, watcher.Puck.Holder.IsNone), (100 * round, true));
                Check.True(asked == null || watcher.Puck.State.Label == $"{round}", "and has run");
            }
        }

        [Case]
        private static void ValuesOfEveryShapeGoBothWays()
        {
            using var link = new Link();
            var (player, watcher) = (link.Join(), link.Join());
            var seen = watcher.Sees(player);
            Link.BadNetwork();
            var landing = new DateTime(1969, 7, 20, 20, 17, 40, DateTimeKind.Utc).AddTicks(10);
            Check.Equal(link.Await(player.Room.Query(new Postpone { When = landing })).Value.When, landing.AddDays(1));
            Check.Equal(link.Await(player.Room.Query(new Postpone())).Value.When, default);

            var kit = new Kit
            {
                Least = long.MinValue,
                Most = ulong.MaxValue,
                Wait = TimeSpan.FromTicks(-15_000_010),
                When = landing,
                Pair = new[] { 1.5f, -2 },
                Words = new[] { "Ánn", "", "𐐀" },
                Scores = new[] { KeyValuePair.Create("a", long.MaxValue), KeyValuePair.Create("b", -1L) },
            };
            var numbers = new[] { long.MinValue, 0, long.MaxValue };
            var blank = link.Await(player.Room.Query(new Inspect { Numbers = numbers })).Value;
            Check.Sequence(blank.Numbers, numbers);
            Check.Equal((blank.Kit, player.Me.State.Kit.When), ("{0 0 0s 0001-01-01 00:00:00 +0000 UTC [0 0] [] []}", default));

            player.Me.Write((ref Athlete row) => row.Kit = kit);
            const string scalars = "-9223372036854775808 18446744073709551615 -1.500001s 1969-07-20 20:17:40.000001 +0000 UTC";
            const string items = "[1.5 -2] [Ánn  𐐀] [{a 9223372036854775807} {b -1}]";
            Check.Equal(link.Await(player.Room.Query(new Inspect())).Value.Kit, $"{{{scalars} {items}}}");

            for (int change = 0; change < 3; change++)
            {
                player.Me.Write((ref Athlete row) => row.Kit = kit);
                link.Run(0.7);
                var copies = new[] { player.Me.Shown.Kit, player.Me.State.Kit, seen.Shown.Kit };
                Check.Sequence(copies.Select(Print), Enumerable.Repeat(Print(kit), 3));
                kit.Words = kit.Words.Skip(1).Append($"{change}").ToList();
                kit.Scores = kit.Scores.Append(KeyValuePair.Create($"c{change}", 7L)).ToList();
            }
        }

        private static string Print(Kit kit) =>
            (kit.Least, kit.Most, kit.Wait, kit.When, string.Concat(kit.Pair), string.Join(",", kit.Words), string.Concat(kit.Scores))
                .ToString();
    }
}
