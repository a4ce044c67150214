using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading.Tasks;
using Deemster.Net;
using Deemster.Net.Enet;

namespace Deemster.Tests.Net
{
    /// <summary>Once connected, both sides of ENet are alike. So here two clients talk to each other.</summary>
    internal static class EnetTests
    {
        [Test]
        public static void MessagesCrossABadLinkPastTheWrapOfTheirNumbers()
        {
            const int count = 70_000;
            var random = new Random(1);
            var link = new List<(int Due, bool Forth, byte[] Bytes)>();
            int frame = 0;
            Action<byte[], int> Way(bool forth) => (bytes, length) =>
            {
                Check.True(length <= 1232, "a datagram fits every path");
                for (int copies = random.Next(10) switch { 0 => 0, 1 => 2, _ => 1 }; copies > 0; copies--)
                {
                    link.Add((frame + random.Next(1, 3), forth, bytes.AsSpan(0, length).ToArray()));
                }
            };
            EnetClient sender = Connected(Way(true));
            EnetClient receiver = Connected(Way(false));
            int sent = 0, reliable = 0, unreliable = -1, largeUnreliable = 0;
            for (; reliable < count; frame++)
            {
                Check.True(frame < 20_000 && sender.Failure == null && receiver.Failure == null, "it gets on");
                sender.Now = receiver.Now = 60 + frame / 50.0;
                for (int i = 0; i < 50 && sent < count; i++, sent++)
                {
                    sender.Send(Numbered(sent, 1), reliable: true);
                    sender.Send(Numbered(sent, 0), reliable: false);
                }
                var due = link.FindAll(datagram => datagram.Due <= frame);
                link.RemoveAll(datagram => datagram.Due <= frame);
                due.ForEach(datagram => (datagram.Forth ? receiver : sender).Receive(datagram.Bytes));
                sender.Flush();
                receiver.Flush();
                while (receiver.Messages.TryTake(out ReadOnlySpan<byte> message))
                {
                    int number = BitConverter.ToInt32(message.Slice(1));
                    Check.True(message.SequenceEqual(Numbered(number, message[0])), "a message is whole");
                    if (message[0] == 1)
                    {
                        Check.Equal(number, reliable++);
                        continue;
                    }
                    Check.True(number > unreliable, "unreliable messages keep their order");
                    unreliable = number;
                    largeUnreliable += message.Length > 1232 ? 1 : 0;
                }
            }
            Check.True(unreliable > 69_000 && largeUnreliable > 20, $"the last was {unreliable}, and {largeUnreliable} were large");
        }

        [Test]
        public static void PingsAndThenTimesOut()
        {
            var sent = new List<byte>();
            EnetClient client = Connected((bytes, _) => sent.Add(bytes[4]));
            while (client.Failure == null && client.Now < 30)
            {
                client.Now += 0.125;
                client.Flush();
            }
            Check.True(sent.Count > 5 && sent.All(type => type == 0x85), "it pings");
            Check.Near(client.Now, 15, 2);
        }

        [Test]
        public static void TheQueueOfUnsentMessagesIsBounded()
        {
            EnetClient client = Connected((_, _) => { });
            var message = new byte[1 << 20];
            for (int i = 0; i < 33; i++)
            {
                client.Send(message, reliable: true);
            }
            Check.True(client.Failure != null);
        }

        [Test]
        public static void TakesOnlyItsOwnDatagrams()
        {
            EnetClient client = Connected((_, _) => { });
            foreach (string header in new[] { "8001", "9000", "c000" })
            {
                client.Receive(Rig.FromHex(header + "0000" + "84ff0002" + "00000000"));
            }
            Check.Equal(client.Failure, null);
            client.Receive(Rig.FromHex("80000000" + "860000010001aa" + "84ff0002" + "00000000"));
            Check.True(client.Failure != null && client.Messages.Take().Span[0] == 0xaa, "a message before DISCONNECT is kept");

            var other = new EnetClient(8, (_, _) => { });
            other.Receive(Verify(7));
            Check.True(!other.IsConnected);
        }

        [Test]
        public static void FragmentsCostOnlyWhatHasCome()
        {
            // The fields are count, index, total and offset.
            var fragments = new[]
            {
                ("00004000 00000000 01000000 00000000", false), ("00004000 00000000 01000001 00000000", true),
                ("ffffffff 00000000 00000010 00000000", true), ("00000001 00000001 00000001 00000000", true),
                ("00000001 00000000 00000001 ffffffff", true), ("00000001 00000000 01000000 00000000", true),
            };
            foreach ((string fields, bool fails) in fragments)
            {
                foreach (string head in new[] { "88000001", "0c010000" })
                {
                    EnetClient client = Connected((_, _) => { });
                    byte[] datagram = Rig.FromHex("80000000" + head + "00010001" + fields.Replace(" ", "") + "aa");
                    Check.True(Check.Allocated(() => client.Receive(datagram)) < 100_000, fields);
                    Check.True(client.Failure != null == fails && client.Messages.IsEmpty, fields);
                }
            }
        }

