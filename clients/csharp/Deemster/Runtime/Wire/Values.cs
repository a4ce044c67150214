using System;
using System.Text;

namespace Deemster.Wire
{
    /// <summary>Reads, writes and compares the values of fields.</summary>
    internal static class Values
    {
        /// <summary>A stepped float has at most this many steps, so that it fits a long.</summary>
        private const double MaxSteps = 1L << 62;

        private static readonly UTF8Encoding Strict = new(false, true);

        /// <summary>Reads a value. With <c>exact</c>, a field's step is ignored.</summary>
        public static void Read(ref Reader from, Field field, Cell[] into, int at, bool exact = false)
        {
            if (field.Step > 0 && !exact)
            {
                for (var part = 0; part < field.Width; part++)
                {
                    into[at + part].Float = from.Signed() * field.Step;
                }
            }
            else if (field.Kind == Kind.Struct)
            {
                foreach (var member in field.Filled)
                {
                    Read(ref from, member, into, at + member.Offset);
                }
            }
            else if (field.Width > 0)
            {
                ReadCell(ref from, field, ref into[at]);
            }
        }

        /// <summary>Reads an item of a list or a map.</summary>
        public static Cell[] ReadItem(ref Reader from, Field item)
        {
            if (item.MinBytes == 0)
            {
                from.Byte();
                return Array.Empty<Cell>();
            }
            var cells = new Cell[item.Width];
            Read(ref from, item, cells, 0);
            return cells;
        }

        /// <exception cref="ArgumentException">A float with a step is not finite, or is too large.</exception>
        public static void Write(Writer into, Field field, Cell[] from, int at)
        {
            if (field.Step > 0)
            {
                for (var part = 0; part < field.Width; part++)
                {
                    var steps = Math.Floor(from[at + part].Float / field.Step + 0.5);
                    into.Signed(Math.Abs(steps) <= MaxSteps ? (long)steps : throw new ArgumentException($"{field} is out of range."));
                }
            }
            else if (field.Kind == Kind.Struct)
            {
                foreach (var member in field.Filled)
                {
                    Write(into, member, from, at + member.Offset);
                }
            }
            else if (field.Width > 0)
            {
                WriteCell(into, field, from[at]);
            }
        }

        /// <summary>Compares two values. It takes them to differ once it has gone through more items and bytes than the budget.</summary>
        public static bool Equal(Field field, Cell[] a, int atA, Cell[] b, int atB, long budget = long.MaxValue) =>
            Equal(field, a, atA, b, atB, ref budget);

        private static bool Equal(Field field, Cell[] a, int atA, Cell[] b, int atB, ref long budget)
        {
            if (field.Kind != Kind.Struct)
            {
                return field.Width == 0 || EqualCells(field, a[atA], b[atB], ref budget);
            }
            foreach (var member in field.Filled)
            {
                if (!Equal(member, a, atA + member.Offset, b, atB + member.Offset, ref budget))
                {
                    return false;
                }
            }
            return true;
        }

        private static void ReadCell(ref Reader from, Field field, ref Cell cell)
        {
            switch (field.Kind)
            {
                case Kind.Bool:
                    cell.Bits = from.Byte();
                    if (cell.Bits > 1)
                    {
                        throw new MalformedException("a bool is neither 0 nor 1");
                    }
                    break;
                case Kind.Int or Kind.Duration or Kind.Cooldown:
                    cell.Bits = from.Signed();
                    break;
                case Kind.Uint or Kind.Peer or Kind.Ref:
                    cell.Bits = (long)from.Unsigned();
                    break;
                case Kind.Float32:
                    cell.Float = from.Float32();
                    break;
                case Kind.Float64:
                    cell.Float = from.Float64();
                    break;
                case Kind.String:
                    cell.Object = Decode(from.Bytes());
                    break;
                case Kind.Variant:
                    var bytes = from.Bytes();
                    Variant.Check(bytes);
                    cell.Object = bytes.IsEmpty ? null : bytes.ToArray();
                    break;
                default:
                    cell.Object = ReadItems(ref from, field);
                    break;
            }
        }

        private static Items? ReadItems(ref Reader from, Field field)
        {
            if (field.MinBytes > from.Left)
            {
                throw Reader.Short();
            }
            var count = field.Kind == Kind.Array ? field.Length : from.Count(Math.Max(field.Item!.MinBytes, 1));
            if (count == 0)
            {
                return null;
            }
            var all = new Cell[count][];
            for (var index = 0; index < count; index++)
            {
                all[index] = ReadItem(ref from, field.Item!);
            }
            return Items.Of(all);
        }

        private static string Decode(ReadOnlySpan<byte> utf8)
        {
            try
            {
                return utf8.IsEmpty ? "" : Strict.GetString(utf8);
            }
            catch (ArgumentException)
            {
                throw new MalformedException("a string is not UTF-8");
            }
        }

        private static void WriteCell(Writer into, Field field, in Cell cell)
        {
            switch (field.Kind)
            {
                case Kind.Int or Kind.Duration or Kind.Cooldown:
                    into.Signed(cell.Bits);
                    break;
                case Kind.Bool or Kind.Uint or Kind.Peer or Kind.Ref:
                    into.Unsigned(cell.Bits);
                    break;
                case Kind.Float32:
                    into.Float32((float)cell.Float);
                    break;
                case Kind.Float64:
                    into.Float64(cell.Float);
                    break;
                case Kind.String:
                    var length = Encoding.UTF8.GetByteCount(cell.Text);
                    into.Unsigned(length);
                    if (length > 0)
                    {
                        Encoding.UTF8.GetBytes(cell.Text.AsSpan(), into.Extend(length));
                    }
                    break;
                case Kind.Variant:
                    into.Bytes((byte[]?)cell.Object);
                    break;
                default:
                    WriteItems(into, field, field.ItemsOf(cell));
                    break;
            }
        }

        private static void WriteItems(Writer into, Field field, Items items)
        {
            if (field.Kind != Kind.Array)
            {
                into.Unsigned(items.Count);
            }
            for (var index = 0; index < items.Count; index++)
            {
                Write(into, field.Item!, items[index], 0);
                if (field.Item!.MinBytes == 0)
                {
                    into.Byte(0);
                }
            }
        }

        private static bool EqualCells(Field field, in Cell a, in Cell b, ref long budget)
        {
            if (a.Object == b.Object)
            {
                return a.Bits == b.Bits;
            }
            if (field.Kind == Kind.String)
            {
                budget -= a.Text.Length;
                return budget >= 0 && a.Text == b.Text;
            }
            if (field.Kind == Kind.Variant)
            {
                var bytes = new ReadOnlySpan<byte>((byte[]?)a.Object);
                budget -= bytes.Length;
                return budget >= 0 && bytes.SequenceEqual((byte[]?)b.Object);
            }
            var first = field.ItemsOf(a);
            var second = field.ItemsOf(b);
            if (first.Count != second.Count)
            {
                return false;
            }
            for (var index = 0; index < first.Count; index++)
            {
                var (one, other) = (first[index], second[index]);
                budget -= one == other ? 1 : 1 + one.Length;
                if (budget < 0 || (one != other && !Equal(field.Item!, one, 0, other, 0, ref budget)))
                {
                    return false;
                }
            }
            return true;
        }
    }
}
