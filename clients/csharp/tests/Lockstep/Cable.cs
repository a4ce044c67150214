using System;
using System.Collections.Generic;
using Deemster.Net.Enet;

namespace Deemster.Tests.Lockstep
{
    /// <summary>One connection: the library's ENet, on a socket of the simulated network.</summary>
    internal sealed class Cable : ITransport
    {
        private readonly int port;
        private readonly EnetClient client;
        private readonly Queue<byte[]> arrived = new();
        private readonly List<string> held = new();
        private bool lingering, closed;

        public Cable(int port)
        {
            this.port = port;
            client = new EnetClient(port, Transmit);
        }

        /// <summary>Whether all that comes is lost.</summary>
        public bool Deaf { get; set; }

        /// <summary>Whether all that is sent is held up on its way, until <see cref="Deliver"/>.</summary>
        public bool Blocked { get; set; }

        public bool IsOpen => client.IsConnected;
        public string? Failure => client.Messages.IsEmpty ? client.Failure : null;

        /// <summary>Fails, and the server hears nothing of that.</summary>
        public void Cut()
        {
            Deaf = Blocked = true;
            client.Fail("the test has cut it");
        }

        public void Deliver()
        {
            Blocked = false;
            held.ForEach(hex => Link.Say("send", port, hex));
            held.Clear();
        }

        /// <summary>Loses what has been held up.</summary>
        public void Discard()
        {
            Blocked = false;
            held.Clear();
        }

        public void Arrive(byte[] datagram)
        {
            if (!Deaf && !closed)
            {
                arrived.Enqueue(datagram);
            }
        }

        /// <summary>Goes on after a graceful close, until the server has the goodbye.</summary>
        public void Linger(double now)
        {
            if (lingering)
            {
                Update(now);
                Flush();
                Close(graceful: true);
            }
        }

        public void Update(double now)
        {
            client.Now = now;
            while (arrived.TryDequeue(out var datagram))
            {
                client.Receive(datagram);
            }
        }

        public bool TryReceive(out ReadOnlySpan<byte> message) => client.Messages.TryTake(out message);

        public void Send(ReadOnlySpan<byte> message, bool reliable) => client.Send(message, reliable);

        public void Flush() => client.Flush();

        public void Close(bool graceful)
        {
            lingering = graceful && !client.IsIdle && client.Failure == null;
            if (!lingering)
            {
                closed = true;
                client.Disconnect();
            }
        }

        private void Transmit(byte[] bytes, int length)
        {
            held.Add(BitConverter.ToString(bytes, 0, length).Replace("-", ""));
            if (!Blocked)
            {
                Deliver();
            }
        }
    }
}
