using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Text;
using System.Threading.Tasks;

namespace Deemster.Net
{
    /// <summary>A reply in HTTP/1.1. One that is malformed or too large throws <see cref="IOException"/>.</summary>
    internal sealed class HttpReply
    {
        private const int MaxLineBytes = 8 << 10;
        private const int MaxHeaders = 100;
        private const int ReadBytes = 16 << 10;

        private readonly Stream stream;
        private readonly Dictionary<string, string> headers = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);

        private HttpReply(Stream stream)
        {
            this.stream = stream;
        }

        public int Status { get; private set; }

        /// <summary>Gives a header, or "".</summary>
        public string this[string name] => headers.TryGetValue(name, out string? value) ? value : "";

        /// <summary>Reads the head, and not a byte more, since a WebSocket's frames may follow.</summary>
        public static async Task<HttpReply> Read(Stream stream)
        {
            var reply = new HttpReply(stream);
            string[] first = (await reply.ReadLine().ConfigureAwait(false)).Split(' ');
            if (first.Length < 2 || !first[0].StartsWith("HTTP/1.", StringComparison.Ordinal))
            {
                throw Malformed();
            }
            reply.Status = Number(first[1], NumberStyles.None);
            for (int i = 0; i <= MaxHeaders; i++)
            {
                string[] header = (await reply.ReadLine().ConfigureAwait(false)).Split(new[] { ':' }, 2);
                if (header.Length < 2)
                {
                    return header[0] == "" ? reply : throw Malformed();
                }
                reply.headers[header[0]] = header[1].Trim();
            }
            throw Malformed();
        }

        public async Task<byte[]> ReadBody(int maxBytes)
        {
            var body = new ByteBuffer();
            if (this["Transfer-Encoding"].Equals("chunked", StringComparison.OrdinalIgnoreCase))
            {
                await ReadChunks(body, maxBytes).ConfigureAwait(false);
            }
            else
            {
                int? length = this["Content-Length"] == "" ? (int?)null : Number(this["Content-Length"], NumberStyles.None);
                await Append(body, length, maxBytes).ConfigureAwait(false);
            }
            return body.Span.ToArray();
        }

        /// <summary>Says why the request has failed, with the line of text that a Deemster server gives.</summary>
        public async Task<string> Refusal()
        {
            string refusal = $"the server has answered with the status {Status}";
            if (!this["Content-Type"].StartsWith("text/plain", StringComparison.Ordinal))
            {
                return refusal;
            }
            return $"{refusal}: {Encoding.UTF8.GetString(await ReadBody(MaxLineBytes).ConfigureAwait(false)).Trim()}";
        }

        private static IOException Malformed() => new IOException("the server's reply is not HTTP, or is too large");

        private static int Number(string text, NumberStyles style) =>
            int.TryParse(text, style, CultureInfo.InvariantCulture, out int number) && number >= 0 ? number : throw Malformed();

        private async Task ReadChunks(ByteBuffer body, int maxBytes)
        {
            while (true)
            {
                string head = await ReadLine().ConfigureAwait(false);
                int size = Number(head.Split(';')[0], NumberStyles.HexNumber);
                if (size == 0)
                {
                    return;
                }
                await Append(body, size, maxBytes).ConfigureAwait(false);
                await ReadLine().ConfigureAwait(false);
            }
        }

        /// <summary>Reads so many bytes, or for null all until the stream ends.</summary>
        private async Task Append(ByteBuffer body, int? count, int maxBytes)
        {
            for (int left = count ?? int.MaxValue; left > 0;)
            {
                int wanted = body.Reserve(Math.Min(left, ReadBytes)).Length;
                int read = await stream.ReadAsync(body.Array, body.Length, wanted).ConfigureAwait(false);
                body.Length += read;
                left -= read;
                if (body.Length > maxBytes || (read == 0 && count != null))
                {
                    throw Malformed();
                }
                if (read == 0)
                {
                    return;
                }
            }
        }

        private async Task<string> ReadLine()
        {
            var line = new StringBuilder();
            var next = new byte[1];
            while (line.Length < MaxLineBytes)
            {
                if (await stream.ReadAsync(next, 0, 1).ConfigureAwait(false) == 0)
                {
                    throw new IOException("the server has ended the connection");
                }
                if (next[0] == '\n')
                {
                    return line.ToString().TrimEnd('\r');
                }
                line.Append((char)next[0]);
            }
            throw Malformed();
        }
    }
}
