using System;

namespace Deemster.Replica
{
    /// <summary>Keeps the key frames of a row's smooth fields, and finds their values between them.</summary>
    internal static class Keys
    {
        /// <summary>Adds the keys of a row that the newest snapshot has recorded or moved.</summary>
        /// <param name="row">The row.</param>
        /// <param name="snapshot">The newest snapshot.</param>
        /// <param name="broke">Whether it has made a break in the row.</param>
        /// <param name="longest">The most steps that the way to a thinned record may take.</param>
        /// <param name="oldest">No step before this will be drawn.</param>
        public static void Add(Row row, Snapshot snapshot, bool broke, int longest, double oldest)
        {
            var step = snapshot.Header.Step;
            var since = step - row.Keyed;
            row.Keyed = step;
            var width = row.Layout.Parts.Length;
            if (width == 0)
            {
                return;
            }
            ref var keys = ref row.Keys;
            if (keys.Count > 0)
            {
                keys.Forget(oldest, keep: 1);
                EndAt(row, snapshot.Previous);
                if (broke)
                {
                    var again = keys.Add(step);
                    Array.Copy(keys.Data, keys.At(keys.Count - 2), keys.Data, again, width);
                }
                else if (row.Thinned && row.Recorded == step)
                {
                    step = Math.Max(step, snapshot.Previous + Math.Min(since, longest));
                }
            }
            var at = keys.Add(step);
            row.Layout.Gather(row.State, keys.Data.AsSpan(at));
        }

        /// <summary>The parts of the row's smooth fields at a step. They are good until the next call for its table.</summary>
        public static ReadOnlySpan<double> At(Row row, double step)
        {
            ref var keys = ref row.Keys;
            if (keys.Count == 0)
            {
                row.Layout.Gather(row.State, row.Layout.Parts);
                return row.Layout.Parts;
            }
            var index = keys.AtOrBefore(step);
            var from = keys.Data.AsSpan(keys.At(Math.Max(index, 0)), row.Layout.Parts.Length);
            if (index < 0 || index == keys.Count - 1)
            {
                return from;
            }
            var share = (step - keys.Step(index)) / (keys.Step(index + 1) - keys.Step(index));
            row.Layout.Blend(from, keys.Data.AsSpan(keys.At(index + 1)), share, row.Layout.Parts);
            return row.Layout.Parts;
        }

        /// <summary>Makes the keys end at a step, with the value that they gave there.</summary>
        private static void EndAt(Row row, long step)
        {
            ref var keys = ref row.Keys;
            if (keys.Step(keys.Count - 1) == step)
            {
                return;
            }
            var parts = row.Layout.Parts;
            At(row, step).CopyTo(parts);
            keys.Truncate(keys.AtOrBefore(step) + 1);
            var at = keys.Add(step);
            parts.CopyTo(keys.Data, at);
        }
    }
}
