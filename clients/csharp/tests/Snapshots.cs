using System;
using System.Linq;
using Deemster.Wire;

namespace Deemster.Tests
{
    /// <summary>Writes snapshots by hand.</summary>
    internal static class Snapshots
    {
        /// <summary>The bit stream of whole records in the first slots.</summary>
        public static string WholeRecords(int count) => Golomb(count) + string.Concat(Enumerable.Repeat("1000", count)) + "111";

        public static string Golomb(int number)
        {
            int width = (int)Math.Log(number + 1.5, 2);
            return new string('0', width) + "1" + string.Concat(Enumerable.Range(0, width).Select(bit => (number + 1) >> bit & 1));
        }

        public static byte[] Snapshot(int step, string bits, byte[] records, long input = 0, long request = 0)
        {
            var stream = new byte[(bits.Length + 7) / 8];
            for (int bit = 0; bit < bits.Length; bit++)
            {
                stream[bit / 8] |= (byte)((bits[bit] - '0') << (bit % 8));
            }
            var snapshot = new Writer();
            snapshot.Byte(Deemster.Net.Message.Snapshot);
            snapshot.Unsigned(step);
            snapshot.Raw(new byte[4]);
            snapshot.Unsigned(input);
            snapshot.Unsigned(request);
            snapshot.Bytes(stream);
            snapshot.Raw(records);
            snapshot.Byte(0);
            return snapshot.Written.ToArray();
        }
    }
}
