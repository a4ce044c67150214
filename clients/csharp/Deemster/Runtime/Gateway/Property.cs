using System;
using Deemster.Core;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Gateway
{
    /// <summary>The field of the facet that gives an object's property its value. A facet that has gone still has its last one.</summary>
    internal sealed class Property
    {
        private bool seen;

        public Property(Row facet, Field field, bool seen)
        {
            Facet = facet;
            Field = field;
            this.seen = seen || InView;
        }

        public Row Facet { get; }
        public Field Field { get; }

        /// <summary>Whether the player's view has had it. Once that loses it, it reads as zero.</summary>
        public bool Seen => seen |= InView;
        public Variant Newest => Read(Field, Facet.State, Field.Offset);
        public Variant Told => Read(Field, Facet.Told, Field.Offset);

        private bool InView => Field.View <= Facet.Meta.View;

        /// <summary>The type of a field's values, or Nil for any.</summary>
        public static VariantType TypeOf(Field field) => field.Kind switch
        {
            Kind.Bool => VariantType.Bool,
            Kind.Int => VariantType.Int,
            Kind.Float64 => VariantType.Float,
            Kind.String => VariantType.String,
            Kind.Struct when field.AllFloats && field.Width == 2 => VariantType.Vector2,
            Kind.Struct when field.AllFloats && field.Width == 3 => VariantType.Vector3,
            Kind.Struct when field.AllFloats && field.Width == 4 => VariantType.Quaternion,
            _ => VariantType.Nil,
        };

        public static Variant Read(Field field, Cell[] cells, int at) => TypeOf(field) switch
        {
            VariantType.Bool => cells[at].Bits != 0,
            VariantType.Int => cells[at].Bits,
            VariantType.Float => cells[at].Float,
            VariantType.String => cells[at].Text,
            VariantType.Vector2 => new Vec2(cells[at].Float, cells[at + 1].Float),
            VariantType.Vector3 => new Vec3(cells[at].Float, cells[at + 1].Float, cells[at + 2].Float),
            VariantType.Quaternion => new Quat(cells[at].Float, cells[at + 1].Float, cells[at + 2].Float, cells[at + 3].Float),
            _ => new Variant(field.Kind == Kind.Variant ? (byte[]?)cells[at].Object : null),
        };

        public Variant Shown(Session session) => Facet.Appeared ? Read(Field, session.Show(Facet), Field.Offset) : Told;

        /// <summary>Puts a value in its place among a row's cells. An int will do for a float, and a whole float for an int.</summary>
        public static void Write(Field field, Cell[] cells, Variant value)
        {
            var at = field.Offset;
            switch (TypeOf(field), value.Type)
            {
                case (VariantType.Nil, _) when field.Kind == Kind.Variant:
                    cells[at].Object = value == Read(field, cells, at) ? cells[at].Object : value.Bytes;
                    break;
                case (VariantType.Bool, VariantType.Bool):
                    cells[at].Bits = value.AsBool() ? 1 : 0;
                    break;
                case (VariantType.Int, VariantType.Int or VariantType.Float) when value.AsLong() == value.AsDouble():
                    cells[at].Bits = value.AsLong();
                    break;
                case (VariantType.Float, VariantType.Float or VariantType.Int):
                    cells[at].Float = value.AsDouble();
                    break;
                case (VariantType.String, VariantType.String or VariantType.StringName):
                    cells[at].Object = value.AsString();
                    break;
                case (VariantType.Vector2, VariantType.Vector2):
                case (VariantType.Vector3, VariantType.Vector3):
                case (VariantType.Quaternion, VariantType.Quaternion):
                    for (var part = 0; part < field.Width; part++)
                    {
                        cells[at + part].Float = value.Part(part);
                    }
                    break;
                default:
                    throw new ArgumentException($"The property {field.Name} is of the type {TypeOf(field)}, and not {value.Type}.");
            }
        }
    }
}
