using System;

namespace Deemster.Replica
{
    /// <summary>Chooses the step that is drawn: as near to the newest as the link's jitter and loss allow. All times are in steps.</summary>
    internal sealed class Timeline
    {
        private const int MaxNeeds = 128;

        /// <summary>One in so many updates may run out of snapshots.</summary>
        private const int Tolerance = 64;

        private readonly double rate;
        private readonly double[] needs = new double[MaxNeeds];
        private long needCount;
        private double need;
        private double lastNow;
        private long lastNewest;

        public Timeline(int tickRate) => rate = tickRate;

        /// <summary>The step that is drawn, or 0 before the first snapshot.</summary>
        public double Shown { get; private set; }

        /// <summary>That step as the server is told it.</summary>
        public long Seen => (long)Math.Floor(Shown * 64);
        public double Delay { get; private set; }

        /// <summary>The newest step less the client's time, smoothed.</summary>
        public double Arrival { get; private set; } = double.PositiveInfinity;

        /// <summary>Moves on to the client's time. A <c>fixedDelay</c> of 0 follows the link.</summary>
        public void Advance(double now, long newest, double fixedDelay)
        {
            if (lastNewest == 0)
            {
                Shown = newest;
                lastNow = now;
            }
            if (newest != lastNewest)
            {
                Arrive(newest - now);
            }
            Delay = fixedDelay > 0 ? fixedDelay : needCount == 0 ? 1 : Math.Clamp(Arrival - need + 1.0 / 8, 0, Math.Max(rate / 8, 2));
            var elapsed = now - lastNow;
            var target = now + Arrival - Delay;
            var nudge = (target - Shown - elapsed) * Math.Min(elapsed / (rate / 4), 1);
            Shown += elapsed + Math.Clamp(nudge, -elapsed / 4, elapsed / 4);
            Shown = Math.Min(Math.Max(Shown, target - 1), newest);
            lastNow = now;
            lastNewest = newest;
        }

        private void Arrive(double arrival)
        {
            if (Math.Abs(arrival - Arrival) > rate / 2)
            {
                Arrival = arrival;
                needCount = 0;
                return;
            }
            Arrival += (arrival - Arrival) / 16;
            needs[needCount++ % MaxNeeds] = lastNewest - lastNow;
            need = LowNeed((int)Math.Min(needCount, MaxNeeds));
        }

        /// <summary>The lowest need but for one in <see cref="Tolerance"/>, found without sorting all of them.</summary>
        private double LowNeed(int count)
        {
            Span<double> lowest = stackalloc double[count / Tolerance + 1];
            lowest.Fill(double.PositiveInfinity);
            for (var index = 0; index < count; index++)
            {
                var value = needs[index];
                for (var rank = 0; rank < lowest.Length; rank++)
                {
                    if (value < lowest[rank])
                    {
                        (lowest[rank], value) = (value, lowest[rank]);
                    }
                }
            }
            return lowest[^1];
        }
    }
}
