using System;
using System.Buffers.Binary;

namespace Deemster.Net.Enet
{
    /// <summary>
    /// A command of ENet 1.3, as it lies in a datagram. Numbers are big-endian.
    /// <code>
    /// every command   0 u8 type and flags, 1 u8 channel, 2 u16 the channel's reliable number
    /// Acknowledge     4 u16 number, 6 u16 time
    /// Connect, Verify 4 u16 slot, 6 u8 session in, 7 u8 session out, 8 u32 MTU, 12 u32 window, 16 u32 channels,
    ///                 20 two u32 bandwidths, 28 three u32 for the throttle, 40 u32 id; and for Connect 44 u32 data
    /// Reliable        4 u16 length, data
    /// Unreliable      4 u16 unreliable number, 6 u16 length, data
    /// a fragment      4 u16 its message's number, 6 u16 length, 8 u32 count, 12 u32 index, 16 u32 total, 20 u32 offset, data
    /// </code>
    /// </summary>
    internal readonly ref struct Command
    {
        public const byte Acknowledge = 1;
        public const byte Connect = 2;
        public const byte Verify = 3;
        public const byte Disconnect = 4;
        public const byte Ping = 5;
        public const byte Reliable = 6;
        public const byte Unreliable = 7;
        public const byte Fragment = 8;
        public const byte Unsequenced = 9;
        public const byte UnreliableFragment = 12;

        public const byte WantsAckFlag = 0x80;
        public const byte UnsequencedFlag = 0x40;
        public const byte ControlChannel = 255;

        /// <summary>The size of each type without its data, or 0 if there is no such type.</summary>
        private static readonly byte[] headSizes = { 0, 8, 48, 44, 8, 4, 6, 8, 24, 8, 12, 16, 24, 0, 0, 0 };

        public Command(Span<byte> bytes)
        {
            Bytes = bytes;
        }

        public Span<byte> Bytes { get; }

        public int Type => Bytes[0] & 0x0f;

        public bool WantsAck => (Bytes[0] & WantsAckFlag) != 0;

        public byte Channel => Bytes[1];

        public ushort Number => U16(2);

        public Span<byte> Data => Bytes.Slice(HeadSize(Type));

        public static int HeadSize(int type) => headSizes[type & 0x0f];

        /// <summary>Takes the first command off these bytes, unless it is of no known type or is cut short.</summary>
        public static bool TryTake(ref Span<byte> bytes, out Command command)
        {
            command = new Command(bytes);
            int size = bytes.IsEmpty ? 0 : HeadSize(command.Type);
            if (size == 0 || size > bytes.Length)
            {
                return false;
            }
            size += command.Type switch
            {
                Reliable => command.U16(4),
                Unreliable or Fragment or Unsequenced or UnreliableFragment => command.U16(6),
                _ => 0,
            };
            if (size > bytes.Length)
            {
                return false;
            }
            command = new Command(bytes.Slice(0, size));
            bytes = bytes.Slice(size);
            return true;
        }

        /// <summary>Starts a command that fills these bytes. Its other fields are zero.</summary>
        public static Command Start(Span<byte> bytes, int typeAndFlags, byte channel, ushort number)
        {
            var command = new Command(bytes);
            bytes.Slice(0, HeadSize(typeAndFlags)).Clear();
            bytes[0] = (byte)typeAndFlags;
            bytes[1] = channel;
            command.SetU16(2, number);
            return command;
        }

        public ushort U16(int at) => BinaryPrimitives.ReadUInt16BigEndian(Bytes.Slice(at));

        public uint U32(int at) => BinaryPrimitives.ReadUInt32BigEndian(Bytes.Slice(at));

        public void SetU16(int at, int value) => BinaryPrimitives.WriteUInt16BigEndian(Bytes.Slice(at), (ushort)value);

        public void SetU32(int at, int value) => BinaryPrimitives.WriteInt32BigEndian(Bytes.Slice(at), value);
    }
}
