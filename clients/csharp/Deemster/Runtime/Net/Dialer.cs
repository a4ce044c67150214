using System;
using System.IO;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Authentication;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Deemster.Net
{
    /// <summary>
    /// Makes HTTP requests on connections of its own. The platform's clients do not tell which IP address they reach, and Mono's
    /// <c>ClientWebSocket</c> cannot pin a certificate.
    /// </summary>
    internal static class Dialer
    {
        private const int MillisecondsPerAddress = 1500;

        /// <summary>Connects by TCP, and by TLS if the address asks for it. Cancelling closes the stream, at any later time too.</summary>
        public static async Task<Stream> Connect(Address address, CancellationToken cancel)
        {
            IPEndPoint[] targets = await address.Resolve().ConfigureAwait(false);
            Socket? socket = null;
            for (int i = 0; socket == null; i++)
            {
                socket = await TryConnect(targets[i], i == targets.Length - 1, cancel).ConfigureAwait(false);
            }
            Stream stream = new NetworkStream(socket, ownsSocket: true);
            return address.IsEncrypted ? await Encrypt(stream, address).ConfigureAwait(false) : stream;
        }

        /// <summary>Sends a GET with these further lines in its head, and reads the head of the reply.</summary>
        public static async Task<HttpReply> Get(Stream stream, Address address, string target, string headers)
        {
            byte[] request = Encoding.ASCII.GetBytes($"GET {target} HTTP/1.1\r\nHost: {address.Authority}\r\n{headers}\r\n");
            await stream.WriteAsync(request, 0, request.Length).ConfigureAwait(false);
            return await HttpReply.Read(stream).ConfigureAwait(false);
        }

        /// <summary>Gives null if there is another IP address to try, and this one fails or is slow.</summary>
        private static async Task<Socket?> TryConnect(IPEndPoint target, bool isLast, CancellationToken cancel)
        {
            cancel.ThrowIfCancellationRequested();
            Socket? socket = null;
            try
            {
                socket = new Socket(target.AddressFamily, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
                cancel.Register(socket.Dispose);
                Task connecting = Task.Factory.FromAsync(socket.BeginConnect, socket.EndConnect, target, null);
                if (!isLast && await Task.WhenAny(connecting, Task.Delay(MillisecondsPerAddress)).ConfigureAwait(false) != connecting)
                {
                    throw new SocketException((int)SocketError.TimedOut);
                }
                await connecting.ConfigureAwait(false);
                return socket;
            }
            catch (SocketException) when (!isLast)
            {
                socket?.Dispose();
                return null;
            }
        }

        private static async Task<Stream> Encrypt(Stream plain, Address address)
        {
            string? distrust = null;
            var stream = new SslStream(plain, leaveInnerStreamOpen: false, (_, certificate, _, errors) =>
            {
                distrust = address.Distrust(certificate, errors);
                return distrust == null;
            });
            try
            {
                await stream.AuthenticateAsClientAsync(address.Host).ConfigureAwait(false);
                return stream;
            }
            catch (Exception error)
            {
                stream.Dispose();
                string cause = error.GetBaseException().Message;
                throw new AuthenticationException(distrust ?? $"TLS has failed, so the server may take only ws:// ({cause})");
            }
        }
    }
}
