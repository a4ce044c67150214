using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;
using Deemster.Wire;
using static Deemster.Wire.VariantFormat;

namespace Deemster
{
    /// <summary>
    /// An immutable value of any of Godot's types. The default is null. Reading one as another type gives that type's zero and does
    /// not throw, since another player may have chosen it.
    /// </summary>
    public readonly partial struct Variant : IEquatable<Variant>
    {
        // A bool, a number, a string, a vector or a quaternion is held as it is, so that making one allocates nothing. Any other value, and
        // any from the wire, is a run of checked bytes, which the items of a container share.
        private readonly object? data;
        private readonly long whole;
        private readonly Quat parts;
        private readonly int start, length;

        /// <summary>Keeps the array, which is null or has passed <see cref="Check"/>.</summary>
        internal Variant(byte[]? bytes) : this(bytes, 0, bytes?.Length ?? 0) { }

        private Variant(byte[]? bytes, int start, int length) : this()
        {
            if (length > 0 && bytes![start] != (byte)VariantType.Nil)
            {
                Type = (VariantType)bytes[start];
                (data, this.start, this.length) = (bytes, start, length);
            }
        }

        private Variant(VariantType type, long whole = 0, Quat parts = default, string? text = null) : this()
        {
            Type = type;
            (data, this.whole, this.parts) = (text, whole, parts);
        }

        /// <summary>The value's type.</summary>
        public VariantType Type { get; }

        /// <summary>Whether it is null.</summary>
        public bool IsNull => Type == VariantType.Nil;

        /// <summary>What Godot's var_to_bytes gives, or null for null. It must not be changed.</summary>
        internal byte[]? Bytes => IsNull ? null : data is byte[] bytes && length == bytes.Length ? bytes : ToGodotBytes();

        private bool IsEncoded => length > 0;

        private ReadOnlySpan<byte> Span => new ReadOnlySpan<byte>(data as byte[], start, length);

        private bool IsText => Type == VariantType.String || Type == VariantType.StringName;

        private bool IsReal => Type is VariantType.Float or VariantType.Vector2 or VariantType.Vector3 or VariantType.Quaternion;

        // Two values that are not text are equal if these two are, however each is held.
        private (long, Quat) Scalar => (AsBool() ? 1 : AsLong(), IsReal ? new Quat(Part(0), Part(1), Part(2), Part(3)) : default);

        private ReadOnlySpan<byte> Rest => IsText || IsReal || Type is VariantType.Bool or VariantType.Int ? default : Span;

        private ReadOnlySpan<byte> Utf8 => new Cursor(Span.Slice(4)).Text();

        private (Number Number, int Parts) Layout => LayoutOf(Type, IsEncoded && (new Cursor(Span).Word() & Wide) != 0);

        /// <summary>The value that a Dictionary has for a String or a StringName, or null. It searches, and allocates nothing.</summary>
        public Variant this[string key]
        {
            get
            {
                if (Type != VariantType.Dictionary)
                {
                    return default;
                }
                int size = Encoding.UTF8.GetByteCount(key);
                var wanted = size <= 256 ? stackalloc byte[size] : new byte[size];
                Encoding.UTF8.GetBytes(key, wanted);
                var cursor = new Cursor(Span);
                for (long left = cursor.Open(cursor.Word()); left > 0; left -= 2)
                {
                    var name = Next(ref cursor);
                    var value = Next(ref cursor);
                    if (name.IsText && name.Utf8.SequenceEqual(wanted))
                    {
                        return value;
                    }
                }
                return default;
            }
        }

        /// <summary>Whether both have one type and one value, and a container the same bytes. A StringName counts as a String.</summary>
        public static bool operator ==(Variant a, Variant b) => a.Equals(b);

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Variant a, Variant b) => !a.Equals(b);

        /// <summary>Whether it is the bool true.</summary>
        public bool AsBool() => Type == VariantType.Bool && (IsEncoded ? new Cursor(Span.Slice(4)).Word() : whole) != 0;

