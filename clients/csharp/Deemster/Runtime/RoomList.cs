using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Deemster.Net;
using Deemster.Wire;

namespace Deemster
{
    /// <summary>Lists a server's open rooms. It needs no session.</summary>
    public static class RoomList
    {
        private const int MaxBytes = 4 << 20;
        private const int TimeoutMilliseconds = 10_000;

        /// <summary>Asks for up to 1,000 listed rooms. The fullest that has a free seat comes first.</summary>
        /// <param name="address">The server's address, as for a room.</param>
        /// <param name="kind">Lists only the rooms of this kind.</param>
        /// <param name="where">Lists only the rooms with these properties, each a bool, a number or a string. It needs a kind.</param>
        /// <param name="cancel">Gives up early. It gives up by itself after ten seconds.</param>
        /// <exception cref="ArgumentException">The address or a property is malformed.</exception>
        /// <exception cref="IOException">The task fails with this if the server cannot be reached, or refuses.</exception>
        public static Task<IReadOnlyList<ListedRoom>> Fetch(
            string address, string? kind = null, IReadOnlyDictionary<string, object>? where = null, CancellationToken cancel = default)
        {
            Address server = Address.Parse(address);
            string target = Target(server, kind, where);
            return Task.Run(() => Download(server, target, cancel), cancel);
        }

        /// <summary>
        /// Reads the reply to <c>GET /deemster/rooms</c>. It is for a WebGL build, which has no sockets and so makes the request itself.
        /// </summary>
        /// <exception cref="IOException">The reply is no list of rooms.</exception>
        public static IReadOnlyList<ListedRoom> Parse(ReadOnlySpan<byte> reply)
        {
            try
            {
                return Json.Parse(reply)["rooms"].Items.Select(room => new ListedRoom(room)).ToArray();
            }
            catch (MalformedException error)
            {
                throw new IOException($"the server's reply is no list of rooms: {error.Message}");
            }
        }

        private static string Target(Address server, string? kind, IReadOnlyDictionary<string, object>? where)
        {
            // The first kind is the rooms', and an empty one means any. A second is a property.
            string target = $"{server.Path.TrimEnd('/')}/deemster/rooms?kind={Uri.EscapeDataString(kind ?? "")}";
            foreach (KeyValuePair<string, object> property in where ?? new Dictionary<string, object>())
            {
                target += $"&{Uri.EscapeDataString(property.Key)}={Uri.EscapeDataString(Hello.OptionText(property))}";
            }
            return target;
        }

        private static async Task<IReadOnlyList<ListedRoom>> Download(Address server, string target, CancellationToken cancel)
        {
            using var abort = CancellationTokenSource.CreateLinkedTokenSource(cancel);
            abort.CancelAfter(TimeoutMilliseconds);
            try
            {
                using Stream stream = await Dialer.Connect(server, abort.Token).ConfigureAwait(false);
                HttpReply reply = await Dialer.Get(stream, server, target, "Connection: close\r\n").ConfigureAwait(false);
                if (reply.Status != 200)
                {
                    throw new IOException(await reply.Refusal().ConfigureAwait(false));
                }
                return Parse(await reply.ReadBody(MaxBytes).ConfigureAwait(false));
            }
            catch (Exception error)
            {
                cancel.ThrowIfCancellationRequested();
                string why = abort.IsCancellationRequested ? "the server does not answer" : error.Message;
                throw new IOException($"cannot list the rooms of {server}: {why}", error);
            }
            finally
            {
                abort.Cancel();
            }
        }
    }
}
