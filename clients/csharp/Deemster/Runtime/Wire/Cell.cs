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

    /// <summary>The items of a list, a map or an array. A patched list shares its other items with the old one.</summary>
    internal sealed class Items
    {
        public Items(Cell[][] all) => All = all;

        public Cell[][] All { get; }

        /// <summary>The items as the game last read them, so that an unchanged list is converted once.</summary>
        public object? Converted { get; set; }
    }
}
