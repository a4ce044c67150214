using System;

namespace Deemster
{
    /// <summary>A field that counts down on the room's clock without changing. The default has ended.</summary>
    public struct Cooldown
    {
        /// <summary>The time on the room's clock at which it ends.</summary>
        public TimeSpan Ends { readonly get; set; }

        /// <summary>The time that is left in a step. It is zero on the same input as on the server.</summary>
        public readonly TimeSpan Left(Tick tick) => After(tick.Now);

        /// <summary>The time that is left now, for showing it.</summary>
        public readonly TimeSpan Left(Room room) => After(room.Now);

        /// <summary>Has it end after a time.</summary>
        public void Start(Tick tick, TimeSpan time) => Ends = tick.Now + time;

        private readonly TimeSpan After(TimeSpan now) => Ends > now ? Ends - now : TimeSpan.Zero;
    }
}
