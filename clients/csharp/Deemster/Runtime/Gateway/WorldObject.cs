using System;
using System.Collections.Generic;
using Deemster.Core;
using Deemster.Gateway;
using Deemster.Replica;

namespace Deemster
{
    /// <summary>
    /// One of a gateway's objects. It keeps its last values once it is gone, and one that comes back into sight is a new object.
    /// </summary>
    public sealed class WorldObject
    {
        private readonly Room room;

        internal WorldObject(Room room, string id, string type)
        {
            this.room = room;
            Session = room.Session!;
            Id = id;
            Type = type;
            Node = new LinkedListNode<WorldObject>(this);
            Facets = new Facets(this);
        }

        /// <summary>Its id, which lasts as long as its save.</summary>
        public string Id { get; }

        /// <summary>Its type, which is the name of its definition file without <c>_def.json</c>.</summary>
        public string Type { get; }

        /// <summary>Whether it is still in sight.</summary>
        public bool Exists => Facets.Count > 0;

        /// <summary>Whether it is the local player's body.</summary>
        public bool IsMine => room.Objects.Mine == this;

        /// <summary>The newest values. A property that has gone out of range keeps its last one.</summary>
        public Properties State => new(this, shown: false);

        /// <summary>What to draw: the values of <see cref="Room.Delay"/> ago, or else those that this player has reported or predicts.</summary>
        public Properties Shown => new(this, shown: true);

        /// <summary>The id of the object from which its shown place is measured, or "". That one may be out of sight.</summary>
        public string ParentId => Shown["parent_id"].AsString();

        /// <summary>The position to draw.</summary>
        public Vec3 ShownPosition => Shown["position"].AsVec3();

        /// <summary>The property <c>rotation</c> to draw, if that is a quaternion or Godot's Euler angles, and otherwise none.</summary>
        public Quat ShownRotation
        {
            get
            {
                var rotation = Shown["rotation"];
                return rotation.AsQuat() != default ? rotation.AsQuat() : Turn(rotation.AsVec3());
            }
        }

        internal object Gate => room.Gate;
        internal Session Session { get; }
        internal Facets Facets { get; }

        /// <summary>The row that has its predicted properties, or null.</summary>
        internal Row? Predicted => room.Objects.BodySteps.RowOf(this);
        internal LinkedListNode<WorldObject> Node { get; }

        /// <summary>The game has been told of its spawn.</summary>
        internal bool Announced { get; set; }

        /// <summary>Writes a property of the player's body that has <c>"write": "owner"</c>. It shows at once.</summary>
        /// <returns>False if the player may not write such a property now.</returns>
        /// <exception cref="ArgumentException">The value is not of the property's type, or is too large to send.</exception>
        public bool Report(string property, Variant value)
        {
            lock (room.Gate)
            {
                if (Facets.Find(property) is not { Facet: { Live: true, Appeared: true } } found)
                {
                    return false;
                }
                if (!found.Facet.MayWrite(found.Field, Session.World.Player))
                {
                    return false;
                }
                var before = Session.Show(found.Facet);
                var after = found.Facet.Layout.Spare;
                before.CopyTo(after, 0);
                Property.Write(found.Field, after, value);
                return Session.Report(found.Facet, before, after);
            }
        }

        /// <summary>
        /// Holds the controls of the player's body for each tick from now on, by their names in the <c>"input"</c> of its file. Those that
        /// are left out are zero. Give a press the state of its key: each change from false to true runs exactly once.
        /// </summary>
        /// <exception cref="InvalidOperationException">It is not the player's body, or its file has no input.</exception>
        /// <exception cref="ArgumentException">The file has no such control, or the values take more than 1 KiB.</exception>
        public void Hold(Dictionary<string, Variant> controls)
        {
            lock (room.Gate)
            {
                if (!IsMine)
                {
                    throw new InvalidOperationException($"{this} is not this player's body.");
                }
                room.Objects.Controls.Hold(controls);
            }
        }

        /// <summary>
        /// Closes the room as <c>outdated</c> unless the object's type has these properties, where Nil stands for any type of value.
        /// Generated code uses this, with one array for each type.
        /// </summary>
        public WorldObject Expect((string Name, VariantType Type)[] properties)
        {
            if (room.Objects.Definitions.Mismatch(Type, properties) is { } reason)
            {
                room.Converter.Refuse(reason);
            }
            return this;
        }

        /// <inheritdoc/>
        public override string ToString() => $"{Type} {Id}";

        /// <summary>Godot turns about Z, then about X, and then about Y.</summary>
        private static Quat Turn(Vec3 angles)
        {
            var (sinX, cosX) = (Math.Sin(angles.X / 2), Math.Cos(angles.X / 2));
            var (sinY, cosY) = (Math.Sin(angles.Y / 2), Math.Cos(angles.Y / 2));
            var (sinZ, cosZ) = (Math.Sin(angles.Z / 2), Math.Cos(angles.Z / 2));
            var (x, y, z, w) = (cosY * sinX, sinY * cosX, -sinY * sinX, cosY * cosX);
            return new Quat(x * cosZ + y * sinZ, y * cosZ - x * sinZ, z * cosZ + w * sinZ, w * cosZ - z * sinZ);
        }
    }
}
