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
        // The items of a container share its bytes, which have been checked.
        private readonly byte[]? bytes;
        private readonly int start;
        private readonly int length;

        /// <summary>Keeps the array, and throws MalformedException unless it is empty or holds exactly one value.</summary>
        internal Variant(byte[]? bytes) : this(bytes, 0, bytes?.Length ?? 0)
        {
            if (bytes != null && bytes.Length > 0)
            {
                Check(bytes);
            }
        }

        private Variant(byte[]? bytes, int start, int length)
        {
            bool isNull = length == 0 || bytes![start] == (byte)VariantType.Nil;
            this.bytes = isNull ? null : bytes;
            this.start = isNull ? 0 : start;
            this.length = isNull ? 0 : length;
        }

        /// <summary>The value's type.</summary>
        public VariantType Type => bytes == null ? VariantType.Nil : (VariantType)bytes[start];

        /// <summary>Whether it is null.</summary>
        public bool IsNull => bytes == null;

        /// <summary>What Godot's var_to_bytes gives, or null for null. It must not be changed.</summary>
        internal byte[]? Bytes => bytes == null || length == bytes.Length ? bytes : Span.ToArray();

        internal ReadOnlySpan<byte> Span => new ReadOnlySpan<byte>(bytes, start, length);

        private bool IsText => Type == VariantType.String || Type == VariantType.StringName;

        private ReadOnlySpan<byte> Utf8 => new Cursor(Span.Slice(4)).Text();

        private (Number Number, int Parts) Layout => LayoutOf(Type, !IsNull && (new Cursor(Span).Word() & Wide) != 0);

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

        /// <summary>Whether both have the same bytes. A String also equals a StringName with its text.</summary>
        public static bool operator ==(Variant a, Variant b) => a.Equals(b);

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Variant a, Variant b) => !a.Equals(b);

        /// <summary>Whether it is the bool true.</summary>
        public bool AsBool() => Type == VariantType.Bool && new Cursor(Span.Slice(4)).Word() != 0;

        /// <summary>An int, or the whole part of a float that fits.</summary>
        public long AsLong()
        {
            if (Type == VariantType.Int && Layout.Number == Number.Int64)
            {
                return BinaryPrimitives.ReadInt64LittleEndian(Span.Slice(4));
            }
            double number = AsDouble();
            return Math.Abs(number) < long.MaxValue ? (long)number : 0;
        }

        /// <summary>A float or an int.</summary>
        public double AsDouble() => Type == VariantType.Int || Type == VariantType.Float ? Part(0) : 0;

        /// <summary>A String or a StringName.</summary>
        public string AsString() => IsText ? Encoding.UTF8.GetString(Utf8) : "";

        /// <summary>A Vector2 or a Vector2i.</summary>
        public Vec2 AsVec2() => Type == VariantType.Vector2 || Type == VariantType.Vector2I ? new Vec2(Part(0), Part(1)) : default;

        /// <summary>A Vector3 or a Vector3i.</summary>
        public Vec3 AsVec3() => Type == VariantType.Vector3 || Type == VariantType.Vector3I ? new Vec3(Part(0), Part(1), Part(2)) : default;

        /// <summary>A Quaternion.</summary>
        public Quat AsQuat() => Type == VariantType.Quaternion ? new Quat(Part(0), Part(1), Part(2), Part(3)) : default;

        /// <summary>The numbers of any type that is made of them, such as a Color, a Transform3D or a PackedFloat32Array.</summary>
        public double[] AsNumbers()
        {
            var (number, parts) = Layout;
            var numbers = new double[parts > 0 && IsPacked(Type) ? parts * PackedCount() : parts];
            for (int i = 0; i < numbers.Length; i++)
            {
                numbers[i] = ReadNumber(Span.Slice((IsPacked(Type) ? 8 : 4) + i * SizeOf(number)), number);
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
        public byte[] ToGodotBytes() => IsNull ? new byte[4] : Span.ToArray();

        /// <inheritdoc cref="operator ==(Variant, Variant)"/>
        public bool Equals(Variant other) => IsText && other.IsText ? Utf8.SequenceEqual(other.Utf8) : Span.SequenceEqual(other.Span);

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Variant other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode()
        {
            var hash = default(HashCode);
            foreach (byte part in IsText ? Utf8 : Span)
            {
                hash.Add(part);
            }
            return hash.ToHashCode();
        }

        /// <summary>The value for a log. What is more than eight containers deep is left out.</summary>
        public override string ToString() => Describe(8);

        /// <summary>Throws MalformedException unless the bytes are exactly one value.</summary>
        internal static void Check(ReadOnlySpan<byte> bytes)
        {
            var cursor = new Cursor(bytes);
            cursor.Skip();
            if (cursor.Position != bytes.Length)
            {
                throw new MalformedException("a variant has bytes left over");
            }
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

        private double Part(int index) => ReadNumber(Span.Slice(4 + index * SizeOf(Layout.Number)), Layout.Number);

        private int PackedCount() => new Cursor(Span.Slice(4)).Count();

        private Variant Next(ref Cursor cursor)
        {
            int from = cursor.Position;
            cursor.Skip();
            return new Variant(bytes, start + from, cursor.Position - from);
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
            var (number, parts) = Layout;
            var items = new Variant[PackedCount()];
            var texts = new Cursor(Span.Slice(8));
            var writer = new VariantWriter();
            var type = Type switch
            {
                VariantType.PackedVector2Array => VariantType.Vector2,
                VariantType.PackedVector3Array => VariantType.Vector3,
                VariantType.PackedVector4Array => VariantType.Vector4,
                VariantType.PackedColorArray => VariantType.Color,
                VariantType.PackedFloat32Array or VariantType.PackedFloat64Array => VariantType.Float,
                _ => VariantType.Int,
            };
            Span<double> numbers = stackalloc double[parts];
            for (int i = 0; i < items.Length; i++)
            {
                var item = Span.Slice(8 + i * parts * SizeOf(number));
                for (int part = 0; part < parts; part++)
                {
                    numbers[part] = ReadNumber(item.Slice(part * SizeOf(number)), number);
                }
                writer.Clear();
                items[i] = number switch
                {
                    Number.None => writer.Header(VariantType.String).Text(Encoding.UTF8.GetString(texts.Text())).Finish(),
                    Number.Int64 => writer.Integer(BinaryPrimitives.ReadInt64LittleEndian(item)).Finish(),
                    Number.Byte or Number.Int32 => writer.Integer((long)numbers[0]).Finish(),
                    _ => writer.Numbers(type, numbers).Finish(),
                };
            }
            return items;
        }
    }
}
