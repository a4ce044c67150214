using System;

namespace Deemster.Wire
{
    /// <summary>Reads a snapshot's bit stream, lowest bit first.</summary>
    internal ref struct BitReader
    {
        private const int MaxZeros = 31;

        private readonly ReadOnlySpan<byte> bytes;
        private int next;
        private ulong buffer;
        private int buffered;

        public BitReader(ReadOnlySpan<byte> bytes)
        {
            this.bytes = bytes;
            next = 0;
            buffer = 0;
            buffered = 0;
        }

        public bool Bit() => Bits(1) != 0;

        /// <summary>Reads a number of up to 32 bits.</summary>
        public ulong Bits(int width)
        {
            if (buffered < width)
            {
                Fill(width);
            }
            var value = buffer & ((1UL << width) - 1);
            buffer >>= width;
            buffered -= width;
            return value;
        }

        /// <summary>Counts zero bits up to a one bit, which it takes too, or up to a limit.</summary>
        public int Zeros(int limit)
        {
            var zeros = 0;
            while (zeros < limit && !Bit())
            {
                zeros++;
            }
            return zeros;
        }

        /// <summary>Reads what the protocol calls <c>g</c>.</summary>
        public long Golomb()
        {
            var zeros = Zeros(MaxZeros + 1);
            if (zeros > MaxZeros)
            {
                throw new MalformedException("a number in the bit stream is too long");
            }
            return (1L << zeros) - 1 + (long)Bits(zeros);
        }

        private void Fill(int width)
        {
            while (buffered <= 56 && next < bytes.Length)
            {
                buffer |= (ulong)bytes[next++] << buffered;
                buffered += 8;
            }
            if (buffered < width)
            {
                throw Reader.Short();
            }
        }
    }
}
