using System;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text;
using Deemster.Wire;

namespace Deemster.Net
{
    /// <summary>
    /// The file by which a game that has restarted gets its player back. Its name ends in a UDP port, which its client keeps bound on
    /// loopback, so that no other running client takes it. A lock on the file would not do, since Mono's hold only within a process.
    /// A client that cannot store anything plays all the same.
    /// </summary>
    internal sealed class StoredSeat
    {
        private const int MaxBytes = 4096;
        private const int KeptDays = 7;

        private readonly string? folder;
        private readonly string prefix;
        private readonly string choice;
        private Socket? port;
        private string? path;

        public StoredSeat(string? folder, Address address, string game, string choice)
        {
            this.folder = folder;
            this.choice = choice;
            prefix = Digest.FileName(address.WithFingerprint, game) + "-";
        }

        private string Folder => Path.Combine(PrivateFile.Folder(folder), "seats");

        /// <summary>Takes a seat that no running client holds, and gives it as the JSON for a HELLO's <c>back</c>.</summary>
        public string? Take()
        {
            try
            {
                var seats = new DirectoryInfo(Folder).GetFiles(prefix + "*")
                    .OrderByDescending(file => file.LastWriteTimeUtc)
                    .OrderByDescending(file => Read(file)?.Choice == choice);
                foreach (FileInfo file in seats)
                {
                    if (!ushort.TryParse(file.Name.Substring(prefix.Length), out ushort number) || number == 0 || !Hold(number))
                    {
                        continue;
                    }
                    // Its last holder may have changed it until now.
                    return Read(file)?.Json;
                }
            }
            catch (Exception error) when (IsOfStorage(error))
            {
                // There is nothing to come back to.
            }
            return null;
        }

        public void Store(string key, string room)
        {
            try
            {
                byte[] content = Encoding.UTF8.GetBytes(Format(key, room, choice));
                if (content.Length > MaxBytes || (path == null && !Hold(0)))
                {
                    return;
                }
                Delete();
                PrivateFile.Create(path!, content);
                DeleteStale();
            }
            catch (Exception error) when (IsOfStorage(error))
            {
                // The next run will be a new player.
            }
        }

        /// <summary>Lets go of the seat, and either leaves it for the next run or deletes it.</summary>
        public void Release(bool keep)
        {
            try
            {
                if (!keep)
                {
                    Delete();
                }
            }
            catch (Exception error) when (IsOfStorage(error))
            {
                // The server ignores a key that has no seat.
            }
            port?.Dispose();
            port = null;
            path = null;
        }

        private static bool IsOfStorage(Exception error) =>
            error is IOException || error is UnauthorizedAccessException || error is NotSupportedException;

        private static string Format(string key, string room, string choice) =>
            $"{{\"key\":{Json.Quote(key)},\"room\":{Json.Quote(room)},\"choice\":{Json.Quote(choice)}}}";

        private static (string Json, string Choice)? Read(FileInfo file)
        {
            try
            {
                if (file.Length > MaxBytes)
                {
                    return null;
                }
                Json seat = Json.Parse(File.ReadAllBytes(file.FullName));
                return (Format(seat["key"].Text, seat["room"].Text, seat["choice"].Text), seat["choice"].Text);
            }
            catch (Exception error) when (error is MalformedException || IsOfStorage(error))
            {
                return null;
            }
        }

        /// <summary>Binds a port, or any free one for 0, and so owns the file that is named after it.</summary>
        private bool Hold(int number)
        {
            string seats = Folder;
            try
            {
                port = Udp.Open(AddressFamily.InterNetwork);
                port.Bind(new IPEndPoint(IPAddress.Loopback, number));
            }
            catch (SocketException)
            {
                port?.Dispose();
                port = null;
                return false;
            }
            path = Path.Combine(seats, prefix + ((IPEndPoint)port.LocalEndPoint).Port.ToString(CultureInfo.InvariantCulture));
            return true;
        }

        private void Delete()
        {
            if (File.Exists(path))
            {
                File.Delete(path);
            }
        }

        /// <summary>Deletes the seats of servers that are no longer visited.</summary>
        private void DeleteStale()
        {
            foreach (FileInfo file in new DirectoryInfo(Folder).GetFiles("????????????????????????-*"))
            {
                if (file.LastWriteTimeUtc < DateTime.UtcNow.AddDays(-KeptDays))
                {
                    file.Delete();
                }
            }
        }
    }
}
