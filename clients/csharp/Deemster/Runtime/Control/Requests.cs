using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Control
{
    /// <summary>A request that has yet to settle.</summary>
    internal abstract class Pending
    {
        public long Number { get; set; }

        /// <summary>Its REQUEST without the type byte, and the size of its value.</summary>
        public byte[] Body { get; set; } = Array.Empty<byte>();
        public int ValueSize { get; set; }

        /// <summary>Why it has not been accepted, or null.</summary>
        public string? Code { get; set; }

        /// <summary>The step in which its outcome came, or 0.</summary>
        public long Came { get; set; }
        public bool Deferred { get; set; }

        /// <summary>Keeps a query's answer.</summary>
        public virtual void Answer(Happening answer) { }

        /// <summary>Tells the game of the outcome.</summary>
        public abstract void Settle();
    }

    /// <summary>Numbers requests, repeats them until they are judged, and finds their outcomes.</summary>
    internal sealed class Requests
    {
        public const int MaxPending = 4096;

        private const int MaxInFrame = 64, MaxBytesInFrame = 512;

        private readonly Queue<Pending> unjudged = new();

        /// <summary>Those whose outcomes have come, in that order.</summary>
        private readonly Queue<Pending> decided = new();

        /// <summary>Those whose outcomes have yet to come, by number.</summary>
        private readonly Dictionary<long, Pending> open = new();

        /// <summary>The number of the last request.</summary>
        public long Last { get; private set; }

        public bool IsFull => open.Count + decided.Count >= MaxPending;
        public IEnumerable<Pending> Unjudged => unjudged;

        /// <summary>Adds the request that has the number after the last.</summary>
        public void Add(Pending pending)
        {
            pending.Number = ++Last;
            unjudged.Enqueue(pending);
            open.Add(pending.Number, pending);
        }

        /// <summary>Takes the outcomes from a snapshot, and marks the events that are only the protocol's.</summary>
        public void Take(Snapshot snapshot)
        {
            var step = snapshot.Header.Step;
            foreach (var happening in snapshot.Events)
            {
                if (!happening.Skipped)
                {
                    Take(happening, step);
                }
            }
            while (unjudged.TryPeek(out var pending) && pending.Number <= snapshot.Header.Request)
            {
                unjudged.Dequeue();
                if (!pending.Deferred)
                {
                    Decide(pending, step);
                }
            }
        }

        /// <summary>Settles the requests whose outcomes came up to a step.</summary>
        public void Settle(long step)
        {
            while (decided.TryPeek(out var pending) && pending.Came <= step)
            {
                decided.Dequeue().Settle();
            }
        }

        /// <summary>Settles all requests at the session's end. Those without an outcome may have run or not.</summary>
        public void End()
        {
            foreach (var pending in open.Values.OrderBy(pending => pending.Number))
            {
                pending.Code = Reply.Closed;
                decided.Enqueue(pending);
            }
            open.Clear();
            unjudged.Clear();
            Settle(long.MaxValue);
        }

        /// <summary>Writes the oldest ones that are not judged, so that a loss delays them by only a step.</summary>
        public void Write(Writer frame)
        {
            int count = 0, bytes = 0;
            foreach (var pending in unjudged)
            {
                bytes += pending.ValueSize;
                if (count == MaxInFrame || bytes > MaxBytesInFrame)
                {
                    break;
                }
                count++;
            }
            frame.Unsigned(count);
            foreach (var pending in unjudged)
            {
                if (count-- == 0)
                {
                    break;
                }
                frame.Raw(pending.Body);
            }
        }

        /// <summary>A field of one of the events that every game has.</summary>
        public static Cell Member(Happening happening, string name, Kind kind) =>
            happening.Kind.Body.Find(name) is { } field && field.Kind == kind
                ? happening.Cells[field.Offset]
                : throw new MalformedException("one of the protocol's own events lacks a field");

        private void Take(Happening happening, long step)
        {
            open.TryGetValue(happening.Reply, out var pending);
            switch (happening.Kind.Name)
            {
                case "Deferred":
                    happening.Skipped = true;
                    if (pending != null)
                    {
                        Defer(pending, over: Member(happening, "over", Kind.Bool).Bits != 0, step);
                    }
                    break;
                case "Notice":
                    happening.Skipped = Member(happening, "request", Kind.String).Text == "";
                    if (pending != null)
                    {
                        pending.Code = Member(happening, "code", Kind.String).Text;
                    }
                    break;
                default:
                    pending?.Answer(happening);
                    break;
            }
        }

        private void Defer(Pending pending, bool over, long step)
        {
            pending.Deferred = true;
            if (over)
            {
                Decide(pending, step);
            }
        }

        private void Decide(Pending pending, long step)
        {
            pending.Came = step;
            open.Remove(pending.Number);
            decided.Enqueue(pending);
        }
    }
}
