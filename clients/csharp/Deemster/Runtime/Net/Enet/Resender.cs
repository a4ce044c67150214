using System;
using System.Collections.Generic;

namespace Deemster.Net.Enet
{
    /// <summary>Sends reliable commands, a window of them at a time, and sends each again until it is acknowledged.</summary>
    internal sealed class Resender
    {
        public const int MaxWindow = 64 << 10;

        /// <summary>How many commands may be sent from the oldest that is not acknowledged. A receiver keeps at least 4,096.</summary>
        private const int MaxSpan = 1024;
        private const int MaxQueuedBytes = 2 * Message.MaxBytes;
        private const int BytesPerEntry = 64;
        private const int MaxSpare = 64;
        private const int MaxTries = 16;

        // These are in seconds.
        private const double ShortestWait = 0.04;
        private const double LongestBackOff = 1;

        private readonly Packer packer;
        private readonly Queue<Entry> unsent = new Queue<Entry>();
        private readonly List<Entry> inFlight = new List<Entry>();
        private readonly Stack<Entry> spare = new Stack<Entry>();
        private int queuedBytes;
        private int inFlightBytes;
        private long sent;
        private bool isMeasured;
        private double roundTrip = 0.25;
        private double deviation;

        public Resender(Packer packer)
        {
            this.packer = packer;
        }

        public int Window { get; set; } = MaxWindow;

        public bool IsIdle => unsent.Count == 0 && inFlight.Count == 0;

        public bool IsFull => queuedBytes > MaxQueuedBytes;

        /// <summary>Whether a command has been sent in vain too often. Unlike a time, a count stands still while the game does.</summary>
        public bool HasTimedOut { get; private set; }

        /// <summary>Queues a command for the caller to fill in.</summary>
        public Span<byte> Add(int size)
        {
            Entry entry = spare.Count > 0 ? spare.Pop() : new Entry();
            entry.Buffer.Clear();
            Span<byte> bytes = entry.Buffer.Reserve(size).Span;
            entry.Buffer.Length = size;
            entry.Tries = 0;
            unsent.Enqueue(entry);
            queuedBytes += size + BytesPerEntry;
            return bytes;
        }

        /// <summary>Forgets a command that has arrived, and gives whether it was in flight.</summary>
        public bool Acknowledge(byte channel, ushort number)
        {
            for (int i = 0; i < inFlight.Count; i++)
            {
                Entry entry = inFlight[i];
                var command = new Command(entry.Buffer.Array);
                if (command.Channel != channel || command.Number != number)
                {
                    continue;
                }
                inFlight.RemoveAt(i);
                inFlightBytes -= entry.Buffer.Length;
                queuedBytes -= entry.Buffer.Length + BytesPerEntry;
                if (spare.Count < MaxSpare)
                {
                    spare.Push(entry);
                }
                return true;
            }
            return false;
        }

        /// <summary>Takes a round trip in seconds, and smooths it as TCP does.</summary>
        public void Measure(double sample)
        {
            deviation = isMeasured ? deviation + (Math.Abs(sample - roundTrip) - deviation) / 4 : sample / 2;
            roundTrip = isMeasured ? roundTrip + (sample - roundTrip) / 8 : sample;
            isMeasured = true;
        }

        /// <summary>Packs the commands that are overdue, and the new ones that the window has room for.</summary>
        public void Pack(double now)
        {
            foreach (Entry entry in inFlight)
            {
                if (now >= entry.Due)
                {
                    Transmit(entry, now);
                }
            }
            while (unsent.Count > 0 && inFlightBytes + unsent.Peek().Buffer.Length <= Window)
            {
                if (inFlight.Count > 0 && sent - inFlight[0].Order >= MaxSpan)
                {
                    return;
                }
                Entry entry = unsent.Dequeue();
                entry.Order = sent++;
                inFlight.Add(entry);
                inFlightBytes += entry.Buffer.Length;
                Transmit(entry, now);
            }
        }

        private void Transmit(Entry entry, double now)
        {
            if (entry.Tries == MaxTries)
            {
                HasTimedOut = true;
                return;
            }
            double wait = roundTrip + Math.Max(4 * deviation, ShortestWait);
            entry.Due = now + Math.Max(wait, Math.Min(wait * (1 << entry.Tries), LongestBackOff));
            entry.Tries++;
            entry.Buffer.Span.CopyTo(packer.Add(entry.Buffer.Length));
        }

        private sealed class Entry
        {
            public ByteBuffer Buffer { get; } = new ByteBuffer();

            public long Order { get; set; }

            public int Tries { get; set; }

            public double Due { get; set; }
        }
    }
}
