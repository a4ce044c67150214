using System;
using System.Collections.Generic;

namespace Deemster.Net
{
    /// <summary>Makes a transport worse, for trying a game: it delays messages each way, and loses some frames and snapshots.</summary>
    internal sealed class SimulatedLink : ITransport
    {
        /// <summary>Past this, messages are let through early.</summary>
        private const int MaxHeldBytes = 4 * Message.MaxBytes;
        private const int BytesPerEntry = 64;
        private const double ResendSeconds = 0.25;

        private readonly ITransport inner;
        private readonly double oneWay;
        private readonly double loss;
        private readonly Random random;
        private readonly Queue<(double Due, byte[] Bytes, bool Reliable)> outgoing = new Queue<(double, byte[], bool)>();
        private readonly Queue<(double Due, byte[] Bytes)> incoming = new Queue<(double, byte[])>();
        private double now;
        private int heldBytes;
        private byte[]? lost;
        private double lostAt;

        public SimulatedLink(ITransport inner, double roundTrip, double loss, Random random)
        {
            this.inner = inner;
            oneWay = roundTrip / 2;
            this.loss = loss;
            this.random = random;
        }

        public string? Failure => incoming.Count == 0 && lost == null ? inner.Failure : null;

        public bool IsOpen => inner.IsOpen;

        /// <summary>
        /// A transport does not say how a message came, and the server waits for a snapshot that it has sent reliably. So one is lost
        /// only if another follows it. Otherwise it comes late, as if it had been sent again.
        /// </summary>
        public void Update(double now)
        {
            this.now = now;
            inner.Update(now);
            while (inner.TryReceive(out ReadOnlySpan<byte> message))
            {
                bool isSnapshot = !message.IsEmpty && message[0] == Message.Snapshot;
                if (lost != null && !isSnapshot)
                {
                    Delay(lost);
                }
                lost = isSnapshot && random.NextDouble() < loss ? message.ToArray() : null;
                lostAt = now;
                if (lost == null)
                {
                    Delay(message.ToArray());
                }
            }
            if (lost != null && now - lostAt >= ResendSeconds)
            {
                Delay(lost);
                lost = null;
            }
        }

        public bool TryReceive(out ReadOnlySpan<byte> message)
        {
            message = default;
            if (incoming.Count == 0 || (incoming.Peek().Due > now && heldBytes < MaxHeldBytes))
            {
                return false;
            }
            message = incoming.Dequeue().Bytes;
            heldBytes -= message.Length + BytesPerEntry;
            return true;
        }

        public void Send(ReadOnlySpan<byte> message, bool reliable)
        {
            if (reliable || random.NextDouble() >= loss)
            {
                outgoing.Enqueue((now + oneWay, message.ToArray(), reliable));
            }
        }

        public void Flush()
        {
            SendUntil(now);
            inner.Flush();
        }

        public void Close(bool graceful)
        {
            if (graceful)
            {
                SendUntil(double.PositiveInfinity);
            }
            inner.Close(graceful);
        }

        private void Delay(byte[] message)
        {
            heldBytes += message.Length + BytesPerEntry;
            incoming.Enqueue((now + oneWay, message));
        }

        private void SendUntil(double time)
        {
            while (outgoing.Count > 0 && outgoing.Peek().Due <= time)
            {
                (_, byte[] bytes, bool reliable) = outgoing.Dequeue();
                inner.Send(bytes, reliable);
            }
        }
    }
}