        [Test]
        public static void HostileDatagramsNeverThrow()
        {
            var good = new List<byte[]> { Verify(7), Rig.FromHex("80000000" + "01ff000100010000" + "85ff0002" + "49010000000100010a") };
            EnetClient source = Connected((bytes, length) => good.Add(bytes.AsSpan(0, length).ToArray()), mtu: 576);
            foreach (int size in new[] { 3, 600, 10, 1200 })
            {
                source.Send(new byte[size], reliable: true);
                source.Send(new byte[size], reliable: false);
                source.Flush();
            }
            var random = new Random(1);
            int failed = 0;
            for (int i = 0; i < 500; i++)
            {
                var client = new EnetClient(7, (_, _) => { });
                foreach (byte[] datagram in good)
                {
                    byte[] head = Hostile.Mutate(random, datagram.AsSpan(0, Math.Min(datagram.Length, 48)).ToArray());
                    byte[] bytes = (byte[])datagram.Clone();
                    head.AsSpan(0, random.Next(3) == 0 ? Math.Min(head.Length, bytes.Length) : 0).CopyTo(bytes);
                    client.Receive(random.Next(10) == 0 ? head : bytes);
                    client.Flush();
                }
                failed += client.Failure != null ? 1 : 0;
            }
            Check.True(failed > 20, $"{failed} failed");
        }

        [Test]
        public static void ASteadyFrameOnASocketAllocatesNothing()
        {
            using Socket server = Listen();
            var transport = new EnetTransport(Address.Parse($"localhost:{((IPEndPoint)server.LocalEndPoint).Port}").Resolve());
            Check.Until(() => server.Available > 0, () => transport.Update(0), "CONNECT comes");
            var datagram = new byte[1232];
            EndPoint from = new IPEndPoint(IPAddress.Any, 0);
            server.ReceiveFrom(datagram, ref from);
            server.Connect(from);
            server.Send(Verify((int)new Command(datagram.AsSpan(4)).U32(40)));
            Check.Until(() => transport.IsOpen, () => transport.Update(0), "it opens");

            EnetClient peer = Connected((bytes, length) => server.Send(bytes, length, SocketFlags.None));
            var snapshot = new byte[3000];
            int frame = 0;
            void Frames()
            {
                for (int i = 0; i < 200; i++, frame++)
                {
                    peer.Send(snapshot, reliable: false);
                    peer.Flush();
                    do
                    {
                        transport.Update(frame / 30.0);
                        Check.True(transport.Failure == null);
                    }
                    while (!transport.TryReceive(out _));
                    transport.Send(snapshot.AsSpan(0, 40), reliable: frame % 50 == 0);
                    transport.Flush();
                    peer.Receive(datagram.AsSpan(0, server.Receive(datagram)));
                    peer.Messages.TryTake(out _);
                }
            }
            Frames();
            Check.Equal(Check.Allocated(Frames), 0);
            transport.Close(graceful: false);
        }

        [Test]
        public static void TheAddressesOfANameTakeTurns()
        {
            using Socket first = Listen();
            using Socket second = Listen();
            var transport = new EnetTransport(Task.FromResult(new[] { (IPEndPoint)first.LocalEndPoint, (IPEndPoint)second.LocalEndPoint }));
            double now = 0;
            foreach (Socket silent in new[] { first, second, first })
            {
                transport.Update(now);
                Check.Equal(silent.Receive(new byte[1232]), 52, "the size of a CONNECT");
                now += 2;
            }
            transport.Close(graceful: false);
        }

        private static Socket Listen()
        {
            Socket socket = Udp.Open(AddressFamily.InterNetwork);
            socket.ReceiveTimeout = 60_000;
            socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
            return socket;
        }

        /// <summary>Gives a message that is known by its number. One in 500 needs fragments.</summary>
        private static byte[] Numbered(int number, byte tag)
        {
            var message = new byte[number % 500 == 35 ? 1200 + number % 2999 : 5];
            for (int i = 5; i < message.Length; i++)
            {
                message[i] = (byte)((number + i) % 251);
            }
            message[0] = tag;
            BitConverter.TryWriteBytes(message.AsSpan(1), number);
            return message;
        }

        private static byte[] Verify(int id, int mtu = 1392) =>
            Rig.FromHex($"8000000083ff000100000000{mtu:x8}0001000000000002{new string('0', 40)}{id:x8}");

        private static EnetClient Connected(Action<byte[], int> transmit, int mtu = 1392)
        {
            bool isConnected = false;
            var client = new EnetClient(7, (bytes, length) => (isConnected ? transmit : null)?.Invoke(bytes, length));
            client.Flush();
            client.Receive(Verify(7, mtu));
            client.Flush();
            isConnected = client.IsConnected;
            Check.True(isConnected);
            return client;
        }
    }
}
