using System;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>Reads the records of one snapshot into their rows.</summary>
    internal ref struct Records
    {
        public Reader Bytes;
        public BitReader Bits;

        /// <summary>
        /// Patches may cancel each other, but a few bytes must not start a search of a long list for that. A patched value that takes
        /// more than this to compare counts as changed.
        /// </summary>
        private const long PatchedBudget = 1024;

        private readonly World world;
        private readonly Header header;

        public Records(World world, in Header header, BitReader bits, Reader bytes)
        {
            this.world = world;
            this.header = header;
            Bits = bits;
            Bytes = bytes;
        }

        private enum Shape
        {
            PairedMotion, Motion, Change, Whole,
        }

        private enum Form
        {
            Sample, Unchanged, Recoded, Relative, Absolute,
        }

        /// <summary>Reads the record of the row in a slot, and returns that row or the new one that it brings.</summary>
        public Row Read(Row? row)
        {
            var shape = (Shape)Bits.Zeros((int)Shape.Whole);
            if (shape == Shape.Whole)
            {
                return ReadWhole(row);
            }
            if (row == null)
            {
                throw new MalformedException("a record changes an empty slot");
            }
            if (shape == Shape.Change)
            {
                ReadChange(row);
                return row;
            }
            var basis = BeginRecord(row);
            foreach (var field in row.Layout.Stepped)
            {
                if (row.IsStepped(field))
                {
                    ReadForm(row, field, basis, shape == Shape.PairedMotion);
                }
            }
            return row;
        }

        /// <summary>Reads a whole record from the byte stream, into a new row if none is given.</summary>
        public Row ReadWhole(Row? row)
        {
            var id = Bytes.Counter();
            var layout = world.Layout(Bytes.Counter());
            var view = Bytes.Byte();
            if (id == 0 || view > Row.OwnerView || (row != null && (row.Id != id || row.Layout != layout)))
            {
                throw new MalformedException("a whole record does not fit its slot");
            }
            row ??= world.NewRow(id, layout);
            row.Meta.View = view;
            ReadMeta(ref row.Meta);
            BeginRecord(row);
            foreach (var field in layout.Fields)
            {
                if (row.IsStepped(field))
                {
                    Courses.Read(ref Bytes, field, header.Step, default, Course(row, field, row.History.Count - 1));
                    continue;
                }
                Array.Clear(layout.Cells, field.Offset, field.Width);
                if (field.View <= view)
                {
                    Values.Read(ref Bytes, field, layout.Cells, field.Offset, exact: true);
                }
                Take(row, field);
            }
            return row;
        }

        private static Span<double> Course(Row row, Field field, int record) =>
            new(row.History.Data, row.History.At(record) + row.Layout.CourseAt[field.Index], Courses.Width(field));

        /// <summary>Gives the row the field's value in the layout's cells.</summary>
        private static void Take(Row row, Field field, bool patched = false)
        {
            var cells = row.Layout.Cells;
            if (!Values.Equal(field, cells, field.Offset, row.State, field.Offset, patched ? PatchedBudget : long.MaxValue))
            {
                Array.Copy(cells, field.Offset, row.State, field.Offset, field.Width);
                row.Changed[field.Index] = true;
            }
        }

        private void ReadChange(Row row)
        {
            var paired = Bits.Bit();
            var hasMeta = Bits.Bit();
            var layout = row.Layout;
            Span<bool> present = stackalloc bool[layout.Fields.Length];
            foreach (var field in layout.Fields)
            {
                present[field.Index] = field.View <= row.Meta.View && !row.IsStepped(field) && Bits.Bit();
            }
            if (hasMeta)
            {
                ReadMeta(ref row.Meta);
            }
            var basis = BeginRecord(row);
            foreach (var field in layout.Fields)
            {
                if (row.IsStepped(field))
                {
                    ReadForm(row, field, basis, paired);
                }
                else if (present[field.Index])
                {
                    ReadValue(row, field);
                }
            }
        }

        private void ReadValue(Row row, Field field)
        {
            var cells = row.Layout.Cells;
            var patched = false;
            if (field.HoldsItems)
            {
                Array.Copy(row.State, field.Offset, cells, field.Offset, field.Width);
                patched = Patches.Read(ref Bytes, field, cells, field.Offset, header.Step - row.Recorded);
            }
            else
            {
                Values.Read(ref Bytes, field, cells, field.Offset, exact: true);
            }
            Take(row, field, patched);
        }

        private void ReadMeta(ref Meta meta)
        {
            meta.Owner = Bytes.Counter();
            meta.Holder = Bytes.Counter();
            meta.Token = (long)Bytes.Unsigned();
            meta.Parent = Bytes.Counter();
            meta.Jumps = (long)Bytes.Unsigned();
        }

        /// <summary>Adds a record with the present courses to the row's history, and returns the one at the baseline, or -1.</summary>
        private readonly int BeginRecord(Row row)
        {
            ref var history = ref row.History;
            history.Forget(header.Step - (header.Age > 0 ? header.Age : Header.MaxAge), keep: 2);
            var basis = history.AtOrBefore(header.Baseline);
            var at = history.Add(header.Step);
            if (history.Count > 1)
            {
                Array.Copy(history.Data, history.At(history.Count - 2), history.Data, at, row.Layout.CourseWidth);
            }
            return basis;
        }

        private void ReadForm(Row row, Field field, int record, bool paired)
        {
            var form = (Form)Bits.Zeros((int)Form.Absolute);
            if (form == Form.Unchanged)
            {
                return;
            }
            var course = Course(row, field, row.History.Count - 1);
            if (form == Form.Absolute)
            {
                Courses.Read(ref Bytes, field, header.Step, default, course);
                return;
            }
            if (record < (paired && form != Form.Relative ? 1 : 0))
            {
                throw new MalformedException("a record builds on one that the client lacks");
            }
            var basis = Course(row, field, record);
            if (form == Form.Relative)
            {
                Courses.Read(ref Bytes, field, header.Step, basis, course);
                return;
            }
            var coding = form == Form.Recoded ? (int)Bits.Bits(Sample.CodingBits) : (int)basis[Courses.Coding];
            Sample.Guess(field.Width, coding, header.Step, basis, course);
            if (paired && basis[Courses.Shape] == Courses.Rest)
            {
                Sample.Extend(field.Width, Course(row, field, record - 1), row.History.Step(record - 1), row.History.Step(record), course);
            }
            Sample.Read(ref Bits, field, course);
        }
    }
}
