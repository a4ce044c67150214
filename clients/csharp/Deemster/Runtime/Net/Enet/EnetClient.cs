using System;
using System.Buffers.Binary;
using Deemster.Wire;

namespace Deemster.Net.Enet
{
    /// <summary>
    /// The client's side of an ENet connection, without I/O: it is given datagrams and the time, and hands datagrams back. Reliable
    /// messages go on channel 0, and unreliable sequenced ones on channel 1.
    /// </summary>
    internal sealed class EnetClient
    {
        private const int NativeClient = 1;
        private const int Channels = 2;
        private const int MinMtu = 576;
        private const int MinWindow = 4096;
        private const int SessionBits = 0x3000;
        private const double PingSeconds = 0.5;

        private readonly int id;
        private readonly Packer packer;
        private readonly Resender resender;
        private readonly IncomingChannel[] incoming;
        private readonly ushort[] lastReliable = new ushort[Channels];
        private ushort lastControl;
        private ushort lastUnreliable;
        private int session;
        private double now;
        private double acknowledgedAt;

        /// <param name="id">A random number, by which the server's answer is known.</param>
        /// <param name="transmit">Sends so many bytes of an array as a datagram.</param>
        public EnetClient(int id, Action<byte[], int> transmit)
        {
            this.id = id;
            packer = new Packer(transmit);
            resender = new Resender(packer);
            incoming = new[] { new IncomingChannel(Messages), new IncomingChannel(Messages) };

            Command connect = StartControl(Command.Connect);
            connect.SetU16(6, 0xffff); // The server chooses both sessions.
            connect.SetU32(8, Packer.MaxMtu);
            connect.SetU32(12, Resender.MaxWindow);
            connect.SetU32(16, Channels);
            connect.SetU32(28, 5000); // ENet's usual throttle, which this client does not apply to itself.
            connect.SetU32(32, 2);
            connect.SetU32(36, 2);
            connect.SetU32(40, id);
            connect.SetU32(44, NativeClient);
        }

        /// <summary>The messages that have come, for the caller to take.</summary>
        public MessageQueue Messages { get; } = new MessageQueue();

        public bool IsConnected { get; private set; }

        public string? Failure { get; private set; }

        /// <summary>Whether the server has every reliable message.</summary>
        public bool IsIdle => resender.IsIdle;

        /// <summary>The time in seconds.</summary>
        public double Now
        {
            get => now;
            set
            {
                now = value;
                packer.Milliseconds = (ushort)(long)(value * 1000);
            }
        }

        public void Fail(string failure) => Failure ??= failure;

        /// <summary>As in ENet, a datagram for another connection is ignored, and so is the rest of one from a bad command on.</summary>
        public void Receive(Span<byte> datagram)
        {
            if (datagram.Length < 4)
            {
                return;
            }
            // This client's slot is 0, and it takes no compression, so all other bits are clear.
            int header = BinaryPrimitives.ReadUInt16BigEndian(datagram);
            if ((header & ~Packer.HasTime & ~SessionBits) != 0 || (IsConnected && (header & SessionBits) != session))
            {
                return;
            }
            bool hasTime = (header & Packer.HasTime) != 0;
            ushort time = BinaryPrimitives.ReadUInt16BigEndian(datagram.Slice(2));
            Span<byte> rest = datagram.Slice(hasTime ? 4 : 2);
            try
            {
                while (Failure == null && Command.TryTake(ref rest, out Command command))
                {
                    if (Handle(command) && command.WantsAck && hasTime)
                    {
                        Command ack = StartUnreliable(Command.Acknowledge, command.Channel, command.Number, 0);
                        ack.SetU16(4, command.Number);
                        ack.SetU16(6, time);
                    }
                }
            }
            catch (MalformedException error)
            {
                Fail(error.Message);
            }
        }

        public void Send(ReadOnlySpan<byte> message, bool reliable)
        {
            if (resender.IsFull)
            {
                Fail("the server is not taking what the client sends");
            }
            if (Failure != null)
            {
                return;
            }
            if (reliable)
            {
                SendReliable(0, message);
            }
            else if (lastUnreliable == ushort.MaxValue)
            {
                // Unreliable numbers never wrap. They start again after a reliable command on their channel.
                SendReliable(1, message);
                resender.Pack(now);
                lastUnreliable = 0;
            }
            else
            {
                SendUnreliable(message);
            }
        }

        /// <summary>Sends what is due, and a ping if the server has had nothing to acknowledge for a while.</summary>
        public void Flush()
        {
            if (IsConnected && resender.IsIdle && now - acknowledgedAt >= PingSeconds)
            {
                StartControl(Command.Ping);
            }
            if (Failure == null)
            {
                resender.Pack(now);
            }
            packer.Flush();
            if (resender.HasTimedOut)
            {
                Fail("the server does not answer");
            }
        }

