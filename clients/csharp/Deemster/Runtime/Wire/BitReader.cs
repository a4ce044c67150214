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
                Fill();
            }
            var value = buffer & ((1UL << width) - 1);
            Skip(width);
            return value;
        }

        /// <summary>Counts zero bits up to a one bit, which it takes too, or up to a limit.</summary>
        public int Zeros(int limit)
        {
            var zeros = PeekZeros(limit);
            Skip(zeros < limit ? zeros + 1 : limit);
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

        /// <summary>Reads a <c>g</c> and then a number of a width, as one number. Samples are mostly made of these.</summary>
        public ulong Golomb(int width)
        {
            var zeros = PeekZeros(MaxZeros + 1);
            var length = 2 * zeros + 1 + width;
            if (length > buffered || length > 63)
            {
                return (ulong)Golomb() << width | Bits(width);
            }
            var high = (1UL << zeros) - 1 + (buffer >> (zeros + 1) & ((1UL << zeros) - 1));
            var low = buffer >> (2 * zeros + 1) & ((1UL << width) - 1);
            Skip(length);
            return high << width | low;
        }

        private int PeekZeros(int limit)
        {
            if (buffered <= limit)
            {
                Fill();
            }
            // The lowest one bit alone is a power of two, and a double's exponent then says which.
            var bits = (long)(buffer | 1UL << limit);
            return (int)(BitConverter.DoubleToInt64Bits(bits & -bits) >> 52) - 1023;
        }

        private void Skip(int width)
        {
            buffer >>= width;
            buffered -= width;
            if (buffered < 0)
            {
                throw Reader.Short();
            }
        }

        private void Fill()
        {
            while (buffered <= 56 && next < bytes.Length)
            {
                buffer |= (ulong)bytes[next++] << buffered;
                buffered += 8;
            }
        }
    }
}
