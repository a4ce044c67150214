using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Wire;

namespace Deemster
{
    // The ways to make a Variant. Each throws ArgumentException for more than 16 MiB, or for more than 1,024 containers deep.
    public readonly partial struct Variant
    {
        private static readonly Variant False = Begin(VariantType.Bool).Word(0).Finish();
        private static readonly Variant True = Begin(VariantType.Bool).Word(1).Finish();

        /// <summary>A bool.</summary>
        public static implicit operator Variant(bool value) => value ? True : False;

        /// <summary>An int.</summary>
        public static implicit operator Variant(long value) => new VariantWriter().Integer(value).Finish();

        /// <summary>A float.</summary>
        public static implicit operator Variant(double value) => Of(VariantType.Float, value);

        /// <summary>A String, or null.</summary>
        public static implicit operator Variant(string? value) => value == null ? default : Begin(VariantType.String).Text(value).Finish();

        /// <summary>A Vector2.</summary>
        public static implicit operator Variant(Vec2 value) => Of(VariantType.Vector2, value.X, value.Y);

        /// <summary>A Vector3.</summary>
        public static implicit operator Variant(Vec3 value) => Of(VariantType.Vector3, value.X, value.Y, value.Z);

        /// <summary>A Quaternion.</summary>
        public static implicit operator Variant(Quat value) => Of(VariantType.Quaternion, value.X, value.Y, value.Z, value.W);

        /// <summary>An Array.</summary>
        public static implicit operator Variant(Variant[] items) => ListOf(VariantType.Array, items, (writer, item) => writer.Value(item));

        /// <summary>A Dictionary.</summary>
        public static implicit operator Variant(Dictionary<string, Variant> pairs) =>
            ListOf(VariantType.Dictionary, pairs, (writer, pair) => writer.Header(VariantType.String).Text(pair.Key).Value(pair.Value));

        /// <summary>A Dictionary with keys of any type.</summary>
        public static implicit operator Variant(Dictionary<Variant, Variant> pairs) =>
            ListOf(VariantType.Dictionary, pairs, (writer, pair) => writer.Value(pair.Key).Value(pair.Value));

        /// <summary>A PackedByteArray.</summary>
        public static implicit operator Variant(byte[] items) => Begin(VariantType.PackedByteArray).Word(items.Length).Raw(items).Finish();

        /// <summary>A PackedInt32Array.</summary>
        public static implicit operator Variant(int[] items) =>
            ListOf(VariantType.PackedInt32Array, items, (writer, item) => writer.Word(item));

        /// <summary>A PackedInt64Array.</summary>
        public static implicit operator Variant(long[] items) =>
            ListOf(VariantType.PackedInt64Array, items, (writer, item) => writer.Long(item));

        /// <summary>A PackedFloat32Array.</summary>
        public static implicit operator Variant(float[] items) =>
            Of(VariantType.PackedFloat32Array, Array.ConvertAll(items, item => (double)item));

        /// <summary>A PackedFloat64Array.</summary>
        public static implicit operator Variant(double[] items) => Of(VariantType.PackedFloat64Array, items);

        /// <summary>A PackedStringArray.</summary>
        public static implicit operator Variant(string[] items) =>
            ListOf(VariantType.PackedStringArray, items, (writer, item) => writer.Text(item, terminated: true));

        /// <summary>A PackedVector2Array.</summary>
        public static implicit operator Variant(Vec2[] items) =>
            Of(VariantType.PackedVector2Array, items.SelectMany(item => new[] { item.X, item.Y }).ToArray());

        /// <summary>A PackedVector3Array.</summary>
        public static implicit operator Variant(Vec3[] items) =>
            Of(VariantType.PackedVector3Array, items.SelectMany(item => new[] { item.X, item.Y, item.Z }).ToArray());

        /// <summary>
        /// A value of a type that is made of numbers, in the order of <see cref="AsNumbers"/>: <c>Of(VariantType.Color, 1, 0, 0, 1)</c>.
        /// </summary>
        public static Variant Of(VariantType type, params double[] numbers)
        {
            var (number, parts) = VariantFormat.LayoutOf(type, false);
            if (parts == 0 || number == VariantFormat.Number.Byte || number == VariantFormat.Number.Int64 || type == VariantType.Int)
            {
                throw new ArgumentException($"A {type} is not made from doubles.", nameof(type));
            }
            if (VariantFormat.IsPacked(type) ? numbers.Length % parts != 0 : numbers.Length != parts)
            {
                throw new ArgumentException($"{numbers.Length} numbers do not make a {type}.", nameof(numbers));
            }
            return new VariantWriter().Numbers(type, numbers).Finish();
        }

        /// <summary>A StringName.</summary>
        public static Variant StringName(string name) => Begin(VariantType.StringName).Text(name).Finish();

        /// <summary>The value whose bytes Godot's var_to_bytes has given.</summary>
        public static Variant FromGodotBytes(ReadOnlySpan<byte> bytes) =>
            bytes.Length % 4 == 0 ? new VariantWriter().Raw(bytes).Finish() : throw new ArgumentException("The bytes are cut short.");

        private static VariantWriter Begin(VariantType type) => new VariantWriter().Header(type);

        private static Variant ListOf<T>(VariantType type, IReadOnlyCollection<T> items, Action<VariantWriter, T> write)
        {
            var writer = Begin(type).Word(items.Count);
            foreach (var item in items)
            {
                write(writer, item);
            }
            return writer.Finish();
        }
    }
}
