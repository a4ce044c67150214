using System;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Control
{
    /// <summary>One row, run ahead of the server.</summary>
    internal sealed class Forecast
    {
        /// <summary>The smooth parts as they were last drawn, what is added to hide corrections, and room for two more.</summary>
        private readonly double[] drawn, offset, from, to;

        public Forecast(Row row)
        {
            Row = row;
            (Last, Before, After) = ((Cell[])row.State.Clone(), (Cell[])row.State.Clone(), (Cell[])row.State.Clone());
            var parts = row.Layout.Parts.Length;
            (drawn, offset, from, to) = (new double[parts], new double[parts], new double[parts], new double[parts]);
        }

        /// <summary>The row. It is the server's once that has taken the place of a guess.</summary>
        public Row Row { get; set; }

        /// <summary>The values after the last numbered input.</summary>
        public Cell[] Last { get; }

        /// <summary>The values before and after the step that is being drawn.</summary>
        public Cell[] Before { get; }
        public Cell[] After { get; }

        /// <summary>For a guess, the number of the input that has spawned it. Otherwise 0.</summary>
        public long Born { get; set; }

        /// <summary>The number of the last input that the row's own values include.</summary>
        public long Included { get; set; }

        /// <summary>The number of the input whose step has removed it, or 0.</summary>
        public long RemovedBy { get; set; }

        /// <summary>Whether there is a drawing to go on from.</summary>
        public bool Drawn { get; private set; }

        /// <summary>Goes back to the row's own values, and remembers where the prediction had been.</summary>
        public void Rewind()
        {
            Row.Layout.Gather(Last, from);
            Row.State.CopyTo(Last, 0);
        }

        /// <summary>How far the replay has come out from the prediction before <see cref="Rewind"/>.</summary>
        public double Correction()
        {
            var layout = Row.Layout;
            layout.Gather(Last, to);
            double squares = 0;
            foreach (var field in layout.Smooth)
            {
                var way = to.AsSpan(layout.PartAt[field.Index], field.Width);
                Blending.Way(field, from.AsSpan(layout.PartAt[field.Index]), way, way);
                foreach (var part in field.Write == Write.Predict ? way : default)
                {
                    squares += part * part;
                }
            }
            return Math.Sqrt(squares);
        }

        /// <summary>Draws a share of the step. With <c>hide</c>, the difference from the last drawing joins the offset.</summary>
        public void Draw(double share, bool hide)
        {
            var layout = Row.Layout;
            layout.Gather(Before, from);
            layout.Gather(After, to);
            layout.Blend(from, to, share, to);
            if (hide && Drawn)
            {
                foreach (var field in layout.Smooth)
                {
                    var at = layout.PartAt[field.Index];
                    Blending.Way(field, to.AsSpan(at), drawn.AsSpan(at), from.AsSpan(at));
                }
                for (var part = 0; part < offset.Length; part++)
                {
                    offset[part] = double.IsFinite(from[part]) ? offset[part] + from[part] : 0;
                }
            }
            to.CopyTo(drawn, 0);
            Drawn = true;
        }

        public void Fade(double kept)
        {
            for (var part = 0; part < offset.Length; part++)
            {
                offset[part] *= kept;
            }
        }

        /// <summary>Has the next drawing stand as it is, as after a teleport.</summary>
        public void Snap()
        {
            Array.Clear(offset, 0, offset.Length);
            Drawn = false;
        }

        /// <summary>Puts the predicted fields into a row's cells. Those that are not smooth are from <c>values</c>.</summary>
        public void Show(Cell[] values, Cell[] cells)
        {
            var layout = Row.Layout;
            foreach (var field in layout.Fields)
            {
                if (field.Write != Write.Predict && Born == 0)
                {
                    continue;
                }
                if (!field.Smooth)
                {
                    Array.Copy(values, field.Offset, cells, field.Offset, field.Width);
                    continue;
                }
                var at = layout.PartAt[field.Index];
                var shown = layout.Parts.AsSpan(at, field.Width);
                Blending.Go(field, drawn.AsSpan(at), offset.AsSpan(at), 1, shown);
                for (var part = 0; part < shown.Length; part++)
                {
                    cells[field.Offset + part].Float = shown[part];
                }
            }
        }
    }
}
