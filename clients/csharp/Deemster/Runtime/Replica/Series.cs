using System;

namespace Deemster.Replica
{
    /// <summary>Entries of a fixed number of doubles in a ring, oldest first. Each starts with its step.</summary>
    internal struct Series
    {
        private const int Ample = 8;

        private readonly int stride;
        private int first, capacity;

        public Series(int width)
        {
            stride = width + 1;
            (first, capacity) = (0, 0);
            Count = 0;
            Data = Array.Empty<double>();
        }

        public double[] Data { get; private set; }
        public int Count { get; private set; }

        /// <summary>Where an entry's numbers are in <see cref="Data"/>, until the next <see cref="Add"/>.</summary>
        public readonly int At(int index) => ((first + index) & (capacity - 1)) * stride + 1;

        public readonly double Step(int index) => Data[At(index) - 1];

        /// <summary>The newest entry that is not after a step, or -1.</summary>
        public readonly int AtOrBefore(double step)
        {
            var index = Count - 1;
            while (index >= 0 && Step(index) > step)
            {
                index--;
            }
            return index;
        }

        /// <summary>Adds an entry for the caller to fill, and returns where its numbers are.</summary>
        public int Add(double step)
        {
            if (Count == capacity)
            {
                Grow();
            }
            var at = At(Count++);
            Data[at - 1] = step;
            return at;
        }

        /// <summary>Drops what is not after a step, but for the newest few of those.</summary>
        public void Forget(double step, int keep)
        {
            while (Count > keep && Step(keep) <= step)
            {
                first = (first + 1) & (capacity - 1);
                Count--;
            }
        }

        public void Truncate(int count) => Count = count;

        /// <summary>Makes room now for a row that has started to move.</summary>
        public void Reserve()
        {
            if (capacity < Ample)
            {
                Grow();
            }
        }

        /// <summary>What never moves needs one entry. What does gets enough at once for a good link, so that play allocates nothing.</summary>
        private void Grow()
        {
            var larger = capacity == 0 ? 1 : Math.Max(2 * capacity, Ample);
            var data = new double[larger * stride];
            for (var index = 0; index < Count; index++)
            {
                Array.Copy(Data, At(index) - 1, data, index * stride, stride);
            }
            (Data, first, capacity) = (data, 0, larger);
        }
    }
}
