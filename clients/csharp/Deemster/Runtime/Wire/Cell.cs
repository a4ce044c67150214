using System;

namespace Deemster.Wire
{
    /// <summary>
    /// One number, string, variant or list. A value is a run of cells, with its structs laid flat, so copying and changing
    /// a row allocates nothing. The default cell is the zero of every kind.
    /// </summary>
    internal struct Cell
    {
        /// <summary>A bool, an integer, an id, microseconds, or the bits of a double.</summary>
        public long Bits;

        /// <summary>A string, a variant's bytes, or <see cref="Items"/>. It is never changed, so cells may share it.</summary>
        public object? Object;

        public double Float
        {
            readonly get => BitConverter.Int64BitsToDouble(Bits);
            set => Bits = BitConverter.DoubleToInt64Bits(value);
        }

        public readonly string Text => (string?)Object ?? "";
    }
}
