using System;

namespace Deemster.Replica
{
    /// <summary>Entries of a fixed number of doubles in one array, oldest first. Each starts with its step.</summary>
    internal struct Series
    {
        private readonly int stride;
        private int first;

        public Series(int width)
        {
            stride = width + 1;
            first = 0;
            Count = 0;
            Data = Array.Empty<double>();
        }

        public double[] Data { get; private set; }
        public int Count { get; private set; }

        /// <summary>Where an entry's numbers are in <see cref="Data"/>, until the next <see cref="Add"/>.</summary>
        public readonly int At(int index) => first + index * stride + 1;

        public readonly double Step(int index) => Data[first + index * stride];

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
            var used = Count * stride;
            if (first + used + stride > Data.Length)
            {
                var room = 2 * (used + stride) <= Data.Length ? Data : new double[Math.Max(2 * Data.Length, 2 * (used + stride))];
                Array.Copy(Data, first, room, 0, used);
                Data = room;
                first = 0;
            }
            Data[first + used] = step;
            return At(Count++);
        }

        /// <summary>Drops what is not after a step, but for the newest few of those.</summary>
        public void Forget(double step, int keep)
        {
            while (Count > keep && Step(keep) <= step)
            {
                first += stride;
                Count--;
            }
        }

        public void Truncate(int count) => Count = count;
    }
}
