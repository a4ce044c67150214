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

        private readonly ITransport inner;
        private readonly double oneWay;
        private readonly double loss;
        private readonly Random random;
        private readonly Queue<(double Due, byte[] Bytes, bool Reliable)> outgoing = new Queue<(double, byte[], bool)>();
        private readonly Queue<(double Due, byte[] Bytes)> incoming = new Queue<(double, byte[])>();
        private double now;
        private int heldBytes;
        private bool followsSnapshot;

        public SimulatedLink(ITransport inner, double roundTrip, double loss, Random random)
        {
            this.inner = inner;
            oneWay = roundTrip / 2;
            this.loss = loss;
            this.random = random;
        }

        public string? Failure => incoming.Count == 0 ? inner.Failure : null;

        public bool IsOpen => inner.IsOpen;

        public void Update(double now)
        {
            this.now = now;
            inner.Update(now);
            while (inner.TryReceive(out ReadOnlySpan<byte> message))
            {
                heldBytes += message.Length + BytesPerEntry;
                incoming.Enqueue((now + oneWay, message.ToArray()));
            }
        }

        public bool TryReceive(out ReadOnlySpan<byte> message)
        {
            while (incoming.Count > 0 && (incoming.Peek().Due <= now || heldBytes >= MaxHeldBytes))
            {
                message = incoming.Dequeue().Bytes;
                heldBytes -= message.Length + BytesPerEntry;

                // A transport does not say how a message came. The snapshots that the server sends only once are those next to a
                // WELCOME or to the end of the session, so only one between two others may be lost.
                bool mayBeLost = IsSnapshot(message) && followsSnapshot && (incoming.Count == 0 || IsSnapshot(incoming.Peek().Bytes));
                followsSnapshot = IsSnapshot(message);
                if (!mayBeLost || random.NextDouble() >= loss)
                {
                    return true;
                }
            }
            message = default;
            return false;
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

        private static bool IsSnapshot(ReadOnlySpan<byte> message) => !message.IsEmpty && message[0] == Message.Snapshot;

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
