using System;
using System.Buffers;
using System.Buffers.Binary;
using System.Text;
using static Deemster.Wire.VariantFormat;

namespace Deemster.Wire
{
    /// <summary>Encodes a value as var_to_bytes does.</summary>
    internal sealed class VariantWriter
    {
        /// <summary>No message may be larger.</summary>
        public const int MaxSize = 16 << 20;

        private readonly ArrayBufferWriter<byte> buffer = new ArrayBufferWriter<byte>(32);

        public ReadOnlySpan<byte> Written => buffer.WrittenSpan;

        public void Clear() => buffer.Clear();

        public VariantWriter Header(VariantType type, bool wide = false) => Word((int)type | (wide ? (int)Wide : 0));

        public VariantWriter Word(int word)
        {
            BinaryPrimitives.WriteInt32LittleEndian(Append(4), word);
            return this;
        }

        public VariantWriter Long(long number)
        {
            BinaryPrimitives.WriteInt64LittleEndian(Append(8), number);
            return this;
        }

        public VariantWriter Integer(long number) =>
            number == (int)number ? Header(VariantType.Int).Word((int)number) : Header(VariantType.Int, true).Long(number);

        /// <summary>A string without a header. In a PackedStringArray a zero ends each.</summary>
        public VariantWriter Text(string text, bool terminated = false)
        {
            int size = Encoding.UTF8.GetByteCount(text) + (terminated ? 1 : 0);
            Word(size);
            Encoding.UTF8.GetBytes(text, Append(size));
            return this;
        }

        public VariantWriter Raw(ReadOnlySpan<byte> bytes)
        {
            bytes.CopyTo(Append(bytes.Length));
            return this;
        }

        public VariantWriter Value(in Variant value) => value.WriteTo(this);

        /// <summary>A value of a numeric type. It takes 64 bits for each part if the type can, and 32 would lose something.</summary>
        public VariantWriter Numbers(VariantType type, ReadOnlySpan<double> numbers)
        {
            bool wide = false;
            foreach (double number in numbers)
            {
                wide |= (float)number != number;
            }
            wide &= LayoutOf(type, true).Number != LayoutOf(type, false).Number;
            var (form, parts) = LayoutOf(type, wide);
            Header(type, wide);
            if (IsPacked(type))
            {
                Word(numbers.Length / parts);
            }
            foreach (double number in numbers)
            {
                Part(form, number);
            }
            return this;
        }

        public Variant Finish()
        {
            try
            {
                Variant.Check(Written);
                return new Variant(Written.ToArray());
            }
            catch (MalformedException error)
            {
                throw new ArgumentException($"The value is no Variant: {error.Message}.");
            }
        }

        private void Part(Number form, double number)
        {
            if (form == Number.Float64)
            {
                Long(BitConverter.DoubleToInt64Bits(number));
            }
            else if (form == Number.Float32)
            {
                Word(BitConverter.SingleToInt32Bits((float)number));
            }
            else
            {
                Word(number == (int)number ? (int)number : throw new ArgumentException($"{number} is not an integer of 32 bits."));
            }
        }

        /// <summary>Adds zeros, with their padding.</summary>
        private Span<byte> Append(int size)
        {
            if (size > MaxSize - buffer.WrittenCount)
            {
                throw new ArgumentException($"A Variant may have at most {MaxSize} bytes.");
            }
            int padded = (size + 3) & ~3;
            var room = buffer.GetSpan(padded).Slice(0, padded);
            room.Clear();
            buffer.Advance(padded);
            return room;
        }
    }
}
