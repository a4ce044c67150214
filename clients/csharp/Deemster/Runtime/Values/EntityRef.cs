using System;
using System.Globalization;

namespace Deemster
{
    /// <summary>Names an entity, as a <c>Ref</c> does in Go. An entity converts to its id, and the default names none.</summary>
    public readonly struct EntityRef : IEquatable<EntityRef>
    {
        /// <summary>Wraps a number.</summary>
        public EntityRef(long number) => Number = number;

        /// <summary>The entity's number. It is below zero while the entity is only predicted.</summary>
        public long Number { get; }

        /// <summary>Whether this names no entity.</summary>
        public bool IsNone => Number == 0;

        /// <summary>Whether both are the same.</summary>
        public static bool operator ==(EntityRef a, EntityRef b) => a.Equals(b);

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(EntityRef a, EntityRef b) => !a.Equals(b);

        /// <inheritdoc/>
        public bool Equals(EntityRef other) => Number == other.Number;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is EntityRef other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();

        /// <inheritdoc/>
        public override string ToString() => Number.ToString(CultureInfo.InvariantCulture);
    }
}
