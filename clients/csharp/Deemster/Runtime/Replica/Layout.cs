using System;
using System.Linq;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>What the rows of a table share: where their courses and their smooth parts lie, and who hears of them.</summary>
    internal sealed class Layout
    {
        public Layout(Declaration table)
        {
            Table = table;
            Fields = table.Body.Fields;
            Stepped = Fields.Where(field => field.Step > 0).ToArray();
            CourseAt = new int[Fields.Length];
            foreach (var field in Stepped)
            {
                CourseAt[field.Index] = CourseWidth;
                CourseWidth += Courses.Width(field);
            }
            Smooth = Fields.Where(field => field.Smooth).ToArray();
            PartCells = Smooth.SelectMany(field => Enumerable.Range(field.Offset, field.Width)).ToArray();
            OtherCells = Enumerable.Range(0, table.Body.Width).Except(PartCells).ToArray();
            PartAt = new int[Fields.Length];
            var parts = 0;
            foreach (var field in Smooth)
            {
                PartAt[field.Index] = parts;
                parts += field.Width;
            }
            Parts = new double[parts];
            Cells = new Cell[table.Body.Width];
            Spare = new Cell[table.Body.Width];
            LocalIfOwned = table.Object != "" || Fields.Any(field => field.Write is Write.Owner or Write.Predict);
            LocalIfHeld = Fields.Any(field => field.Write == Write.Holder);
        }

        public Declaration Table { get; }
        public Field[] Fields { get; }

        /// <summary>The fields that have a step.</summary>
        public Field[] Stepped { get; }

        /// <summary>By a field's index, where its course lies among those of a record.</summary>
        public int[] CourseAt { get; }
        public int CourseWidth { get; }
        public Field[] Smooth { get; }

        /// <summary>By a field's index, where it lies among the parts of all smooth fields.</summary>
        public int[] PartAt { get; }

        /// <summary>The cell of each of those parts.</summary>
        public int[] PartCells { get; }
        public bool LocalIfOwned { get; }
        public bool LocalIfHeld { get; }

        /// <summary>Room for two rows, and for the smooth parts of one, while no callback runs.</summary>
        public Cell[] Cells { get; }
        public Cell[] Spare { get; }
        public double[] Parts { get; }

        public IWatcher? Watcher { get; set; }

        /// <summary>Whether the watcher wants to hear of changes of smooth fields, which are most of all changes.</summary>
        public bool TellsMoves { get; set; } = true;

        /// <summary>The cells that are not among the smooth parts.</summary>
        public int[] OtherCells { get; }

        public void Gather(Cell[] cells, Span<double> parts)
        {
            var places = PartCells;
            for (var part = 0; part < places.Length; part++)
            {
                parts[part] = cells[places[part]].Float;
            }
        }

        public void Scatter(ReadOnlySpan<double> parts, Cell[] cells)
        {
            var places = PartCells;
            for (var part = 0; part < places.Length; part++)
            {
                cells[places[part]].Float = parts[part];
            }
        }

        /// <summary>Blends the parts of all smooth fields. The result may take the place of <c>to</c>.</summary>
        public void Blend(ReadOnlySpan<double> from, ReadOnlySpan<double> to, double share, Span<double> into)
        {
            foreach (var field in Smooth)
            {
                var at = PartAt[field.Index];
                Blending.Blend(field, from.Slice(at), to.Slice(at), share, into.Slice(at));
            }
        }
    }
}
