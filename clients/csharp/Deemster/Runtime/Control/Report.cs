using System;
using System.Collections.Generic;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Control
{
    /// <summary>This player's value for one field of one entity, and what frames have said of it.</summary>
    internal sealed class Report
    {
        /// <summary>A field is blended once it has had new values in so many updates running, each so many steps after the last.</summary>
        private const int Streak = 4, MaxPause = 3;
        private const int MaxSent = 256;

        private readonly Cell[] previous, blend;
        private readonly double[] parts;

        /// <summary>The values that frames were the first to carry, from the newest answered one on.</summary>
        private readonly List<Sent> sent = new();
        private readonly Stack<Sent> spare = new();
        private long token, update;
        private double time, previousTime;
        private int streak;

        public Report(Row row, Field field)
        {
            Row = row;
            Field = field;
            (Value, previous, blend) = (new Cell[field.Width], new Cell[field.Width], new Cell[field.Width]);
            parts = new double[field.Smooth ? 2 * field.Width : 0];
        }

        public Row Row { get; }
        public Field Field { get; }
        public Cell[] Value { get; }

        /// <summary>The value stands: the server has not overruled it.</summary>
        public bool Stands { get; private set; }

        /// <summary>No frame has carried the newest value itself yet.</summary>
        public bool Unsent { get; private set; }

        /// <summary>The frame in which the entity jumped, until that is answered.</summary>
        public long Jump { get; set; }

        /// <summary>The first frame to carry the last value that was sent, or 0.</summary>
        public long Frame => sent.Count > 0 ? sent[^1].Frame : 0;

        /// <summary>Takes a value that the game has set after an update, which was at a time in steps.</summary>
        public void Set(Cell[] cells, long afterUpdate, double now)
        {
            if (afterUpdate != update || streak == 0)
            {
                streak = afterUpdate == update + 1 && now - time <= MaxPause ? streak + 1 : 1;
                Value.CopyTo(previous, 0);
                (update, previousTime, time) = (afterUpdate, time, now);
            }
            Array.Copy(cells, Field.Offset, Value, 0, Value.Length);
            token = Row.Meta.Token;
            Stands = Unsent = true;
        }

        /// <summary>Forgets all that has been written.</summary>
        public void Drop()
        {
            (Stands, Unsent, Jump, streak) = (false, false, 0, 0);
            Forget(sent.Count);
        }

        /// <summary>Chooses the value for a frame whose step ends at a time. With <c>exact</c> it is the newest.</summary>
        public void Choose(long frame, double end, bool exact)
        {
            var jumps = Jump == frame;
            if (!Stands || !(Unsent || jumps))
            {
                return;
            }
            streak = jumps ? 0 : streak;
            var share = (end - time) / (time - previousTime);
            Unsent = Field.Smooth && streak >= Streak && share < 1 && !exact;
            var next = spare.TryPop(out var found) ? found : new Sent();
            next.Frame = frame;
            next.Bytes.Clear();
            Values.Write(next.Bytes, Field, Unsent ? Blend(Math.Max(share, 0)) : Value, 0);
            if (!jumps && sent.Count > 0 && next.Bytes.Written.SequenceEqual(sent[^1].Bytes.Written))
            {
                spare.Push(next);
                return;
            }
            sent.Add(next);
            Forget(sent.Count - MaxSent);
        }

        /// <summary>Writes what a frame has to carry, and returns how many reports that is.</summary>
        public int Write(Writer into, long frame, long answered)
        {
            if (Frame <= answered)
            {
                return 0;
            }
            var before = Frame == frame && sent.Count > 1 ? sent[^2] : sent[^1];
            var repeats = Field.Smooth && before.Frame == frame - 1 && before.Frame > answered;
            if (repeats)
            {
                Write(into, before, 1, Jump < frame ? Jump : 0);
            }
            Write(into, sent[^1], 0, Jump);
            return repeats ? 2 : 1;
        }

        /// <summary>Whether the server has a value that none of the frames since the answered one has given it.</summary>
        public bool Overruled(long answered, Writer scratch)
        {
            Jump = Jump > answered ? Jump : 0;
            var judged = sent.Count - 1;
            while (judged >= 0 && sent[judged].Frame > answered)
            {
                judged--;
            }
            if (judged < 0)
            {
                return false;
            }
            Forget(judged);
            scratch.Clear();
            try
            {
                Values.Write(scratch, Field, Row.State, Field.Offset);
            }
            catch (ArgumentException)
            {
                // No report could have had that value.
                return true;
            }
            foreach (var one in sent)
            {
                if (one.Bytes.Written.SequenceEqual(scratch.Written))
                {
                    return false;
                }
            }
            return true;
        }

        private void Forget(int count)
        {
            for (; count > 0; count--)
            {
                spare.Push(sent[0]);
                sent.RemoveAt(0);
            }
        }

        private Cell[] Blend(double share)
        {
            var from = parts.AsSpan(0, Value.Length);
            var to = parts.AsSpan(Value.Length);
            for (var part = 0; part < Value.Length; part++)
            {
                (from[part], to[part]) = (previous[part].Float, Value[part].Float);
            }
            Blending.Blend(Field, from, to, share, to);
            for (var part = 0; part < Value.Length; part++)
            {
                blend[part].Float = to[part];
            }
            return blend;
        }

        private void Write(Writer into, Sent value, int age, long jump) =>
            Messages.Report(into, Row.Id, token, Field.Index, age, jump, value.Bytes.Written);

        private sealed class Sent
        {
            public long Frame { get; set; }
            public Writer Bytes { get; } = new();
        }
    }
}
