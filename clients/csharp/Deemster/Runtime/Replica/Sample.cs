using System;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>Reads a stepped field that keeps to no course, as its misses from a guess.</summary>
    internal readonly ref struct Sample
    {
        public const int CodingBits = 9;

        private const int OrderMask = 15, UnitLength = 16, FirstZeroBit = 5;
        private const double MaxSquares = (double)(1L << 49) * (1L << 49);

        private readonly ReadOnlySpan<double> basis;
        private readonly Courses.Place now, earlier;
        private readonly bool paired;
        private readonly double onward;
        private readonly int coding, movingWidth;

        /// <summary>Prepares the guesses. <c>earlier</c> is empty unless the record is paired.</summary>
        public Sample(int coding, long step, ReadOnlySpan<double> basis, double basisStep, ReadOnlySpan<double> earlier, double earlierStep)
        {
            this.coding = coding;
            this.basis = basis;
            this.earlier = new Courses.Place(earlier, earlierStep);
            now = new Courses.Place(basis, step);
            paired = !earlier.IsEmpty && basis[Courses.Shape] == Courses.Rest;
            onward = (step - basisStep) / (basisStep - earlierStep);
            movingWidth = (coding & OrderMask) + (int)Math.Min(step - basisStep - 1, 3);
        }

        /// <summary>Reads the misses, and makes the course a rest at the result.</summary>
        public void Read(ref BitReader bits, Field field, long step, Span<double> course)
        {
            course.Clear();
            course[Courses.Coding] = coding;
            course[Courses.First] = step;
            var implied = (coding & UnitLength) != 0 ? Furthest(field) : -1;
            double squares = 0, impliedGuess = 0;
            for (var part = 0; part < field.Width; part++)
            {
                if (IsZero(part))
                {
                    continue;
                }
                var guess = Guess(part, out var width);
                width = part == implied ? 0 : width;
                var high = (ulong)bits.Golomb();
                double value = Reader.Unzigzag(high << width | bits.Bits(width));
                if (part == implied)
                {
                    impliedGuess = guess;
                }
                else
                {
                    value += guess;
                    squares += value * value;
                }
                course[Courses.At(part)] = value;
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

        private bool IsZero(int part) => part < 4 && (coding >> (FirstZeroBit + part) & 1) != 0;

        private double Guess(int part, out int width)
        {
            var moved = paired ? basis[Courses.At(part)] - earlier.Whole(part) : 0;
            width = moved != 0 ? movingWidth : 0;
            return moved != 0 ? now.Whole(part) + Courses.Round(moved * onward) : now.Whole(part);
        }

        private int Furthest(Field field)
        {
            var furthest = -1;
            var largest = -1.0;
            for (var part = 0; part < field.Width; part++)
            {
                var distance = IsZero(part) ? 0 : Math.Abs(Guess(part, out _));
                if (distance > largest)
                {
                    (furthest, largest) = (part, distance);
                }
            }
            return furthest;
        }
    }
}
