using System;
using Deemster.Wire;

namespace Deemster.Net
{
    /// <summary>Joins the PARTs of a large snapshot. Memory grows with what has come, and not with what is announced.</summary>
    internal sealed class Parts
    {
        private const int MaxBytes = 256 << 20;

        private readonly ByteBuffer joined = new ByteBuffer();
        private long missing;

        /// <summary>Takes a PART's body. The last gives the snapshot without its type, which lasts until the next call.</summary>
        public bool Add(ReadOnlySpan<byte> body, out ReadOnlySpan<byte> snapshot)
        {
            long after = TakeNumber(ref body);
            long size = body.Length + after;
            bool fits = missing == 0 ? size <= MaxBytes : size == missing;
            if (body.IsEmpty || !fits || (missing == 0 && body[0] != Message.Snapshot))
            {
                throw new MalformedException("the parts of a large snapshot do not fit together");
            }
            joined.Append(body);
            missing = after;
            if (missing > 0)
            {
                snapshot = default;
                return false;
            }
            snapshot = joined.Span.Slice(1);
            joined.Clear();
            return true;
        }

        private static long TakeNumber(ref ReadOnlySpan<byte> body)
        {
            long number = 0;
            for (int i = 0; i < Math.Min(body.Length, 8); i++)
            {
                number |= (long)(body[i] & 0x7f) << (7 * i);
                if (body[i] < 0x80)
                {
                    body = body.Slice(i + 1);
                    return number;
                }
            }
            throw new MalformedException("a part of a large snapshot has no size");
        }
    }
}