        /// <summary>Tells the server, once, that the connection is over.</summary>
        public void Disconnect()
        {
            if (IsConnected)
            {
                StartUnreliable(Command.Disconnect | Command.UnsequencedFlag, Command.ControlChannel, 0, 0);
                packer.Flush();
            }
        }

        /// <summary>Gives whether the command may be acknowledged.</summary>
        private bool Handle(Command command)
        {
            if (command.Type == Command.Verify)
            {
                return Verify(command);
            }
            if (!IsConnected)
            {
                return false;
            }
            bool hasChannel = command.Channel < Channels;
            switch (command.Type)
            {
                case Command.Acknowledge when resender.Acknowledge(command.Channel, command.U16(4)):
                    acknowledgedAt = now;
                    resender.Measure(Math.Max((short)(packer.Milliseconds - command.U16(6)), (short)0) / 1000.0);
                    break;
                case Command.Disconnect:
                    Fail("the server has ended the connection");
                    break;
                case Command.Reliable or Command.Fragment:
                    return hasChannel && incoming[command.Channel].AddReliable(command);
                case Command.Unreliable or Command.UnreliableFragment when hasChannel:
                    incoming[command.Channel].AddUnreliable(command);
                    break;
            }
            return true;
        }

        private bool Verify(Command verify)
        {
            if (verify.U32(40) != (uint)id)
            {
                return false;
            }
            if (IsConnected)
            {
                return true;
            }
            if (verify.U32(16) < Channels)
            {
                throw new MalformedException("the server has too few channels");
            }
            session = (verify.Bytes[6] << 12) & SessionBits;
            packer.Receiver = ((verify.Bytes[7] << 12) & SessionBits) | (verify.U16(4) & Packer.NoSlot);
            packer.Mtu = (int)Math.Clamp(verify.U32(8), MinMtu, Packer.MaxMtu);
            resender.Window = (int)Math.Clamp(verify.U32(12), MinWindow, Resender.MaxWindow);
            resender.Acknowledge(Command.ControlChannel, 1);
            acknowledgedAt = now;
            IsConnected = true;
            return true;
        }

        private void SendReliable(byte channel, ReadOnlySpan<byte> message)
        {
            int size = packer.MaxCommandSize - Command.HeadSize(Command.Fragment);
            if (message.Length <= size)
            {
                Command whole = StartReliable(Command.Reliable, channel, ++lastReliable[channel], message.Length);
                whole.SetU16(4, message.Length);
                message.CopyTo(whole.Data);
                return;
            }
            int first = lastReliable[channel] + 1;
            for (int offset = 0; offset < message.Length; offset += size)
            {
                int length = Math.Min(size, message.Length - offset);
                Fill(StartReliable(Command.Fragment, channel, ++lastReliable[channel], length), first, message, offset, size);
            }
        }

        private void SendUnreliable(ReadOnlySpan<byte> message)
        {
            lastUnreliable++;
            int size = packer.MaxCommandSize - Command.HeadSize(Command.Fragment);
            if (message.Length <= size)
            {
                Command whole = StartUnreliable(Command.Unreliable, 1, lastReliable[1], message.Length);
                whole.SetU16(4, lastUnreliable);
                whole.SetU16(6, message.Length);
                message.CopyTo(whole.Data);
                return;
            }
            for (int offset = 0; offset < message.Length; offset += size)
            {
                int length = Math.Min(size, message.Length - offset);
                Fill(StartUnreliable(Command.UnreliableFragment, 1, lastReliable[1], length), lastUnreliable, message, offset, size);
            }
        }

        private static void Fill(Command fragment, int number, ReadOnlySpan<byte> message, int offset, int size)
        {
            fragment.SetU16(4, number);
            fragment.SetU16(6, fragment.Data.Length);
            fragment.SetU32(8, (message.Length + size - 1) / size);
            fragment.SetU32(12, offset / size);
            fragment.SetU32(16, message.Length);
            fragment.SetU32(20, offset);
            message.Slice(offset, fragment.Data.Length).CopyTo(fragment.Data);
        }

        private Command StartControl(int type) => StartReliable(type, Command.ControlChannel, ++lastControl, 0);

        private Command StartReliable(int type, byte channel, ushort number, int dataLength) =>
            Command.Start(resender.Add(Command.HeadSize(type) + dataLength), type | Command.WantsAckFlag, channel, number);

        private Command StartUnreliable(int type, byte channel, ushort number, int dataLength) =>
            Command.Start(packer.Add(Command.HeadSize(type) + dataLength), type, channel, number);
    }
}
