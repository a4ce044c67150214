using System;

namespace Deemster.Wire
{
    /// <summary>The layout of the parts of a FRAME and a REQUEST.</summary>
    internal static class Messages
    {
        public const byte FrameType = 2, RequestType = 3;

        public static void Frame(Writer into, long number, long step, uint earlier, long behind)
        {
            into.Byte(FrameType);
            into.Unsigned(number);
            into.Unsigned(step);
            into.UInt32(earlier);
            into.Unsigned(behind);
        }

        public static void Inputs(Writer into, int count, long first)
        {
            into.Unsigned(count);
            if (count > 0)
            {
                into.Unsigned(first);
            }
        }

        public static void Input(Writer into, long kind, long seen, ReadOnlySpan<byte> value)
        {
            into.Unsigned(kind);
            into.Unsigned(seen);
            into.Bytes(value);
        }

        public static void Report(Writer into, long entity, long token, long field, long age, long jump, ReadOnlySpan<byte> value)
        {
            into.Unsigned(entity);
            into.Unsigned(token);
            into.Unsigned(field);
            into.Unsigned(age);
            into.Unsigned(jump);
            into.Bytes(value);
        }

        public static void Request(Writer into, long number, long kind, long seen, long input, long frame, long to, ReadOnlySpan<byte> value)
        {
            into.Unsigned(number);
            into.Unsigned(kind);
            into.Unsigned(seen);
            into.Unsigned(input);
            into.Unsigned(frame);
            into.Unsigned(to);
            into.Bytes(value);
        }
    }
}
