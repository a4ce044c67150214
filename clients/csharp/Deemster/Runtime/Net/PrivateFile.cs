using System;
using System.IO;

namespace Deemster.Net
{
    /// <summary>Files that hold secrets.</summary>
    internal static class PrivateFile
    {
        /// <summary>Gives the folder that the game has chosen, or else the default one.</summary>
        public static string Folder(string? chosen)
        {
            if (!string.IsNullOrEmpty(chosen))
            {
                return chosen;
            }
            string data = Environment.GetFolderPath(
                Environment.SpecialFolder.LocalApplicationData, Environment.SpecialFolderOption.DoNotVerify);
            return data != "" ? Path.Combine(data, "deemster") : throw new IOException("the user has no folder for data, so choose one");
        }

        /// <summary>Makes a file that only its user can read. It appears whole, and an existing one is an error.</summary>
        public static void Create(string path, byte[] content)
        {
            string folder = Directory.CreateDirectory(Path.GetDirectoryName(Path.GetFullPath(path))!).FullName;
            string draft = Path.Combine(folder, "draft-" + Path.GetRandomFileName());

            string temporary = NewPrivateFile(folder);
            try
            {
                File.Move(temporary, draft);
                using (var file = new FileStream(draft, FileMode.Open, FileAccess.Write))
                {
                    file.Write(content, 0, content.Length);
                    file.Flush(flushToDisk: true);
                }
                File.Move(draft, path);
            }
            finally
            {
                File.Delete(temporary);
                File.Delete(draft);
            }
        }

        /// <summary>.NET Standard cannot set a file's mode. But a temporary file is made private, and stays so when it is moved.</summary>
        private static string NewPrivateFile(string folder)
        {
            // Android keeps each app's files from the others, and may give Unity no folder for temporary ones.
            if (Environment.GetEnvironmentVariable("ANDROID_DATA") == null)
            {
                return Path.GetTempFileName();
            }
            string path = Path.Combine(folder, Path.GetRandomFileName());
            File.Create(path).Dispose();
            return path;
        }
    }
}
