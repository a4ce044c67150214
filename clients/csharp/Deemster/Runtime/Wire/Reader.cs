using System;
using System.Buffers.Binary;

namespace Deemster.Wire
{
    /// <summary>Reads the protocol's numbers from bytes. Whatever runs past the end is malformed.</summary>
    internal ref struct Reader
    {
        /// <summary>Steps, ids and counters stay below this, so that doubles hold them exactly.</summary>
        private const ulong MaxCounter = 1UL << 53;

        private readonly ReadOnlySpan<byte> bytes;
        private int at;

        public Reader(ReadOnlySpan<byte> bytes)
        {
            this.bytes = bytes;
            at = 0;
        }

        public readonly int Left => bytes.Length - at;

        public byte Byte() => at < bytes.Length ? bytes[at++] : throw Short();

        public ulong Unsigned()
        {
            ulong value = 0;
            for (var shift = 0; ; shift += 7)
            {
                ulong next = Byte();
                if (shift == 63 && next > 1)
                {
                    throw new MalformedException("a number has more than 64 bits");
                }
                value |= (next & 0x7f) << shift;
                if (next < 0x80)
                {
                    return value;
                }
            }
        }

        public long Signed() => Unzigzag(Unsigned());

        /// <summary>Reads a step, an id or a counter.</summary>
        public long Counter()
        {
            var value = Unsigned();
            return value < MaxCounter ? (long)value : throw new MalformedException("a counter is out of range");
        }

        /// <summary>Reads the number of things that follow, each of which takes at least so many bytes.</summary>
        public int Count(int bytesEach = 1)
        {
            var count = Unsigned();
            return count <= (ulong)(Left / bytesEach) ? (int)count : throw Short();
        }

        public float Float32() => BitConverter.Int32BitsToSingle(BinaryPrimitives.ReadInt32LittleEndian(Take(4)));

        public double Float64() => BitConverter.Int64BitsToDouble(BinaryPrimitives.ReadInt64LittleEndian(Take(8)));

        /// <summary>Reads a length, and that many bytes.</summary>
        public ReadOnlySpan<byte> Bytes() => Take(Count());

        public ReadOnlySpan<byte> Take(int count)
        {
            if (count > Left)
            {
                throw Short();
            }
            at += count;
            return bytes.Slice(at - count, count);
        }

        public readonly void End()
        {
            if (Left > 0)
            {
                throw new MalformedException("bytes are left over");
            }
        }

        public static long Unzigzag(ulong value) => (long)(value >> 1) ^ -(long)(value & 1);

        public static MalformedException Short() => new("a message ends too soon");
    }
}
