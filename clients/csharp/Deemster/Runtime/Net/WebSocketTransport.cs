using System;
using System.IO;
using System.Net.WebSockets;
using System.Security.Cryptography;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Deemster.Net
{
    /// <summary>
    /// The platform's WebSocket, as a transport that is polled. It is read and written on the thread pool. Each direction has two
    /// queues, one for either side, which are swapped under the lock.
    /// </summary>
    internal sealed class WebSocketTransport : ITransport
    {
        private const string Subprotocol = "deemster";
        private const string AcceptSuffix = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"; // From RFC 6455.
        private const int ReadBytes = 16 << 10;
        private const int MaxUnreadBytes = 4 << 20;
        private const int MaxUnsentBytes = 2 * Message.MaxBytes;

        /// <summary>Behind this much, a frame would be stale before it left, so it is dropped.</summary>
        private const int MaxUnsentForUnreliable = 64 << 10;
        private const int BackOffMilliseconds = 10;
        private const int LingerMilliseconds = 2000;

        private readonly CancellationTokenSource abort = new CancellationTokenSource();
        private readonly object gate = new object();
        private readonly Task reading;
        private MessageQueue arrived = new MessageQueue();
        private MessageQueue ready = new MessageQueue();
        private MessageQueue unsent = new MessageQueue();
        private MessageQueue leaving = new MessageQueue();
        private volatile WebSocket? socket;
        private string? failure;
        private bool isWriting;
        private bool isClosing;

        public WebSocketTransport(Address address)
        {
            reading = Task.Run(() => Run(address));
        }

        public bool IsOpen => socket != null;

        public string? Failure
        {
            get
            {
                lock (gate)
                {
                    return ready.IsEmpty && arrived.IsEmpty ? failure : null;
                }
            }
        }

        public void Update(double now)
        {
            lock (gate)
            {
                if (ready.IsEmpty)
                {
                    (ready, arrived) = (arrived, ready);
                }
            }
        }

        public bool TryReceive(out ReadOnlySpan<byte> message) => ready.TryTake(out message);

        public void Send(ReadOnlySpan<byte> message, bool reliable)
        {
            lock (gate)
            {
                if (unsent.Bytes > MaxUnsentBytes)
                {
                    failure ??= "the server is not taking what the client sends";
                }
                else if (reliable || unsent.Bytes < MaxUnsentForUnreliable)
                {
                    unsent.Add(message);
                }
            }
        }

        public void Flush()
        {
            lock (gate)
            {
                if (isWriting || socket == null || (unsent.IsEmpty && !isClosing))
                {
                    return;
                }
                isWriting = true;
            }
            _ = Write(socket);
        }

        public void Close(bool graceful)
        {
            if (!graceful || socket == null)
            {
                abort.Cancel();
                return;
            }
            lock (gate)
            {
                isClosing = true;
            }
            Flush();

            // It is no background thread, so a program that ends right now still says goodbye.
            new Thread(Linger) { Name = "Deemster goodbye" }.Start();
        }

        private static async Task<WebSocket> Upgrade(Stream stream, Address address)
        {
            string key = Convert.ToBase64String(Digest.RandomBytes(16));
            string headers = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n" +
                $"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Protocol: {Subprotocol}\r\n";
            HttpReply reply = await Dialer.Get(stream, address, address.PathAndQuery, headers).ConfigureAwait(false);
            if (reply.Status != 101)
            {
                throw new IOException(await reply.Refusal().ConfigureAwait(false));
            }
            using var hash = new SHA1Managed();
            string accept = Convert.ToBase64String(hash.ComputeHash(Encoding.ASCII.GetBytes(key + AcceptSuffix)));
            if (reply["Sec-WebSocket-Accept"] != accept || reply["Sec-WebSocket-Protocol"] != Subprotocol)
            {
                throw new IOException("the server does not speak Deemster's protocol");
            }
            return WebSocket.CreateFromStream(stream, isServer: false, Subprotocol, Timeout.InfiniteTimeSpan);
        }

        private async Task Run(Address address)
        {
            try
            {
                using Stream stream = await Dialer.Connect(address, abort.Token).ConfigureAwait(false);
                using WebSocket opened = await Upgrade(stream, address).ConfigureAwait(false);
                socket = opened;
                await Read(opened).ConfigureAwait(false);
            }
            catch (Exception error)
            {
                lock (gate)
                {
                    failure ??= error.Message;
                }
            }
        }

        /// <summary>Reads until the connection ends, and then throws.</summary>
        private async Task Read(WebSocket from)
        {
            var message = new ByteBuffer();
            while (true)
            {
                ValueWebSocketReceiveResult part = await from.ReceiveAsync(message.Reserve(ReadBytes), default).ConfigureAwait(false);
                message.Length += part.Count;
                if (part.MessageType == WebSocketMessageType.Close)
                {
                    throw new IOException($"the server has ended the connection {from.CloseStatusDescription}".TrimEnd());
                }
                if (part.MessageType != WebSocketMessageType.Binary || message.Length > Message.MaxBytes)
                {
                    throw new IOException("the server has sent text, or a message of more than 16 MiB");
                }
                if (!part.EndOfMessage)
                {
                    continue;
                }
                while (!TryHandOver(message))
                {
                    await Task.Delay(BackOffMilliseconds, abort.Token).ConfigureAwait(false);
                }
                message.Clear();
            }
        }

        private bool TryHandOver(ByteBuffer message)
        {
            lock (gate)
            {
                if (arrived.Bytes > MaxUnreadBytes)
                {
                    return false;
                }
                arrived.Add(message.Span);
                return true;
            }
        }

        /// <summary>Writes until nothing is left. While the socket takes it all at once, that is on the caller's thread.</summary>
        private async Task Write(WebSocket to)
        {
            try
            {
                bool closes;
                while (TakeUnsent(out closes))
                {
                    while (!leaving.IsEmpty)
                    {
                        await to.SendAsync(leaving.Take(), WebSocketMessageType.Binary, endOfMessage: true, default).ConfigureAwait(false);
                    }
                }
                if (closes)
                {
                    await to.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", default).ConfigureAwait(false);
                }
            }
            catch (Exception)
            {
                // The reader meets the same end, after any CLOSE that says why.
            }
        }

        private bool TakeUnsent(out bool closes)
        {
            lock (gate)
            {
                (unsent, leaving) = (leaving, unsent);
                closes = isClosing;
                isWriting = !leaving.IsEmpty;
                return isWriting;
            }
        }

        private void Linger()
        {
            reading.Wait(LingerMilliseconds);
            abort.Cancel();
        }
    }
}
