using System;

namespace Deemster
{
    /// <summary>A rotation, as a quaternion of doubles.</summary>
    public struct Quat : IEquatable<Quat>
    {
        /// <summary>A component.</summary>
        public double X, Y, Z, W;

        /// <summary>Makes a quaternion.</summary>
        public Quat(double x, double y, double z, double w) => (X, Y, Z, W) = (x, y, z, w);

        /// <summary>No rotation.</summary>
        public static Quat Identity => new(0, 0, 0, 1);

        /// <summary>Whether all components are equal.</summary>
        public static bool operator ==(Quat a, Quat b) => a.Equals(b);

        /// <summary>Whether a component differs.</summary>
        public static bool operator !=(Quat a, Quat b) => !a.Equals(b);

        /// <inheritdoc/>
        public readonly bool Equals(Quat other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z) && W.Equals(other.W);

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is Quat other && Equals(other);

        /// <inheritdoc/>
        public override readonly int GetHashCode() => HashCode.Combine(X, Y, Z, W);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X:0.###}, {Y:0.###}, {Z:0.###}, {W:0.###})");
    }
}
