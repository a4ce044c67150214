using System;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>
    /// Reads a stepped field that keeps to no course, as its misses from a guess. Between <see cref="Guess"/> and <see cref="Read"/>,
    /// the new course has each part's guess as its <c>at</c>, and the width of its miss as its slope.
    /// </summary>
    internal static class Sample
    {
        public const int CodingBits = 9;

        private const int OrderMask = 15, UnitLength = 16, FirstZeroBit = 5;
        private const double MaxSquares = (double)(1L << 49) * (1L << 49);

        /// <summary>Starts a rest at a step, where a field's course at the baseline would have it.</summary>
        public static void Guess(int parts, int coding, long step, ReadOnlySpan<double> basis, Span<double> course)
        {
            course[Courses.Shape] = Courses.Rest;
            course[Courses.Coding] = coding;
            course[Courses.First] = step;
            course[Courses.Rate] = 0;
            var now = new Courses.Place(basis, step);
            for (var part = 0; part < parts; part++)
            {
                var at = Courses.At(part);
                course[at + 2] = 0;
                course[at + 1] = 0;
                course[at] = now.Whole(part);
            }
        }

        /// <summary>Moves the guesses on by how far the field went between the two records of a pair.</summary>
        public static void Extend(int parts, ReadOnlySpan<double> earlier, double earlierStep, double basisStep, Span<double> course)
        {
            var steps = course[Courses.First] - basisStep;
            var onward = steps / (basisStep - earlierStep);
            var width = ((int)course[Courses.Coding] & OrderMask) + Math.Min(steps - 1, 3);
            var then = new Courses.Place(earlier, earlierStep);
            for (var part = 0; part < parts; part++)
            {
                var at = Courses.At(part);
                var moved = course[at] - then.Whole(part);
                if (moved != 0)
                {
                    course[at] += Courses.Round(moved * onward);
                    course[at + 1] = width;
                }
            }
        }

        /// <summary>Adds the misses to the guesses.</summary>
        public static void Read(ref BitReader bits, Field field, Span<double> course)
        {
            var coding = (int)course[Courses.Coding];
            var implied = (coding & UnitLength) != 0 ? Furthest(field.Width, coding, course) : -1;
            double squares = 0, impliedGuess = 0;
            for (var part = 0; part < field.Width; part++)
            {
                var at = Courses.At(part);
                var width = part == implied ? 0 : (int)course[at + 1];
                course[at + 1] = 0;
                if (IsZero(coding, part))
                {
                    course[at] = 0;
                    continue;
                }
                double value = Reader.Unzigzag(bits.Golomb(width));
                if (part == implied)
                {
                    impliedGuess = course[at];
                }
                else
                {
                    value += course[at];
                    squares += value * value;
                }
                course[at] = value;
            }
            if (!(squares < MaxSquares))
            {
                throw new MalformedException("a sample is out of range");
            }
            if (implied >= 0)
            {
                var length = Courses.Round(1 / field.Step);
                var rest = Courses.Round(Math.Sqrt(Math.Max(length * length - squares, 0)));
                course[Courses.At(implied)] += impliedGuess < 0 ? -rest : rest;
            }
        }

        private static bool IsZero(int coding, int part) => part < 4 && (coding >> (FirstZeroBit + part) & 1) != 0;

        private static int Furthest(int parts, int coding, ReadOnlySpan<double> course)
        {
            var furthest = -1;
            var largest = -1.0;
            for (var part = 0; part < parts; part++)
            {
                var distance = IsZero(coding, part) ? 0 : Math.Abs(course[Courses.At(part)]);
                if (distance > largest)
                {
                    (furthest, largest) = (part, distance);
                }
            }
            return furthest;
        }
    }
}
