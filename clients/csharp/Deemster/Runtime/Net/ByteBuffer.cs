using System;

namespace Deemster.Net
{
    /// <summary>Bytes that are appended to. It keeps its memory from one use to the next, unless that has grown large.</summary>
    internal sealed class ByteBuffer
    {
        private const int KeptBytes = 1 << 20;

        public byte[] Array { get; private set; } = System.Array.Empty<byte>();

        public int Length { get; set; }

        public ReadOnlySpan<byte> Span => new ReadOnlySpan<byte>(Array, 0, Length);

        /// <summary>Makes room for so many more bytes, and gives it without counting it in the length.</summary>
        public Memory<byte> Reserve(int count)
        {
            if (Length + count > Array.Length)
            {
                var larger = new byte[Math.Max(Length + count, 2 * Array.Length)];
                Span.CopyTo(larger);
                Array = larger;
            }
            return new Memory<byte>(Array, Length, count);
        }

        public void Append(ReadOnlySpan<byte> bytes)
        {
            bytes.CopyTo(Reserve(bytes.Length).Span);
            Length += bytes.Length;
        }

        public void Clear()
        {
            Length = 0;
            if (Array.Length > KeptBytes)
            {
                Array = System.Array.Empty<byte>();
            }
        }
    }
}
