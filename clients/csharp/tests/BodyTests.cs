using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Wire;
using static Deemster.Tests.Snapshots;

namespace Deemster.Tests
{
    /// <summary>A gateway's body that walks a metre for each input, against a scripted gateway.</summary>
    internal static class BodyTests
    {
        private const int TickRate = 32;

        [Test]
        private static void InputsThatTheWorkerHasYetToRunAreReplayed()
        {
            var walk = new Walk();
            for (int input = 1; input <= 20; input++)
            {
                // The gateway answers two inputs late, and the worker runs them three later still.
                int ran = Math.Max(input - 5, 0);
                walk.Tick(answered: Math.Max(input - 2, 0), ran, x: ran);
                Check.Near(walk.X, input, 1e-9);
            }
            Check.Equal((walk.Corrections.Count, walk.FirstRuns, walk.Room.Session!.Inputs.Answered.Count), (0, 20, 3));

            walk.Room.Update(20.5 / TickRate);
            Check.Near(walk.X, 20.5, 1e-9, "between ticks");
            Check.Equal(Check.Allocated(() => walk.Room.Update(20.75 / TickRate)), 0);
            walk.Room.Objects.Predict(null);
            Check.True(walk.X <= 15, "it is drawn from its facet again");
        }

        [Test]
        private static void APushIsEasedAndATeleportIsNot()
        {
            var walk = new Walk();
            walk.Tick(0, 0, x: 0);
            walk.Tick(1, 1, x: 11);
            Check.Sequence(walk.Corrections, new[] { 10.0 });
            Check.True(walk.X > 2 && walk.X < 12, $"{walk.X} is on the way");
            walk.Tick(2, 2, x: 100, jumps: 1);
            Check.Equal((walk.X, walk.Corrections.Count), (101, 1));
        }

        [Test]
        private static void TheNumberOfAnEarlierClientsInputSkipsNone()
        {
            var walk = new Walk();
            for (int input = 1; input <= 3; input++)
            {
                walk.Tick(answered: 0, ran: 500, x: 0);
            }
            Check.Equal((walk.X, walk.Corrections.Count), (3, 0));
        }

        [Test]
        private static void AStepThatThrowsChangesNothing()
        {
            var walk = new Walk();
            walk.Tick(0, 0, x: 0);
            walk.Room.Objects.Predict((body, _, _) =>
            {
                body.Position = new Vec3(50, 0, 0);
                body["position"] = "far";
            });
            Check.Throws<AggregateException>(() => walk.Room.Update(2.0 / TickRate));
            Check.Equal(walk.X, 1);
        }

        private sealed class Walk
        {
            private readonly Stage stage;
            private int ticks;

            public Walk()
            {
                string parts = string.Join(",", "xyz".Select(name => $"{{'name':'{name}','type':{{'kind':'float64'}}}}"));
                string fields = "{'name':'$id','type':{'kind':'string'}},"
                    + $"{{'name':'position','type':{{'kind':'struct','as':'Vector3','fields':[{parts}]}}}}";
                stage = new Stage(($"{{'version':2,'peer':2,'tick_rate':{TickRate},'max_message':4096,"
                    + "'objects':[{'name':'player','body':true,'input':[{'name':'walk'}]}],"
                    + $"'tables':[{{'name':'f','object':'player','fields':[{fields}]}},"
                    + $"{{'name':'$predicted#1','fields':[{fields},{{'name':'$input','type':{{'kind':'int'}}}}]}}],"
                    + "'requests':[{'name':'Input','drives':'f','fields':[{'name':'value','type':{'kind':'variant'}}]}]}").Replace('\'', '"'));
                Room.Objects.Corrected += (_, distance) => Corrections.Add(distance);
                Room.Objects.Predict((body, controls, delta) =>
                {
                    body.Position += new Vec3(controls["walk"].AsDouble() * delta, 0, 0);
                    FirstRuns += body.IsReplay ? 0 : 1;
                });
                Tick(0, 0, x: 0);
                Room.Objects.Mine!.Hold(new() { ["walk"] = TickRate });
            }

            public Room Room => stage.Room;
            public double X => Room.Objects.Mine!.ShownPosition.X;
            public List<double> Corrections { get; } = new();
            public int FirstRuns { get; private set; }

            /// <summary>Takes a snapshot, and then numbers an input.</summary>
            public void Tick(int answered, int ran, double x, byte jumps = 0)
            {
                var records = new Writer();
                for (byte table = 0; table < 2; table++)
                {
                    records.Raw(new byte[] { (byte)(table + 1), table, 2, 2, 0, 0, 0, jumps, 1, (byte)'p' });
                    records.Float64(x);
                    records.Raw(new byte[16]);
                }
                records.Signed(ran);
                stage.Receive(Snapshot(ticks + 1, WholeRecords(2), records.Written.ToArray(), answered));
                Room.Update((double)ticks++ / TickRate);
            }
        }
    }
}
