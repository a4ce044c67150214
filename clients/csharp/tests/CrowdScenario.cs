using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;

namespace Deemster.Tests
{
    /// <summary>Plays a recorded crowd at two frames a tick, and reads what each entity shows in each frame.</summary>
    internal static class CrowdScenario
    {
        private const int WarmUpTicks = 60;

        private interface IPlaced : IRow
        {
            double X { get; }
        }

        [Scenario]
        private static void ReplaysCrowds(string walkers, string runners, int replays)
        {
            Measure<Walker>(walkers, replays);
            Measure<Runner>(runners, replays);
        }

        private static void Measure<T>(string file, int replays) where T : struct, IPlaced
        {
            var ticks = File.ReadLines(file).Select(line => line.Split(' ', StringSplitOptions.RemoveEmptyEntries).Select(Rig.FromHex).ToArray());
            var recording = ticks.ToArray();
            var runs = Enumerable.Range(0, replays).Select(_ => Replay<T>(recording)).ToList().Skip(replays / 2).ToList();
            // The runtime itself may allocate on this thread as it compiles, so the least counts.
            Check.Equal(runs.Min(run => run.Allocated), 0, "bytes allocated");
            string Microseconds(IEnumerable<long> times)
            {
                var sorted = times.Select(time => time * 1_000_000 / Stopwatch.Frequency).OrderBy(time => time).ToList();
                return $"{sorted[sorted.Count / 2]} us (99% within {sorted[sorted.Count * 99 / 100]})";
            }
            Rig.Say(default(T).Name, Microseconds(runs.SelectMany(run => run.With)), "with a snapshot,",
                Microseconds(runs.SelectMany(run => run.Without)), "without");
        }

        private static (IEnumerable<long> With, IEnumerable<long> Without, long Allocated) Replay<T>(byte[][][] recording)
            where T : struct, IPlaced
        {
            var stage = new Stage { Keeps = false };
            var room = stage.Room;
            var crowd = room.Table<T>();
            var onlookers = room.Table<Onlooker>();
            int changes = 0, footfalls = 0;
            double sum = 0;
            onlookers.Predict((Tick tick, ref Onlooker row, Stroll input) => row.Pos += input.Dir * tick.Delta);
            onlookers.Changed += (_, _, _) => changes++;
            room.On<Footfall>(_ => footfalls++);
            long Frame(double time)
            {
                long start = Stopwatch.GetTimestamp();
                room.Input(new Stroll { Dir = new Vec2(1, Math.Sin(time)) });
                onlookers.Mine?.Report(new Onlooker { Look = time });
                room.Update(time);
                foreach (var entity in crowd)
                {
                    sum += entity.Shown.X;
                }
                return Stopwatch.GetTimestamp() - start;
            }

            var (with, without) = (new long[recording.Length], new long[recording.Length]);
            void Play(int from, int to)
            {
                for (int tick = from; tick < to; tick++)
                {
                    foreach (var message in recording[tick])
                    {
                        stage.Receive(message);
                    }
                    with[tick] = Frame(tick / 30.0);
                    without[tick] = Frame((tick + 0.5) / 30);
                }
            }
            Play(0, WarmUpTicks);
            (changes, footfalls, sum) = (0, 0, 0);
            long allocated = Check.Allocated(() => Play(WarmUpTicks, recording.Length));
            Check.Equal(room.Status, Status.Connected);
            Check.Equal(crowd.Count, 500);
            Check.True(changes >= 100 && footfalls >= 100 && sum != 0, $"{changes} changes and {footfalls} events");
            return (with.Skip(WarmUpTicks), without.Skip(WarmUpTicks), allocated);
        }

        private struct Walker : IPlaced
        {
            public Vec2 Pos;
            public long Hp;

            public readonly string Name => "Walker";
            public readonly double X => Pos.X;

            public void Map(Mapper map)
            {
                map["pos"].Value(ref Pos);
                map["hp"].Value(ref Hp);
            }
        }

        private struct Runner : IPlaced
        {
            public Vec3 Pos;
            public Quat Rot;

            public readonly string Name => "Runner";
            public readonly double X => Pos.X;

            public void Map(Mapper map)
            {
                map["pos"].Value(ref Pos);
                map["rot"].Value(ref Rot);
            }
        }

        private struct Onlooker : IRow
        {
            public Vec2 Pos;
            public double Look;
            public string Called;
            public IReadOnlyList<long> Bag;

            public readonly string Name => "Onlooker";

            public void Map(Mapper map)
            {
                map["pos"].Value(ref Pos);
                map["look"].Value(ref Look);
                map["name"].Value(ref Called);
                map["bag"].List(ref Bag, (Mapper item, ref long value) => item.Value(ref value));
            }
        }

        private struct Stroll : IInput
        {
            public Vec2 Dir;

            public readonly string Name => "Stroll";

            public void Map(Mapper map) => map["dir"].Value(ref Dir);
        }

        private struct Footfall : IEvent
        {
            public EntityRef Of;

            public readonly string Name => "Footfall";

            public void Map(Mapper map) => map["of"].Value(ref Of);
        }
    }
}
