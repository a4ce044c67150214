using System;
using System.Collections.Generic;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>What a snapshot has done, kept until the timeline reaches it.</summary>
    internal sealed class Moment
    {
        private Note[] notes = new Note[8];
        private int noteCount;
        private Cell[] cells = new Cell[16];
        private int cellCount;
        private bool notable;

        private enum About
        {
            Field, Break, Jump, Owner, Parent,
        }

        public long Step { get; set; }
        public List<Row> Spawns { get; } = new();
        public List<Happening> Events { get; } = new();
        public List<Row> Removals { get; } = new();

        /// <summary>Whether it has more than changes of smooth fields.</summary>
        public bool Notable => notable || Spawns.Count + Events.Count + Removals.Count > 0;
        public bool Empty => noteCount == 0 && !Notable;

        /// <summary>Takes what the newest snapshot has changed in a row, and clears the row's marks.</summary>
        public void Take(Row row, bool broke)
        {
            if (broke)
            {
                Add(row, row.Meta.Jumps != row.Last.Jumps ? About.Jump : About.Break, 0);
            }
            if (row.Meta.Owner != row.Last.Owner)
            {
                Add(row, About.Owner, row.Last.Owner);
            }
            if (row.Meta.Parent != row.Last.Parent)
            {
                Add(row, About.Parent, row.Meta.Parent);
            }
            foreach (var field in row.Layout.Fields)
            {
                if (row.Changed[field.Index] && (row.Layout.TellsMoves || !field.Smooth))
                {
                    Keep(row, field);
                }
                row.Changed[field.Index] = false;
            }
        }

        /// <summary>Has all rows show this moment. It keeps the values that they had, for <see cref="Announce"/>.</summary>
        public void Show()
        {
            for (var index = 0; index < noteCount; index++)
            {
                ref var note = ref notes[index];
                var row = note.Row;
                if (note.About == About.Field)
                {
                    var field = row.Layout.Fields[note.Field];
                    Swap(row.Told.AsSpan(field.Offset, field.Width), cells.AsSpan((int)note.Value));
                }
                else if (note.About == About.Parent)
                {
                    (row.ToldParent, note.Value) = (note.Value, row.ToldParent);
                }
                else if (note.About != About.Owner)
                {
                    row.NotBefore = Step;
                }
            }
        }

        /// <summary>Announces the changes of the rows that the game has.</summary>
        public void Announce()
        {
            for (var index = 0; index < noteCount; index++)
            {
                ref var note = ref notes[index];
                var row = note.Row;
                var watcher = row.Appeared ? row.Layout.Watcher : null;
                switch (note.About)
                {
                    case About.Field:
                        watcher?.Changed(row, row.Layout.Fields[note.Field], cells, (int)note.Value);
                        break;
                    case About.Jump:
                        watcher?.Jumped(row);
                        break;
                    case About.Owner:
                        watcher?.OwnerChanged(row, note.Value);
                        break;
                    case About.Parent:
                        watcher?.ParentChanged(row, note.Value);
                        break;
                }
            }
        }

        public void Clear()
        {
            Array.Clear(notes, 0, noteCount);
            Array.Clear(cells, 0, cellCount);
            (noteCount, cellCount, notable) = (0, 0, false);
            Spawns.Clear();
            Events.Clear();
            Removals.Clear();
        }

        private static void Swap(Span<Cell> a, Span<Cell> b)
        {
            for (var index = 0; index < a.Length; index++)
            {
                (a[index].Bits, b[index].Bits) = (b[index].Bits, a[index].Bits);
                if (a[index].Object != b[index].Object)
                {
                    (a[index].Object, b[index].Object) = (b[index].Object, a[index].Object);
                }
            }
        }

        private void Keep(Row row, Field field)
        {
            if (cellCount + field.Width > cells.Length)
            {
                Array.Resize(ref cells, 2 * (cellCount + field.Width));
            }
            Array.Copy(row.State, field.Offset, cells, cellCount, field.Width);
            Add(row, About.Field, cellCount, field.Index);
            cellCount += field.Width;
        }

        private void Add(Row row, About about, long value, int field = 0)
        {
            if (noteCount == notes.Length)
            {
                Array.Resize(ref notes, 2 * noteCount);
            }
            notes[noteCount++] = new Note { Row = row, About = about, Value = value, Field = field };
            notable |= about != About.Field || !row.Layout.Fields[field].Smooth;
        }

        private struct Note
        {
            public Row Row;
            public About About;
            public int Field;

            /// <summary>An owner, a parent, or the first cell of a field's value.</summary>
            public long Value;
        }
    }
}
