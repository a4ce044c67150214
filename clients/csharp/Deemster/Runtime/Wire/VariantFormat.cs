using System;
using System.Buffers.Binary;

namespace Deemster.Wire
{
    /// <summary>
    /// The layout of Godot's var_to_bytes. A value is a header of four bytes, with the type in the lowest, and then a body that is
    /// padded to a multiple of four. All numbers are little-endian.
    /// </summary>
    internal static class VariantFormat
    {
        /// <summary>How many containers may be inside one another, as in the engine and on the server.</summary>
        public const int MaxDepth = 1024;

        /// <summary>The flag for numbers of 64 bits. On an Object it says that the body is only an id.</summary>
        public const uint Wide = 1 << 16;

        /// <summary>The top bit of a count is a flag that means nothing here.</summary>
        private const uint CountMask = 0x7fffffff;

        public enum Number { None, Byte, Int32, Int64, Float32, Float64 }

        /// <summary>What a value of a numeric type is made of, or each item of such a packed array. Other types have no parts.</summary>
        public static (Number Number, int Parts) LayoutOf(VariantType type, bool wide)
        {
            var real = wide ? Number.Float64 : Number.Float32;
            return type switch
            {
                VariantType.Int => (wide ? Number.Int64 : Number.Int32, 1),
                VariantType.Float => (real, 1),
                VariantType.Vector2 or VariantType.PackedVector2Array => (real, 2),
                VariantType.Vector3 or VariantType.PackedVector3Array => (real, 3),
                VariantType.Vector4 or VariantType.PackedVector4Array => (real, 4),
                VariantType.Rect2 or VariantType.Plane or VariantType.Quaternion => (real, 4),
                VariantType.Transform2D or VariantType.Aabb => (real, 6),
                VariantType.Basis => (real, 9),
                VariantType.Transform3D => (real, 12),
                VariantType.Projection => (real, 16),
                VariantType.Vector2I => (Number.Int32, 2),
                VariantType.Vector3I => (Number.Int32, 3),
                VariantType.Vector4I or VariantType.Rect2I => (Number.Int32, 4),
                VariantType.Color or VariantType.PackedColorArray => (Number.Float32, 4),
                VariantType.PackedByteArray => (Number.Byte, 1),
                VariantType.PackedInt32Array => (Number.Int32, 1),
                VariantType.PackedInt64Array => (Number.Int64, 1),
                VariantType.PackedFloat32Array => (Number.Float32, 1),
                VariantType.PackedFloat64Array => (Number.Float64, 1),
                _ => (Number.None, 0),
            };
        }

        public static bool IsPacked(VariantType type) => type >= VariantType.PackedByteArray;

        public static int SizeOf(Number number) => number == Number.Byte ? 1 : number == Number.Int64 || number == Number.Float64 ? 8 : 4;

        public static double ReadNumber(ReadOnlySpan<byte> bytes, Number number) => number switch
        {
            Number.Byte => bytes[0],
            Number.Int32 => BinaryPrimitives.ReadInt32LittleEndian(bytes),
            Number.Int64 => BinaryPrimitives.ReadInt64LittleEndian(bytes),
            Number.Float32 => BitConverter.Int32BitsToSingle(BinaryPrimitives.ReadInt32LittleEndian(bytes)),
            _ => BitConverter.Int64BitsToDouble(BinaryPrimitives.ReadInt64LittleEndian(bytes)),
        };

        /// <summary>Walks over encoded values. It allocates nothing, and throws MalformedException rather than pass the end.</summary>
        public ref struct Cursor
        {
            private readonly ReadOnlySpan<byte> bytes;

            public Cursor(ReadOnlySpan<byte> bytes)
            {
                this.bytes = bytes;
                Position = 0;
            }

            public int Position { get; private set; }

            public uint Word() => BinaryPrimitives.ReadUInt32LittleEndian(Take(4));

            public int Count() => (int)(Word() & CountMask);

            /// <summary>A string's bytes. As in the engine, they start after a byte order mark and end at a zero.</summary>
            public ReadOnlySpan<byte> Text()
            {
                var text = Take(Word());
                if (text.Length >= 3 && text[0] == 0xef && text[1] == 0xbb && text[2] == 0xbf)
                {
                    text = text.Slice(3);
                }
                int end = text.IndexOf((byte)0);
                return end < 0 ? text : text.Slice(0, end);
            }

            /// <summary>Passes what follows the header of an Array or a Dictionary. It returns how many values come then.</summary>
            public long Open(uint header)
            {
                int sides = (VariantType)(header & 0xff) == VariantType.Dictionary ? 2 : 1;
                for (int side = 0; side < sides; side++)
                {
                    // A typed container names a built-in type by its number, and a class or a script by a string.
                    uint typed = (header >> (16 + 2 * side)) & 3;
                    if (typed == 1)
                    {
                        Word();
                    }
                    else if (typed != 0)
                    {
                        Text();
                    }
                }
                return (long)sides * Count();
            }

            /// <summary>Passes one value, which is inside so many containers.</summary>
            public void Skip(int depth = 0)
            {
                uint header = Word();
                var type = (VariantType)(header & 0xff);
                var (number, parts) = LayoutOf(type, (header & Wide) != 0);
                if (parts > 0)
                {
                    Take((IsPacked(type) ? (long)Word() : 1) * parts * SizeOf(number));
                    return;
                }
                if (type != VariantType.Array && type != VariantType.Dictionary)
                {
                    SkipOther(type, header);
                    return;
                }
                if (depth >= MaxDepth)
                {
                    throw new MalformedException("a variant is nested too deeply");
                }
                for (long left = Open(header); left > 0; left--)
                {
                    Skip(depth + 1);
                }
            }

            private void SkipOther(VariantType type, uint header)
            {
                switch (type)
                {
                    case VariantType.Nil or VariantType.Callable:
                        break;
                    case VariantType.Bool:
                        Word();
                        break;
                    case VariantType.String or VariantType.StringName:
                        Text();
                        break;
                    case VariantType.Rid:
                    case VariantType.Object when (header & Wide) != 0:
                        Take(8);
                        break;
                    case VariantType.Signal:
                        Text();
                        Take(8);
                        break;
                    case VariantType.NodePath:
                        long names = (long)Count() + Word();
                        Word();
                        SkipTexts(names);
                        break;
                    case VariantType.PackedStringArray:
                        SkipTexts(Word());
                        break;
                    default:
                        throw new MalformedException($"a variant has the type {(int)type}");
                }
            }

            private void SkipTexts(long count)
            {
                for (; count > 0; count--)
                {
                    Text();
                }
            }

            private ReadOnlySpan<byte> Take(long size)
            {
                long padded = (size + 3) & ~3L;
                if (padded > bytes.Length - Position)
                {
                    throw new MalformedException("a variant is cut short");
                }
                var taken = bytes.Slice(Position, (int)size);
                Position += (int)padded;
                return taken;
            }
        }
    }
}
