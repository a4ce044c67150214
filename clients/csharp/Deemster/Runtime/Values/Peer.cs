using System;
using System.Globalization;

namespace Deemster
{
    /// <summary>A player in a room. The default is nobody, which as a holder means the server.</summary>
    public readonly struct Peer : IEquatable<Peer>
    {
        /// <summary>Wraps a number.</summary>
        public Peer(long number) => Number = number;

        /// <summary>The player's number. 1 is the host, and others count from 2.</summary>
        public long Number { get; }

        /// <summary>Whether this is nobody.</summary>
        public bool IsNone => Number == 0;

        /// <summary>Whether both are the same.</summary>
        public static bool operator ==(Peer a, Peer b) => a.Equals(b);

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Peer a, Peer b) => !a.Equals(b);

        /// <inheritdoc/>
        public bool Equals(Peer other) => Number == other.Number;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Peer other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();

        /// <inheritdoc/>
        public override string ToString() => Number.ToString(CultureInfo.InvariantCulture);
    }
}