        /// <summary>An int, or the whole part of a float that fits.</summary>
        public long AsLong()
        {
            if (Type != VariantType.Int)
            {
                return Math.Abs(AsDouble()) < long.MaxValue ? (long)AsDouble() : 0;
            }
            return !IsEncoded ? whole : length > 8 ? BinaryPrimitives.ReadInt64LittleEndian(Span.Slice(4)) : (long)Part(0);
        }

        /// <summary>A float or an int.</summary>
        public double AsDouble() => Type == VariantType.Float ? Part(0) : Type == VariantType.Int ? AsLong() : 0;

        /// <summary>A String or a StringName.</summary>
        public string AsString() => IsText ? data as string ?? Encoding.UTF8.GetString(Utf8) : "";

        /// <summary>A Vector2 or a Vector2i.</summary>
        public Vec2 AsVec2() => Type == VariantType.Vector2 || Type == VariantType.Vector2I ? new Vec2(Part(0), Part(1)) : default;

        /// <summary>A Vector3 or a Vector3i.</summary>
        public Vec3 AsVec3() => Type == VariantType.Vector3 || Type == VariantType.Vector3I ? new Vec3(Part(0), Part(1), Part(2)) : default;

        /// <summary>A Quaternion.</summary>
        public Quat AsQuat() => Type == VariantType.Quaternion ? new Quat(Part(0), Part(1), Part(2), Part(3)) : default;

        /// <summary>The numbers of any type that is made of them, such as a Color, a Transform3D or a PackedFloat32Array.</summary>
        public double[] AsNumbers()
        {
            var numbers = new double[Layout.Parts * (IsPacked(Type) ? PackedCount() : 1)];
            for (int i = 0; i < numbers.Length; i++)
            {
                numbers[i] = Part(i);
            }
            return numbers;
        }

        /// <summary>A copy of a PackedByteArray's bytes.</summary>
        public byte[] AsBytes() => Type == VariantType.PackedByteArray ? Span.Slice(8, PackedCount()).ToArray() : Array.Empty<byte>();

        /// <summary>The items of an Array, or of any packed array.</summary>
        public Variant[] AsArray() => Type == VariantType.Array ? Values() : IsPacked(Type) ? PackedItems() : Array.Empty<Variant>();

        /// <summary>A copy of a Dictionary.</summary>
        public Dictionary<Variant, Variant> AsDictionary()
        {
            var values = Type == VariantType.Dictionary ? Values() : Array.Empty<Variant>();
            var dictionary = new Dictionary<Variant, Variant>();
            for (int i = 0; i < values.Length; i += 2)
            {
                dictionary.TryAdd(values[i], values[i + 1]);
            }
            return dictionary;
        }

        /// <summary>Its bytes, which Godot's bytes_to_var takes.</summary>
        public byte[] ToGodotBytes() => IsEncoded ? Span.ToArray() : new VariantWriter().Value(this).Written.ToArray();

        /// <inheritdoc cref="operator ==(Variant, Variant)"/>
        public bool Equals(Variant other) =>
            IsText ? other.IsText && AsString() == other.AsString()
            : Type == other.Type && Scalar.Equals(other.Scalar) && Rest.SequenceEqual(other.Rest);

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Variant other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode()
        {
            var hash = default(HashCode);
            hash.Add(AsString());
            hash.Add(Scalar);
            foreach (byte part in Rest)
            {
                hash.Add(part);
            }
            return hash.ToHashCode();
        }

        /// <summary>The value for a log. What is more than eight containers deep is left out.</summary>
        public override string ToString() => Describe(8);

        /// <summary>Throws MalformedException unless the bytes are exactly one value, or none, which is null.</summary>
        internal static void Check(ReadOnlySpan<byte> bytes)
        {
            var cursor = new Cursor(bytes);
            if (!bytes.IsEmpty)
            {
                cursor.Skip();
            }
            if (cursor.Position != bytes.Length)
            {
                throw new MalformedException("a variant has bytes left over");
            }
        }

