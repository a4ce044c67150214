using System;

namespace Deemster.Tests
{
    /// <summary>The game of the prediction vectors, with the two steps of clients/internal/guntest.</summary>
    internal static class Gunnery
    {
        public static Table<Bullet> Predict(Room room)
        {
            room.Table<Gunner>().Predict<Trigger>(Aim);
            room.Table<Bullet>().PredictTicks(Fly);
            return room.Table<Bullet>();
        }

        private static void Aim(Tick tick, ref Gunner gunner, Trigger input)
        {
            gunner.X += input.Speed * tick.Delta;
            if (input.Fire && gunner.Reload.Left(tick) == TimeSpan.Zero)
            {
                gunner.Reload.Start(tick, TimeSpan.FromSeconds(0.25));
                tick.Spawn(new Bullet { X = gunner.X, End = gunner.X + 12 });
                tick.Emit(new Bang { X = gunner.X });
            }
        }

        private static void Fly(Tick tick, ref Bullet bullet)
        {
            bullet.X += 32 * tick.Delta;
            if (bullet.X >= bullet.End)
            {
                tick.Emit(new Thud());
                tick.Remove();
            }
        }

        public struct Gunner : IRow
        {
            public double X;
            public Cooldown Reload;

            public readonly string Name => "Gunner";

            public void Map(Mapper map)
            {
                map["x"].Value(ref X);
                map["reload"].Value(ref Reload);
            }
        }

        public struct Bullet : IRow
        {
            public double X, End;

            public readonly string Name => "Bullet";

            public void Map(Mapper map)
            {
                map["x"].Value(ref X);
                map["end"].Value(ref End);
            }
        }

        public struct Trigger : IInput
        {
            public double Speed;
            public bool Fire;

            public readonly string Name => "Trigger";

            public void Map(Mapper map)
            {
                map["speed"].Value(ref Speed);
                map["fire"].Value(ref Fire);
            }
        }

        public struct Bang : IEvent
        {
            public double X;

            public readonly string Name => "Bang";

            public void Map(Mapper map) => map["x"].Value(ref X);
        }

        public readonly struct Thud : IEvent
        {
            public string Name => "Thud";

            public void Map(Mapper map) { }
        }
    }
}
