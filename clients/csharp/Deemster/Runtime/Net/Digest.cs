using System;
using System.Security.Cryptography;
using System.Text;

namespace Deemster.Net
{
    /// <summary>Hashes and random bytes. Text is hexadecimal, in lower case.</summary>
    internal static class Digest
    {
        public static string Sha256(byte[] bytes)
        {
            using var hash = new SHA256Managed();
            return Hex(hash.ComputeHash(bytes));
        }

        /// <summary>Gives a short name for some texts, which any file system takes.</summary>
        public static string FileName(params string[] texts) => Sha256(Encoding.UTF8.GetBytes(string.Join("\0", texts))).Substring(0, 24);

        public static byte[] RandomBytes(int count)
        {
            var bytes = new byte[count];
            using var generator = RandomNumberGenerator.Create();
            generator.GetBytes(bytes);
            return bytes;
        }

        public static string Hex(byte[] bytes) => BitConverter.ToString(bytes).Replace("-", "").ToLowerInvariant();
    }
}
