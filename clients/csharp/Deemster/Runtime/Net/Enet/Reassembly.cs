using System;
using System.Collections.Generic;
using Deemster.Wire;

namespace Deemster.Net.Enet
{
    /// <summary>The fragments of one message, in any order. Memory grows with what has come, and not with what is announced.</summary>
    internal sealed class Reassembly
    {
        /// <summary>The largest message has half as many at the smallest MTU.</summary>
        private const int MaxFragments = 1 << 16;

        private readonly ByteBuffer stored = new ByteBuffer();
        private readonly Dictionary<int, (uint Offset, int At, int Length)> pieces = new Dictionary<int, (uint, int, int)>();
        private uint count;
        private uint total;

        /// <summary>The number of the message that it has fragments of, or -1.</summary>
        public int Number { get; private set; } = -1;

        /// <summary>Takes a fragment, and adds its message to the queue if that is now whole. It forgets any other message.</summary>
        public bool Add(Command fragment, MessageQueue whole)
        {
            if (fragment.U16(4) != Number)
            {
                Clear();
                Number = fragment.U16(4);
                count = fragment.U32(8);
                total = fragment.U32(16);
            }
            uint index = fragment.U32(12);
            if (count > MaxFragments || total > Message.MaxBytes || index >= count || fragment.U32(8) != count || fragment.U32(16) != total)
            {
                throw Malformed();
            }
            if (!pieces.TryAdd((int)index, (fragment.U32(20), stored.Length, fragment.Data.Length)))
            {
                return false;
            }
            stored.Append(fragment.Data);
            if (stored.Length > total)
            {
                throw Malformed();
            }
            if (pieces.Count < count)
            {
                return false;
            }
            Join(whole);
            Clear();
            return true;
        }

        public void Clear()
        {
            Number = -1;
            stored.Clear();
            pieces.Clear();
        }

        private static MalformedException Malformed() => new MalformedException("the server's fragments make no message of up to 16 MiB");

        private void Join(MessageQueue whole)
        {
            int end = 0;
            for (int index = 0; index < count; index++)
            {
                end = pieces[index].Offset == end ? end + pieces[index].Length : throw Malformed();
            }
            Span<byte> message = end == total ? whole.Add(end) : throw Malformed();
            foreach ((uint offset, int at, int length) in pieces.Values)
            {
                stored.Span.Slice(at, length).CopyTo(message.Slice((int)offset));
            }
        }
    }
}
