using System;
using System.Buffers.Binary;

namespace Deemster.Net
{
    /// <summary>Messages in order, in one buffer that is used again once all are taken. Its user bounds it.</summary>
    internal sealed class MessageQueue
    {
        private const int Header = sizeof(int);

        private readonly ByteBuffer buffer = new ByteBuffer();
        private int taken;

        public int Bytes => buffer.Length - taken;

        public bool IsEmpty => Bytes == 0;

        public void Add(ReadOnlySpan<byte> message) => message.CopyTo(Add(message.Length));

        /// <summary>Adds a message for the caller to fill in.</summary>
        public Span<byte> Add(int length)
        {
            Span<byte> entry = buffer.Reserve(Header + length).Span;
            buffer.Length += entry.Length;
            BinaryPrimitives.WriteInt32LittleEndian(entry, length);
            return entry.Slice(Header);
        }

        /// <summary>Takes the oldest message, whose bytes last until one is added.</summary>
        public ReadOnlyMemory<byte> Take()
        {
            int length = BinaryPrimitives.ReadInt32LittleEndian(buffer.Span.Slice(taken));
            var message = new ReadOnlyMemory<byte>(buffer.Array, taken + Header, length);
            taken += Header + length;
            if (IsEmpty)
            {
                buffer.Clear();
                taken = 0;
            }
            return message;
        }

        public bool TryTake(out ReadOnlySpan<byte> message)
        {
            bool any = !IsEmpty;
            message = any ? Take().Span : default;
            return any;
        }
    }
}
