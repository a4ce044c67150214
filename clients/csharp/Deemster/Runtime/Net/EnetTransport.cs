using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;
using Deemster.Net.Enet;

namespace Deemster.Net
{
    /// <summary>ENet on a UDP socket that never blocks. If a name has several IP addresses, they take turns until one answers.</summary>
    internal sealed class EnetTransport : ITransport
    {
        private const int MaxDatagramBytes = 4096;
        private const int MaxDatagramsPerUpdate = 2048;
        private const int SocketBufferBytes = 1 << 20;
        private const double SecondsPerAddress = 1.5;
        private const double LingerSeconds = 2;
        private const int LingerPollMilliseconds = 5;

        private readonly Task<IPEndPoint[]> lookup;
        private readonly byte[] datagram = new byte[MaxDatagramBytes];
        private Queue<IPEndPoint>? candidates;
        private Socket? socket;
        private EnetClient? client;
        private double dialledAt;
        private SocketError noted;
        private string? failure;

        public EnetTransport(Task<IPEndPoint[]> lookup)
        {
            this.lookup = lookup;
        }

        public bool IsOpen => client != null && client.IsConnected;

        public string? Failure => IsOpen && client!.Messages.IsEmpty ? client.Failure : failure;

        public void Update(double now)
        {
            Receive(now);
            if (!IsOpen && failure == null && lookup.IsCompleted)
            {
                Connect(now);
            }
        }

        public bool TryReceive(out ReadOnlySpan<byte> message)
        {
            message = default;
            return client != null && client.Messages.TryTake(out message);
        }

        public void Send(ReadOnlySpan<byte> message, bool reliable) => client?.Send(message, reliable);

        public void Flush() => client?.Flush();

        public void Close(bool graceful)
        {
            if (graceful && IsOpen && !client!.IsIdle)
            {
                // It is no background thread, so a program that ends right now still says goodbye.
                new Thread(Linger) { Name = "Deemster goodbye" }.Start();
                return;
            }
            HangUp();
        }

        /// <summary>Starts on the first IP address, or goes on to the next. One that has failed gets no other turn.</summary>
        private void Connect(double now)
        {
            if (!lookup.IsCompletedSuccessfully)
            {
                failure = lookup.Exception?.GetBaseException().Message ?? "the name cannot be looked up";
                return;
            }
            candidates ??= new Queue<IPEndPoint>(lookup.Result);
            if (client != null)
            {
                if (client.Failure == null && (candidates.Count == 1 || now - dialledAt < SecondsPerAddress))
                {
                    return;
                }
                IPEndPoint tried = candidates.Dequeue();
                if (client.Failure == null)
                {
                    candidates.Enqueue(tried);
                }
                if (candidates.Count == 0)
                {
                    failure = client.Failure;
                    return;
                }
                HangUp();
            }
            Dial(candidates.Peek(), now);
        }

        private void Dial(IPEndPoint target, double now)
        {
            dialledAt = now;
            client = new EnetClient(BitConverter.ToInt32(Digest.RandomBytes(sizeof(int)), 0), Transmit) { Now = now };
            try
            {
                socket = Udp.Open(target.AddressFamily);
                socket.ReceiveBufferSize = SocketBufferBytes;
                socket.Connect(target);
                socket.Blocking = false;
                client.Flush();
            }
            catch (SocketException error)
            {
                client.Fail(error.Message);
            }
        }

        private void Receive(double now)
        {
            if (client == null)
            {
                return;
            }
            client.Now = now;
            for (int i = 0; i < MaxDatagramsPerUpdate && client.Failure == null; i++)
            {
                int length = socket!.Receive(datagram, 0, datagram.Length, SocketFlags.None, out SocketError error);
                if (error == SocketError.Success)
                {
                    client.Receive(datagram.AsSpan(0, length));
                }
                else if (error == SocketError.WouldBlock)
                {
                    break;
                }
                else
                {
                    Note(error);
                }
            }
            if (noted != SocketError.Success)
            {
                client.Fail(new SocketException((int)noted).Message);
            }
        }

        private void Transmit(byte[] bytes, int length)
        {
            socket!.Send(bytes, 0, length, SocketFlags.None, out SocketError error);
            Note(error);
        }

        /// <summary>
        /// Keeps an error until all datagrams have been read. The system reports a closed port ahead of those, and one of them may be
        /// the CLOSE that says why.
        /// </summary>
        private void Note(SocketError error)
        {
            bool isOnlyLoss = error is SocketError.WouldBlock or SocketError.NoBufferSpaceAvailable or SocketError.MessageSize;
            if (error != SocketError.Success && !isOnlyLoss)
            {
                noted = error;
            }
        }

        private void Linger()
        {
            double start = client!.Now;
            var clock = Stopwatch.StartNew();
            while (!client.IsIdle && client.Failure == null && clock.Elapsed.TotalSeconds < LingerSeconds)
            {
                client.Flush();
                Thread.Sleep(LingerPollMilliseconds);
                Receive(start + clock.Elapsed.TotalSeconds);
                while (client.Messages.TryTake(out _))
                {
                    // Nobody listens any more.
                }
            }
            HangUp();
        }

        private void HangUp()
        {
            client?.Disconnect();
            socket?.Dispose();
            socket = null;
            noted = SocketError.Success;
        }
    }
}
