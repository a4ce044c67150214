using System;
using System.Buffers.Binary;

namespace Deemster.Net.Enet
{
    /// <summary>Packs commands into datagrams. Each starts with a u16 of flags, session and slot, and a u16 of milliseconds.</summary>
    internal sealed class Packer
    {
        /// <summary>With the headers of IPv6 and UDP, this is the 1,280 bytes that every path carries.</summary>
        public const int MaxMtu = 1232;
        public const int HasTime = 0x8000;
        public const int NoSlot = 0x0fff;
        private const int HeadSize = 4;

        private readonly Action<byte[], int> transmit;
        private readonly byte[] datagram = new byte[MaxMtu];
        private int length = HeadSize;

        public Packer(Action<byte[], int> transmit)
        {
            this.transmit = transmit;
        }

        public int Mtu { get; set; } = MaxMtu;

        /// <summary>The server's session and slot for this connection, as they are in a header.</summary>
        public int Receiver { get; set; } = NoSlot;

        public ushort Milliseconds { get; set; }

        public int MaxCommandSize => Mtu - HeadSize;

        /// <summary>Gives the room for a command, after sending the datagram so far if that is too full.</summary>
        public Span<byte> Add(int size)
        {
            if (length + size > Mtu)
            {
                Flush();
            }
            length += size;
            return datagram.AsSpan(length - size, size);
        }

        public void Flush()
        {
            if (length == HeadSize)
            {
                return;
            }
            BinaryPrimitives.WriteUInt16BigEndian(datagram, (ushort)(HasTime | Receiver));
            BinaryPrimitives.WriteUInt16BigEndian(datagram.AsSpan(2), Milliseconds);
            transmit(datagram, length);
            length = HeadSize;
        }
    }
}
