using System;
using System.Buffers.Binary;

namespace Deemster.Wire
{
    /// <summary>Writes the protocol's numbers into a buffer that is used again and again.</summary>
    internal sealed class Writer
    {
        private const int MaxLength = 16 << 20;

        private byte[] buffer;

        public Writer(int capacity = 32) => buffer = new byte[capacity];

        public int Length { get; private set; }

        public ReadOnlySpan<byte> Written => new(buffer, 0, Length);

        public void Clear() => Length = 0;

        public void Byte(byte value) => Extend(1)[0] = value;

        public void Unsigned(long value)
        {
            var left = (ulong)value;
            for (; left >= 0x80; left >>= 7)
            {
                Byte((byte)(left | 0x80));
            }
            Byte((byte)left);
        }

        public void Signed(long value) => Unsigned((value << 1) ^ (value >> 63));

        public void UInt32(uint value) => BinaryPrimitives.WriteUInt32LittleEndian(Extend(4), value);

        public void Float32(float value) => BinaryPrimitives.WriteInt32LittleEndian(Extend(4), BitConverter.SingleToInt32Bits(value));

        public void Float64(double value) => BinaryPrimitives.WriteInt64LittleEndian(Extend(8), BitConverter.DoubleToInt64Bits(value));

        /// <summary>Writes a length, and the bytes.</summary>
        public void Bytes(ReadOnlySpan<byte> bytes)
        {
            Unsigned(bytes.Length);
            Raw(bytes);
        }

        public void Raw(ReadOnlySpan<byte> bytes) => bytes.CopyTo(Extend(bytes.Length));

        /// <summary>Adds bytes for the caller to fill.</summary>
        public Span<byte> Extend(int count)
        {
            if (count > MaxLength - Length)
            {
                throw new ArgumentException("The value is larger than any message may be.");
            }
            if (Length + count > buffer.Length)
            {
                Array.Resize(ref buffer, Math.Max(2 * buffer.Length, Length + count));
            }
            Length += count;
            return new Span<byte>(buffer, Length - count, count);
        }
    }
}
