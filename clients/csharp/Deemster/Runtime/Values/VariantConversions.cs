using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Wire;

namespace Deemster
{
    // The ways to make a Variant. A container throws ArgumentException if it has more than 16 MiB, or is more than 1,024 deep.
    public readonly partial struct Variant
    {
        /// <summary>A bool.</summary>
        public static implicit operator Variant(bool value) => new Variant(VariantType.Bool, value ? 1 : 0);

        /// <summary>An int.</summary>
        public static implicit operator Variant(long value) => new Variant(VariantType.Int, value);

        /// <summary>A float.</summary>
        public static implicit operator Variant(double value) => new Variant(VariantType.Float, parts: new Quat(value, 0, 0, 0));

        /// <summary>A String, or null.</summary>
        public static implicit operator Variant(string? value) => value == null ? default : new Variant(VariantType.String, text: value);

        /// <summary>A Vector2.</summary>
        public static implicit operator Variant(Vec2 value) => new Variant(VariantType.Vector2, parts: new Quat(value.X, value.Y, 0, 0));

        /// <summary>A Vector3.</summary>
        public static implicit operator Variant(Vec3 value) =>
            new Variant(VariantType.Vector3, parts: new Quat(value.X, value.Y, value.Z, 0));

        /// <summary>A Quaternion.</summary>
        public static implicit operator Variant(Quat value) => new Variant(VariantType.Quaternion, parts: value);

        /// <summary>An Array.</summary>
        public static implicit operator Variant(Variant[] items) => ListOf(VariantType.Array, items, (writer, item) => writer.Value(item));

        /// <summary>A Dictionary.</summary>
        public static implicit operator Variant(Dictionary<string, Variant> pairs) =>
            ListOf(VariantType.Dictionary, pairs, (writer, pair) => writer.Value(pair.Key).Value(pair.Value));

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
        public static Variant StringName(string name) => new Variant(VariantType.StringName, text: name);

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