        internal VariantWriter WriteTo(VariantWriter writer)
        {
            if (IsEncoded)
            {
                return writer.Raw(Span);
            }
            Span<double> numbers = stackalloc double[] { parts.X, parts.Y, parts.Z, parts.W };
            return Type switch
            {
                VariantType.Nil => writer.Header(Type),
                VariantType.Bool => writer.Header(Type).Word((int)whole),
                VariantType.Int => writer.Integer(whole),
                VariantType.String or VariantType.StringName => writer.Header(Type).Text(AsString()),
                _ => writer.Numbers(Type, numbers.Slice(0, Layout.Parts)),
            };
        }

        private string Describe(int levels)
        {
            if (IsPacked(Type) || Type == VariantType.Array)
            {
                return levels == 0 ? "[...]" : $"[{string.Join(", ", AsArray().Select(item => item.Describe(levels - 1)))}]";
            }
            if (Type == VariantType.Dictionary)
            {
                string Pair(KeyValuePair<Variant, Variant> pair) => $"{pair.Key.Describe(levels - 1)}: {pair.Value.Describe(levels - 1)}";
                return levels == 0 ? "{...}" : "{" + string.Join(", ", AsDictionary().Select(Pair)) + "}";
            }
            string numbers = string.Join(", ", AsNumbers().Select(number => number.ToString("R", CultureInfo.InvariantCulture)));
            return Type switch
            {
                VariantType.Nil => "null",
                VariantType.Bool => AsBool() ? "true" : "false",
                VariantType.Int => AsLong().ToString(CultureInfo.InvariantCulture),
                VariantType.Float => numbers,
                VariantType.String or VariantType.StringName => $"\"{AsString()}\"",
                _ => $"{Type}({numbers})",
            };
        }

        /// <summary>One of the numbers that the value is made of, or zero past the last.</summary>
        internal double Part(int index)
        {
            if (!IsEncoded)
            {
                return Type == VariantType.Int ? whole : index switch { 0 => parts.X, 1 => parts.Y, 2 => parts.Z, _ => parts.W };
            }
            int at = (IsPacked(Type) ? 8 : 4) + index * SizeOf(Layout.Number);
            return at < length ? ReadNumber(Span.Slice(at), Layout.Number) : 0;
        }

        private int PackedCount() => new Cursor(Span.Slice(4)).Count();

        private Variant Next(ref Cursor cursor)
        {
            int from = cursor.Position;
            cursor.Skip();
            return new Variant((byte[]?)data, start + from, cursor.Position - from);
        }

        /// <summary>An Array's items, or a Dictionary's keys and values in turn.</summary>
        private Variant[] Values()
        {
            var cursor = new Cursor(Span);
            var values = new Variant[cursor.Open(cursor.Word())];
            for (int i = 0; i < values.Length; i++)
            {
                values[i] = Next(ref cursor);
            }
            return values;
        }

        private Variant[] PackedItems()
        {
            var items = new Variant[PackedCount()];
            var texts = new Cursor(Span.Slice(8));
            for (int i = 0; i < items.Length; i++)
            {
                int at = i * Layout.Parts;
                items[i] = Type switch
                {
                    VariantType.PackedStringArray => Encoding.UTF8.GetString(texts.Text()),
                    VariantType.PackedInt64Array => BinaryPrimitives.ReadInt64LittleEndian(Span.Slice(8 + 8 * i)),
                    VariantType.PackedByteArray or VariantType.PackedInt32Array => (long)Part(i),
                    VariantType.PackedVector2Array => new Vec2(Part(at), Part(at + 1)),
                    VariantType.PackedVector3Array => new Vec3(Part(at), Part(at + 1), Part(at + 2)),
                    VariantType.PackedVector4Array => Of(VariantType.Vector4, Part(at), Part(at + 1), Part(at + 2), Part(at + 3)),
                    VariantType.PackedColorArray => Of(VariantType.Color, Part(at), Part(at + 1), Part(at + 2), Part(at + 3)),
                    _ => Part(i),
                };
            }
            return items;
        }
    }
}
