using System;

namespace Deemster
{
    /// <summary>A 2D vector of doubles, as the server has, so that a predicted step gets the server's result.</summary>
    public struct Vec2 : IEquatable<Vec2>
    {
        /// <summary>A component.</summary>
        public double X, Y;

        /// <summary>Makes a vector.</summary>
        public Vec2(double x, double y) => (X, Y) = (x, y);

        /// <summary>The vector's length.</summary>
        public readonly double Length => Math.Sqrt(Dot(this));

        /// <summary>The dot product.</summary>
        public readonly double Dot(Vec2 other) => X * other.X + Y * other.Y;

        /// <summary>The vector, shortened to at most a length. It is zero if the vector is not finite.</summary>
        public readonly Vec2 Limit(double length)
        {
            var limited = new Vec3(X, Y, 0).Limit(length);
            return new Vec2(limited.X, limited.Y);
        }

        /// <summary>The sum.</summary>
        public static Vec2 operator +(Vec2 a, Vec2 b) => new(a.X + b.X, a.Y + b.Y);

        /// <summary>The difference.</summary>
        public static Vec2 operator -(Vec2 a, Vec2 b) => new(a.X - b.X, a.Y - b.Y);

        /// <summary>The vector, scaled.</summary>
        public static Vec2 operator *(Vec2 a, double scale) => new(a.X * scale, a.Y * scale);

        /// <summary>Whether all components are equal.</summary>
        public static bool operator ==(Vec2 a, Vec2 b) => a.Equals(b);

        /// <summary>Whether a component differs.</summary>
        public static bool operator !=(Vec2 a, Vec2 b) => !a.Equals(b);

        /// <inheritdoc/>
        public readonly bool Equals(Vec2 other) => X.Equals(other.X) && Y.Equals(other.Y);

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is Vec2 other && Equals(other);

        /// <inheritdoc/>
        public override readonly int GetHashCode() => HashCode.Combine(X, Y);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X:0.###}, {Y:0.###})");
    }
}
