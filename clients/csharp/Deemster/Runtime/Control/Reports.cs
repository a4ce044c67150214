using System;
using System.Collections.Generic;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Control
{
    /// <summary>The fields that this player writes.</summary>
    internal sealed class Reports
    {
        private readonly Schema schema;
        private readonly long player;
        private readonly List<Report> all = new();
        private readonly Dictionary<(Row, int), Report> byField = new();

        /// <summary>The rows that jump in the next frame.</summary>
        private readonly HashSet<Row> jumping = new();
        private readonly List<Field> changed = new();
        private readonly Writer scratch = new();

        /// <summary>The next frame has to carry the newest values themselves, since something waits for it.</summary>
        private bool exact;
        private long answered;

        public Reports(Schema schema, long player)
        {
            this.schema = schema;
            this.player = player;
        }

        /// <summary>Reports the fields that differ, after an update that was at a time in steps.</summary>
        /// <returns>Whether the player may write any field.</returns>
        /// <exception cref="ArgumentException">The server would not take one of the values, and none has been reported.</exception>
        public bool Set(Row row, Cell[] before, Cell[] after, long afterUpdate, double now)
        {
            var mayWrite = false;
            changed.Clear();
            foreach (var field in row.Layout.Fields)
            {
                mayWrite |= row.MayWrite(field, player);
                if (row.MayWrite(field, player) && !Values.Equal(field, before, field.Offset, after, field.Offset))
                {
                    schema.Encode(scratch, field, after, field.Offset);
                    changed.Add(field);
                }
            }
            foreach (var field in changed)
            {
                if (!byField.TryGetValue((row, field.Index), out var report))
                {
                    all.Add(byField[(row, field.Index)] = report = new Report(row, field));
                }
                report.Set(after, afterUpdate, now);
            }
            return mayWrite;
        }

        public void Jump(Row row) => jumping.Add(row);

        /// <summary>Puts the report, or else the newest value, in each field that this player may write.</summary>
        public void Show(Row row, Cell[] cells)
        {
            foreach (var field in row.Layout.Fields)
            {
                if (row.MayWrite(field, player))
                {
                    var reported = byField.TryGetValue((row, field.Index), out var report) && report.Stands;
                    Array.Copy(reported ? report!.Value : row.State, reported ? 0 : field.Offset, cells, field.Offset, field.Width);
                }
            }
        }

        /// <summary>The first frame to carry all that has been written, or 0 if all is answered. The next frame will not blend.</summary>
        public long Await(long nextFrame)
        {
            long frame = 0;
            foreach (var report in all)
            {
                frame = Math.Max(frame, report.Unsent ? nextFrame : report.Frame);
            }
            exact |= frame == nextFrame;
            return frame > answered ? frame : 0;
        }

        /// <summary>Drops the reports that the newest snapshot overrules. It comes before the rows' last metas are replaced.</summary>
        public void Take(in Header header)
        {
            answered = header.Frame;
            var kept = 0;
            for (var index = 0; index < all.Count; index++)
            {
                var report = all[index];
                var row = report.Row;
                if (!row.Live || !row.MayWrite(report.Field, player))
                {
                    byField.Remove((row, report.Field.Index));
                    continue;
                }
                var teleported = row.Meta.Jumps != row.Last.Jumps && row.Meta.Token != row.Last.Token;
                if (teleported || report.Overruled(answered, scratch))
                {
                    report.Drop();
                }
                all[kept++] = report;
            }
            all.RemoveRange(kept, all.Count - kept);
        }

        /// <summary>Writes the reports of a frame whose step ends at a time.</summary>
        public void Write(Writer into, long frame, double end)
        {
            scratch.Clear();
            var count = 0;
            foreach (var report in all)
            {
                report.Jump = jumping.Count > 0 && jumping.Contains(report.Row) ? frame : report.Jump;
                // What does not fit the server's largest message goes once the reports before it are answered.
                if (scratch.Length < schema.MaxMessage / 4)
                {
                    report.Choose(frame, end, exact);
                    count += report.Write(scratch, frame, answered);
                }
            }
            jumping.Clear();
            exact = false;
            into.Unsigned(count);
            into.Raw(scratch.Written);
        }
    }
}
