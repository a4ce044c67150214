using System;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Control
{
    /// <summary>Writes the messages that a client sends, and times the round trip by them.</summary>
    internal sealed class Frames
    {
        private const int Timed = 256;

        private readonly World world;
        private readonly Inputs inputs;
        private readonly Reports reports;
        private readonly Requests requests;
        private readonly Writer message = new(2048);
        private readonly double[] sentAt = new double[Timed];
        private long last, answered;

        public Frames(World world, Inputs inputs, Reports reports, Requests requests)
        {
            this.world = world;
            this.inputs = inputs;
            this.reports = reports;
            this.requests = requests;
        }

        /// <summary>The smoothed round trip in seconds, or null until a frame has been answered.</summary>
        public double? RoundTrip { get; private set; }

        /// <summary>Whether a client that leaves now has to send a last frame.</summary>
        public bool Unanswered() => reports.Await(last + 1) > 0 || inputs.Unanswered.Count > 0;

        /// <summary>The frame of a step that has ended at a time in steps. It lasts until the next message.</summary>
        public ReadOnlySpan<byte> Frame(long seen, double end, double seconds)
        {
            var step = world.Newest.Header.Step;
            sentAt[++last % Timed] = seconds;
            message.Clear();
            Messages.Frame(message, last, step, world.Earlier, step * 64 - seen);
            inputs.WriteNewest(message);
            reports.Write(message, last, end);
            requests.Write(message);
            inputs.WriteOlderPresses(message);
            return message.Written;
        }

        /// <summary>The REQUEST for a value. One that is pending gets its number, and is repeated in frames.</summary>
        public ReadOnlySpan<byte> Request(Declaration kind, ReadOnlySpan<byte> value, long to, long seen, Pending? pending)
        {
            message.Clear();
            message.Byte(Messages.RequestType);
            var (number, frame) = pending == null ? (0, 0) : (requests.Last + 1, reports.Await(last + 1));
            Messages.Request(message, number, kind.Kind, seen, inputs.Last, frame, to, value);
            if (pending != null)
            {
                (pending.Body, pending.ValueSize) = (message.Written.Slice(1).ToArray(), value.Length);
                requests.Add(pending);
            }
            return message.Written;
        }

        /// <summary>The REQUEST of a pending request, once more.</summary>
        public ReadOnlySpan<byte> Request(Pending pending)
        {
            message.Clear();
            message.Byte(Messages.RequestType);
            message.Raw(pending.Body);
            return message.Written;
        }

        public void Take(in Header header, double seconds)
        {
            if (header.Frame > answered && header.Frame <= last && last - header.Frame < Timed)
            {
                var trip = seconds - sentAt[header.Frame % Timed];
                RoundTrip = RoundTrip + (trip - RoundTrip) / 8 ?? trip;
                answered = header.Frame;
            }
        }
    }
}
