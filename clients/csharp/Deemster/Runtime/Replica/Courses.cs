using System;
using System.Runtime.CompilerServices;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>
    /// Reads and follows the course of a stepped field. A course is a run of doubles: its shape, coding, first step and rate,
    /// and then the three numbers of each part. Every client must get the server's whole numbers, so the order of the
    /// operations here is the protocol's.
    /// </summary>
    internal static class Courses
    {
        public const int Shape = 0, Coding = 1, First = 2, Rate = 3;
        public const int Rest = 0, Line = 1, Arc = 2, Spin = 3;

        private const int Head = 4;
        private const int Codings = 512;
        private const double Fine = 1 << 12, SlopeUnits = 1 << 15, BendUnits = 1 << 20, RateUnits = 1 << 30;

        public static int Width(Field field) => At(field.Width);

        /// <summary>Where a part's <c>at</c> lies in a course. Its slope and its bend follow.</summary>
        public static int At(int part) => Head + 3 * part;

        public static double Round(double x) => Math.Floor(x + 0.5);

        /// <summary>Reads a course from the byte stream. It is absolute if <c>basis</c> is empty.</summary>
        public static void Read(ref Reader from, Field field, long step, ReadOnlySpan<double> basis, Span<double> course)
        {
            var head = from.Counter();
            var shape = (int)(head & 3);
            var above = head >> 2;
            var rate = shape == Spin ? from.Counter() : 0;
            if (rate >= RateUnits || (shape == Rest ? above >= Codings : above > step))
            {
                throw new MalformedException("a course is out of range");
            }
            var first = shape == Rest ? step : step - above;
            var units = shape == Rest ? 1 : Fine;
            course[Shape] = shape;
            course[Coding] = shape == Rest ? above : 0;
            course[First] = first;
            course[Rate] = rate;
            var origins = new Place(basis, first);
            for (var part = 0; part < field.Width; part++)
            {
                var origin = basis.IsEmpty ? 0 : Round(origins.Position(part) * units);
                course[At(part)] = (origin + from.Signed()) / units;
                course[At(part) + 1] = shape == Rest ? 0 : from.Signed() / (shape == Spin ? Fine : SlopeUnits);
                course[At(part) + 2] = shape == Arc ? from.Signed() / BendUnits : 0;
            }
        }

        /// <summary>Gives a row's stepped fields their values for a step, and says whether any of them moves on.</summary>
        public static bool Follow(Row row, long step)
        {
            var moving = false;
            var courses = row.History.Data.AsSpan(row.History.At(row.History.Count - 1));
            foreach (var field in row.Layout.Stepped)
            {
                if (row.IsStepped(field))
                {
                    var course = courses.Slice(row.Layout.CourseAt[field.Index]);
                    row.Changed[field.Index] |= Follow(course, step, field.Step, row.State.AsSpan(field.Offset, field.Width));
                    moving |= course[Shape] != Rest;
                }
            }
            return moving;
        }

        /// <summary>Gives a field its value for a step, and says whether that has changed.</summary>
        private static bool Follow(ReadOnlySpan<double> course, long step, double unit, Span<Cell> cells)
        {
            var place = new Place(course, step);
            long difference = 0;
            for (var part = 0; part < cells.Length; part++)
            {
                var bits = BitConverter.DoubleToInt64Bits(place.Whole(part) * unit);
                difference |= cells[part].Bits ^ bits;
                cells[part].Bits = bits;
            }
            return difference != 0;
        }

        /// <summary>A course at one step.</summary>
        public readonly ref struct Place
        {
            private readonly ReadOnlySpan<double> course;
            private readonly bool rests;
            private readonly double ofAt, ofSlope, ofBend;

            [MethodImpl(MethodImplOptions.AggressiveInlining)]
            public Place(ReadOnlySpan<double> course, double step)
            {
                this.course = course;
                rests = course.IsEmpty || course[Shape] == Rest;
                var d = rests ? 0 : step - course[First];
                (ofAt, ofSlope, ofBend) = (1, d, d * d);
                if (!rests && course[Shape] == Spin)
                {
                    (ofAt, ofSlope) = CosSin(course[Rate] / RateUnits * d);
                }
            }

            /// <summary>One formula serves all shapes, since the numbers that a shape lacks are zero.</summary>
            [MethodImpl(MethodImplOptions.AggressiveInlining)]
            public double Position(int part) => course[At(part)] * ofAt + course[At(part) + 1] * ofSlope + course[At(part) + 2] * ofBend;

            [MethodImpl(MethodImplOptions.AggressiveInlining)]
            public double Whole(int part) => rests ? course[At(part)] : Round(Position(part));

            private static (double Cos, double Sin) CosSin(double halfTurns)
            {
                var whole = Round(halfTurns);
                var x = (halfTurns - whole) * Math.PI;
                double cos = 1, sin = 1;
                for (var k = 10; k > 0; k -= 2)
                {
                    cos = 1 - cos * (x * x) / (k * (k - 1));
                    sin = 1 - sin * (x * x) / (k * (k + 1));
                }
                sin *= x;
                return ((long)whole & 1) == 0 ? (cos, sin) : (-cos, -sin);
            }
        }
    }
}
