using System;
using System.IO;
using System.Text;
using Deemster.Net;

namespace Deemster
{
    /// <summary>The credential of a player who has no account. Whoever has the key has the save, and who loses it loses that.</summary>
    public static class GuestKey
    {
        /// <summary>Gives this user's key for a game. It is made at the first call, and kept in a private file.</summary>
        /// <param name="game">The game's name. Each has its own keys, so that one game's server cannot log in to another.</param>
        /// <param name="profile">Each profile has its own key, so that two players can share a machine.</param>
        /// <param name="folder">Where to keep it, as for <see cref="RoomOptions.Folder"/>.</param>
        /// <exception cref="IOException">The key cannot be read or kept. A damaged file is never replaced.</exception>
        /// <exception cref="UnauthorizedAccessException">The folder is closed to the user.</exception>
        public static string Get(string game, string profile = "", string? folder = null)
        {
            if (string.IsNullOrEmpty(game))
            {
                throw new ArgumentException("a guest key needs the name of its game", nameof(game));
            }
            string path = Path.Combine(PrivateFile.Folder(folder), "guests", Digest.FileName(game, profile));
            if (!File.Exists(path))
            {
                try
                {
                    PrivateFile.Create(path, Encoding.ASCII.GetBytes(Digest.Hex(Digest.RandomBytes(32))));
                }
                catch (IOException) when (File.Exists(path))
                {
                    // Another copy of the game has just made it.
                }
            }
            string key = File.ReadAllText(path).Trim();
            return key.Length >= 22 && key.Length <= 256 ? key : throw new IOException($"{path} does not hold a guest key");
        }
    }
}
