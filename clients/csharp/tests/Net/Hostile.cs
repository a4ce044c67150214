using System;
using System.Collections.Generic;

namespace Deemster.Tests.Net
{
    internal static class Hostile
    {
        /// <summary>Gives a copy of good bytes with a few changed, added or taken out.</summary>
        public static byte[] Mutate(Random random, byte[] good)
        {
            var bytes = new List<byte>(good);
            for (int edits = random.Next(1, 4); edits > 0 && bytes.Count > 0; edits--)
            {
                int at = random.Next(bytes.Count);
                switch (random.Next(6))
                {
                    case 0:
                        bytes.RemoveAt(at);
                        break;
                    case 1:
                        bytes.Insert(at, good[random.Next(good.Length)]);
                        break;
                    case 2:
                        bytes.RemoveRange(at, bytes.Count - at);
                        break;
                    case 3:
                        bytes[at] = 0xff;
                        break;
                    default:
                        bytes[at] = (byte)random.Next(256);
                        break;
                }
            }
            return bytes.ToArray();
        }
    }
}
