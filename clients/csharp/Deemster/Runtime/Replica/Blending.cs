using System;
using System.Runtime.CompilerServices;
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
            to.Slice(0, field.Width).CopyTo(way);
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
                Normalize(into.Slice(start));
            }
        }

        /// <summary>The value that is a share of the way from one to another. It may take the place of <c>to</c>.</summary>
        public static void Blend(Field field, ReadOnlySpan<double> from, ReadOnlySpan<double> to, double share, Span<double> into)
        {
            // Each frame blends every entity, so the two usual kinds of field take one pass.
            var turns = field.Quaternions.Length > 0;
            if (field.Angle || (turns && field.Width > 4))
            {
                Way(field, from, to, into);
                Go(field, from, into, share, into);
                return;
            }
            double sign = turns && Dot(from, to) < 0 ? -1 : 1;
            for (var part = 0; part < field.Width; part++)
            {
                into[part] = from[part] + (sign * to[part] - from[part]) * share;
            }
            if (turns)
            {
                Normalize(into);
            }
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static double Dot(ReadOnlySpan<double> a, ReadOnlySpan<double> b) => a[3] * b[3] + a[2] * b[2] + a[1] * b[1] + a[0] * b[0];

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static void Normalize(Span<double> quaternion)
        {
            var squared = Dot(quaternion, quaternion);
            Scale(quaternion, squared > 0 ? 1 / Math.Sqrt(squared) : 1);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static void Scale(Span<double> quaternion, double scale)
        {
            quaternion[3] *= scale;
            quaternion[2] *= scale;
            quaternion[1] *= scale;
            quaternion[0] *= scale;
        }
    }
}
