using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>The start of a snapshot.</summary>
    internal readonly struct Header
    {
        public const int MaxAge = 31;

        private readonly byte flags;

        public Header(ref Reader from)
        {
            Step = from.Counter();
            flags = from.Byte();
            Age = from.Counter();
            PausedSteps = from.Counter();
            Frame = from.Counter();
            Input = from.Counter();
            Request = from.Counter();
            if (Age > MaxAge || PausedSteps > Step)
            {
                throw new MalformedException("a snapshot's header is out of range");
            }
        }

        public long Step { get; }
        public long Age { get; }
        public long PausedSteps { get; }

        /// <summary>The newest frame, input and request that the server has dealt with.</summary>
        public long Frame { get; }
        public long Input { get; }
        public long Request { get; }

        public long Tick => Step - PausedSteps;
        public bool Paused => (flags & 1) != 0;
        public bool TooFast => (flags & 2) != 0;
        public bool Follows => (flags & 4) != 0;

        /// <summary>The step that the snapshot builds on, or 0.</summary>
        public long Baseline => Follows ? Step - 1 : Age > 0 ? Step - Age : 0;
    }
}
