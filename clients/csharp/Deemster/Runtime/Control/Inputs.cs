using System;
using System.Collections.Generic;
using Deemster.Wire;

namespace Deemster.Control
{
    /// <summary>One step's input, as it is sent and as the server will decode it.</summary>
    internal sealed class Input
    {
        public Declaration Kind { get; private set; } = null!;
        public Cell[] Cells { get; private set; } = Array.Empty<Cell>();
        public Writer Bytes { get; } = new();
        public long Number { get; set; }
        public long Seen { get; set; }
        public bool Press { get; set; }

        /// <summary>It has had its first run, which alone makes guesses.</summary>
        public bool Guessed { get; set; }

        public void Set(Declaration kind, ReadOnlySpan<byte> bytes)
        {
            Kind = kind;
            Bytes.Clear();
            Bytes.Raw(bytes);
            if (Cells.Length < kind.Body.Width)
            {
                Cells = new Cell[kind.Body.Width];
            }
            var from = new Reader(bytes);
            Values.Read(ref from, kind.Body, Cells, 0);
        }

        /// <summary>Copies another without decoding it again, which would allocate its strings.</summary>
        public void Set(Input other)
        {
            Kind = other.Kind;
            Bytes.Clear();
            Bytes.Raw(other.Bytes.Written);
            if (Cells.Length < other.Cells.Length)
            {
                Cells = new Cell[other.Cells.Length];
            }
            other.Cells.CopyTo(Cells, 0);
        }
    }

    /// <summary>The input that the game holds, the presses that wait, and the numbered inputs that the server has yet to answer.</summary>
    internal sealed class Inputs
    {
        private const int MaxPresses = 4, MaxInFrame = 12, MaxOlderPresses = 8, MaxUnansweredSeconds = 5;

        private readonly Schema schema;
        private readonly Input held = new();
        private readonly List<Input> presses = new();
        private readonly Stack<Input> spare = new();
        private readonly Writer encoded = new();
        private bool holding;

        /// <summary>The last value that the game gave, with its presses, and a copy to clear them in.</summary>
        private Cell[] given = Array.Empty<Cell>(), copy = Array.Empty<Cell>();
        private Declaration? givenKind;

        public Inputs(Schema schema) => this.schema = schema;

        public List<Input> Unanswered { get; } = new();

        /// <summary>The inputs before those, for as long as a predicted row does not include them.</summary>
        public List<Input> Answered { get; } = new();

        /// <summary>The number of the last input.</summary>
        public long Last { get; private set; }

        /// <summary>How many presses wait before the input that has changed, or -1 if none has since this was last set.</summary>
        public int ChangedBehind { get; set; } = -1;

        /// <summary>The input that will be numbered after so many others, if the game changes nothing.</summary>
        public Input? Upcoming(int index) => index < presses.Count ? presses[index] : holding ? held : null;

        /// <summary>Holds a value, and queues a copy for the presses that have gone down, if <c>seen</c> is not null.</summary>
        public void Give(Declaration kind, Cell[] value, long? seen)
        {
            var fields = kind.Body.Fields;
            if (givenKind != kind)
            {
                (givenKind, given, copy) = (kind, new Cell[kind.Body.Width], new Cell[kind.Body.Width]);
            }
            Array.Copy(value, copy, copy.Length);
            var pressed = false;
            foreach (var field in fields)
            {
                if (field.Press)
                {
                    copy[field.Offset].Bits &= ~given[field.Offset].Bits;
                    pressed |= copy[field.Offset].Bits != 0;
                }
            }
            if (pressed && seen != null)
            {
                Press(kind, copy, seen.Value);
            }
            foreach (var field in fields)
            {
                if (field.Press)
                {
                    copy[field.Offset].Bits = 0;
                }
            }
            Hold(kind, copy, pressed);
            Array.Copy(value, given, given.Length);
        }

        /// <summary>Queues a value that runs once, before the held one.</summary>
        public void Press(Declaration kind, Cell[] value, long seen)
        {
            schema.Encode(encoded, kind.Body, value);
            if (presses.Count == MaxPresses)
            {
                return;
            }
            var input = Rent(press: true, seen);
            input.Set(kind, encoded.Written);
            ChangedBehind = presses.Count;
            presses.Add(input);
        }

        /// <summary>Holds a value that has no press. <c>pressed</c> says that the press just queued has its other changes.</summary>
        public void Hold(Declaration kind, Cell[] value, bool pressed)
        {
            schema.Encode(encoded, kind.Body, value);
            if (holding && held.Kind == kind && held.Bytes.Written.SequenceEqual(encoded.Written))
            {
                return;
            }
            held.Set(kind, encoded.Written);
            holding = true;
            if (!pressed || ChangedBehind < 0)
            {
                ChangedBehind = presses.Count;
            }
        }

        public void Release()
        {
            if (holding)
            {
                (holding, givenKind, ChangedBehind) = (false, null, presses.Count);
            }
        }

        /// <summary>Numbers the next input, if there is one.</summary>
        public Input? Number(long seen)
        {
            var input = Upcoming(0);
            if (input == null)
            {
                return null;
            }
            if (input == held)
            {
                input = Rent(press: false, seen);
                input.Set(held);
            }
            else
            {
                presses.RemoveAt(0);
            }
            input.Number = ++Last;
            Unanswered.Add(input);
            var tooOld = Last - MaxUnansweredSeconds * schema.TickRate;
            Answer(tooOld);
            Forget(tooOld);
            return input;
        }

        public void Answer(long number)
        {
            var count = 0;
            while (count < Unanswered.Count && Unanswered[count].Number <= number)
            {
                Answered.Add(Unanswered[count++]);
            }
            Unanswered.RemoveRange(0, count);
        }

        /// <summary>Drops the answered inputs up to a number.</summary>
        public void Forget(long number)
        {
            var count = 0;
            while (count < Answered.Count && Answered[count].Number <= number)
            {
                spare.Push(Answered[count++]);
            }
            Answered.RemoveRange(0, count);
        }

        /// <summary>Writes a frame's newest inputs.</summary>
        public void WriteNewest(Writer frame)
        {
            var first = Math.Max(Unanswered.Count - MaxInFrame, 0);
            Messages.Inputs(frame, Unanswered.Count - first, Last - (Unanswered.Count - first) + 1);
            for (var index = first; index < Unanswered.Count; index++)
            {
                Write(frame, Unanswered[index]);
            }
        }

        /// <summary>Writes the presses that are too old to be among those.</summary>
        public void WriteOlderPresses(Writer frame)
        {
            var written = 0;
            for (var index = 0; index < Unanswered.Count - MaxInFrame && written < MaxOlderPresses; index++)
            {
                if (Unanswered[index].Press)
                {
                    frame.Unsigned(Unanswered[index].Number);
                    Write(frame, Unanswered[index]);
                    written++;
                }
            }
        }

        private static void Write(Writer frame, Input input) => Messages.Input(frame, input.Kind.Kind, input.Seen, input.Bytes.Written);

        private Input Rent(bool press, long seen)
        {
            var input = spare.TryPop(out var found) ? found : new Input();
            (input.Press, input.Seen, input.Guessed) = (press, seen, false);
            return input;
        }
    }
}
