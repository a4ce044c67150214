using System;

namespace Deemster
{
    /// <summary>A 3D vector of doubles, as the server has, so that a predicted step gets the server's result.</summary>
    public struct Vec3 : IEquatable<Vec3>
    {
        /// <summary>A component.</summary>
        public double X, Y, Z;

        /// <summary>Makes a vector.</summary>
        public Vec3(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        /// <summary>The vector's length.</summary>
        public readonly double Length => Math.Sqrt(Dot(this));

        /// <summary>The dot product.</summary>
        public readonly double Dot(Vec3 other) => X * other.X + Y * other.Y + Z * other.Z;

        /// <summary>The vector, shortened to at most a length. It is zero if the vector is not finite.</summary>
        public readonly Vec3 Limit(double length)
        {
            var largest = Math.Max(Math.Abs(X), Math.Max(Math.Abs(Y), Math.Abs(Z)));
            if (!double.IsFinite(largest) || !(length > 0))
            {
                return default;
            }
            if (Length <= length)
            {
                return this;
            }
            // These are the server's operations in the server's order, so the roundings are the same.
            var small = new Vec3(X / largest, Y / largest, Z / largest);
            return small * (1 / small.Length) * length;
        }

        /// <summary>The sum.</summary>
        public static Vec3 operator +(Vec3 a, Vec3 b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);

        /// <summary>The difference.</summary>
        public static Vec3 operator -(Vec3 a, Vec3 b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);

        /// <summary>The vector, scaled.</summary>
        public static Vec3 operator *(Vec3 a, double scale) => new(a.X * scale, a.Y * scale, a.Z * scale);

        /// <summary>Whether all components are equal.</summary>
        public static bool operator ==(Vec3 a, Vec3 b) => a.Equals(b);

        /// <summary>Whether a component differs.</summary>
        public static bool operator !=(Vec3 a, Vec3 b) => !a.Equals(b);

        /// <inheritdoc/>
        public readonly bool Equals(Vec3 other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z);

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is Vec3 other && Equals(other);

        /// <inheritdoc/>
        public override readonly int GetHashCode() => HashCode.Combine(X, Y, Z);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X:0.###}, {Y:0.###}, {Z:0.###})");
    }
}
