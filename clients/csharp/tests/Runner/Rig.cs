using System;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Threading.Tasks;

namespace Deemster.Tests
{
    /// <summary>What is around a test: the repository's files, and the Go test that runs a scenario.</summary>
    internal static class Rig
    {
        public static bool IsMono => Type.GetType("Mono.Runtime") != null;

        /// <summary>Reads a file by its path from the repository's root.</summary>
        public static byte[] ReadFile(string path)
        {
            var folder = new DirectoryInfo(AppContext.BaseDirectory);
            while (!File.Exists(Path.Combine(folder.FullName, "go.mod")))
            {
                folder = folder.Parent ?? throw new FileNotFoundException("The tests are not inside the repository.");
            }
            return File.ReadAllBytes(Path.Combine(folder.FullName, path));
        }

        public static byte[] FromHex(string hex) =>
            Enumerable.Range(0, hex.Length / 2).Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray();

        public static string ToHex(ReadOnlySpan<byte> bytes) =>
            string.Concat(bytes.ToArray().Select(b => b.ToString("x2", CultureInfo.InvariantCulture)));

        /// <summary>Sends a line of words, for the Go test's Expect.</summary>
        public static void Say(params object[] words) =>
            Console.WriteLine(string.Join(" ", words.Select(word => Convert.ToString(word, CultureInfo.InvariantCulture))));

        /// <summary>Calls <paramref name="step"/> until the Go test sends a line, and returns that.</summary>
        public static string Hear(Action step)
        {
            var line = Task.Run(Console.In.ReadLine);
            Check.Until(() => line.IsCompleted, step, "a line from the Go test");
            return line.Result ?? throw new EndOfStreamException("The Go test has ended.");
        }
    }
}
