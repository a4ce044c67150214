using System;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>Arithmetic on the parts of a smooth field, which takes angles and quaternions the short way.</summary>
    internal static class Blending
    {
        private const double Turn = 2 * Math.PI;

        /// <summary>The difference from one value to another. It may take the place of <c>to</c>.</summary>
        public static void Way(Field field, ReadOnlySpan<double> from, ReadOnlySpan<double> to, Span<double> way)
        {
            for (var part = 0; part < field.Width; part++)
            {
                way[part] = to[part];
            }
            foreach (var start in field.Quaternions)
            {
                if (Dot(from.Slice(start), way.Slice(start)) < 0)
                {
                    Scale(way.Slice(start), -1);
                }
            }
            for (var part = 0; part < field.Width; part++)
            {
                var difference = way[part] - from[part];
                way[part] = field.Angle ? difference - Turn * Math.Floor(difference / Turn + 0.5) : difference;
            }
        }

        /// <summary>Goes a share of a way. The result may take the place of either.</summary>
        public static void Go(Field field, ReadOnlySpan<double> from, ReadOnlySpan<double> way, double share, Span<double> into)
        {
            for (var part = 0; part < field.Width; part++)
            {
                into[part] = from[part] + way[part] * share;
            }
            foreach (var start in field.Quaternions)
            {
                var length = Math.Sqrt(Dot(into.Slice(start), into.Slice(start)));
                Scale(into.Slice(start), length > 0 ? 1 / length : 1);
            }
        }

        /// <summary>The value that is a share of the way from one to another. It may take the place of <c>to</c>.</summary>
        public static void Blend(Field field, ReadOnlySpan<double> from, ReadOnlySpan<double> to, double share, Span<double> into)
        {
            Way(field, from, to, into);
            Go(field, from, into, share, into);
        }

        private static double Dot(ReadOnlySpan<double> a, ReadOnlySpan<double> b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];

        private static void Scale(Span<double> quaternion, double scale)
        {
            for (var part = 0; part < 4; part++)
            {
                quaternion[part] *= scale;
            }
        }
    }
}
