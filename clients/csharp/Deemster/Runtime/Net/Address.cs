using System;
using System.Linq;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Cryptography.X509Certificates;
using System.Threading.Tasks;

namespace Deemster.Net
{
    /// <summary>A server's address, and whom a connection to it may trust.</summary>
    internal sealed class Address
    {
        private const string Enet = "enet";
        private const string Insecure = "insecure";

        private static readonly string[] privateDomains = { ".localhost", ".local", ".lan", ".internal", ".home.arpa" };

        private readonly Uri uri;

        /// <summary>What follows the <c>#</c>, in lower case: nothing, a fingerprint or <c>insecure</c>.</summary>
        private readonly string mark;

        private Address(Uri uri, string mark)
        {
            this.uri = uri;
            this.mark = mark;
        }

        public bool IsWebSocket => uri.Scheme != Enet;

        public bool IsEncrypted => uri.Scheme == "wss";

        public string Host => uri.HostNameType == UriHostNameType.IPv6 ? uri.DnsSafeHost : uri.Host;

        public int Port => uri.Port >= 0 ? uri.Port : IsEncrypted ? 443 : 80;

        /// <summary>The host and any port, as in an HTTP request.</summary>
        public string Authority => uri.IsDefaultPort ? uri.Host : $"{uri.Host}:{Port}";

        public string Path => uri.AbsolutePath;

        public string PathAndQuery => uri.PathAndQuery;

        /// <summary>The address with any fingerprint, for a game's own transport.</summary>
        public string WithFingerprint => IsPinned ? $"{this}#{mark}" : ToString();

        public string RefusalOfPublic =>
            $"{this} is a public address, and the connection would not be encrypted. Use the server's wss:// address, " +
            "or end this one with #insecure";

        private bool IsPinned => mark != "" && mark != Insecure;

        private bool MayBePublic => IsEncrypted || mark == Insecure;

        /// <summary>Reads an address that the game has given.</summary>
        /// <exception cref="ArgumentException">It is malformed, or is for DTLS.</exception>
        public static Address Parse(string address)
        {
            string[] parts = (address ?? throw new ArgumentNullException(nameof(address))).Trim().Split(new[] { '#' }, 2);
            string mark = parts.Length > 1 ? parts[1].ToLowerInvariant() : "";
            if (parts[0].StartsWith("dtls://", StringComparison.OrdinalIgnoreCase))
            {
                string instead = "wss" + address.Trim().Substring("dtls".Length);
                throw new ArgumentException($".NET has no DTLS, so connect to {instead} instead", nameof(address));
            }
            Uri? uri = ParseUri(parts[0]);
            if (uri == null)
            {
                throw new ArgumentException(
                    $"\"{parts[0]}\" is not HOST:PORT, ws://HOST or wss://HOST, in ASCII, with a port up to 65535", nameof(address));
            }
            var parsed = new Address(uri, mark);
            if (parsed.IsPinned && (mark.Length != 64 || !mark.All(Uri.IsHexDigit)))
            {
                throw new ArgumentException("the # has to be followed by 64 hexadecimal digits, or by \"insecure\"", nameof(address));
            }
            if (parsed.IsPinned && !parsed.IsEncrypted)
            {
                throw new ArgumentException("a fingerprint needs a wss:// address", nameof(address));
            }
            return parsed;
        }

        public static bool IsPrivate(IPAddress ip)
        {
            byte[] bytes = (ip.IsIPv4MappedToIPv6 ? ip.MapToIPv4() : ip).GetAddressBytes();
            if (bytes.Length == 16)
            {
                bool isLoopbackOrAny = bytes.Take(15).All(part => part == 0) && bytes[15] <= 1;
                return isLoopbackOrAny || (bytes[0] & 0xfe) == 0xfc || ip.IsIPv6LinkLocal;
            }
            return bytes[0] switch
            {
                0 => bytes.All(part => part == 0),
                10 => true,
                100 => (bytes[1] & 0xc0) == 64,
                127 => true,
                169 => bytes[1] == 254,
                172 => (bytes[1] & 0xf0) == 16,
                192 => bytes[1] == 168,
                _ => false,
            };
        }

        /// <summary>
        /// Reads an address that the server at this one has named, and gives it this one's mark. Gives null if it is malformed, is for
        /// the other transport, or would drop the encryption.
        /// </summary>
        public Address? Follow(string named)
        {
            string text = named.Split('#')[0];
            if (IsPinned && text.StartsWith("ws://", StringComparison.OrdinalIgnoreCase))
            {
                text = "wss" + text.Substring("ws".Length);
            }
            Uri? parsed = ParseUri(text);
            if (parsed == null)
            {
                return null;
            }
            var next = new Address(parsed, mark);
            return next.IsWebSocket == IsWebSocket && (next.IsEncrypted || !IsEncrypted) ? next : null;
        }

        /// <summary>Whether a connection may be made, going by the name alone. It is for a transport whose lookup cannot be seen.</summary>
        public bool IsAllowedByName()
        {
            if (MayBePublic)
            {
                return true;
            }
            string name = Host.TrimEnd('.').ToLowerInvariant();
            if (IPAddress.TryParse(name, out IPAddress? ip))
            {
                return IsPrivate(ip);
            }
            return !name.Contains('.') || privateDomains.Any(domain => name.EndsWith(domain, StringComparison.Ordinal));
        }

        /// <summary>Gives the IP addresses that a connection may go to, IPv4 first. It fails if there is none, and never blocks.</summary>
        public async Task<IPEndPoint[]> Resolve()
        {
            IPAddress[] found = IPAddress.TryParse(Host, out IPAddress? literal)
                ? new[] { literal }
                : await Task.Run(() => Dns.GetHostAddressesAsync(Host)).ConfigureAwait(false);
            if (found.Length == 0)
            {
                throw new SocketException((int)SocketError.HostNotFound);
            }
            IPEndPoint[] allowed = found
                .Where(ip => MayBePublic || IsPrivate(ip))
                .Select(ip => ip.IsIPv4MappedToIPv6 ? ip.MapToIPv4() : ip)
                .OrderBy(ip => ip.AddressFamily != AddressFamily.InterNetwork)
                .Select(ip => new IPEndPoint(ip, Port))
                .ToArray();
            return allowed.Length > 0 ? allowed : throw new WebException(RefusalOfPublic);
        }

        /// <summary>Gives why a certificate is not to be trusted, or null if it is.</summary>
        public string? Distrust(X509Certificate? certificate, SslPolicyErrors errors)
        {
            if (!IsPinned)
            {
                const string advice = "if it has no domain, use the address with #fingerprint that it prints";
                return errors == SslPolicyErrors.None ? null : $"the server's certificate is not trusted ({errors}); {advice}";
            }
            bool matches = certificate != null && Digest.Sha256(certificate.GetRawCertData()) == mark;
            return matches ? null : "the server's certificate does not have the fingerprint in the address";
        }

        public override string ToString() => IsWebSocket ? $"{uri.Scheme}://{Authority}{PathAndQuery}" : Authority;

        private static Uri? ParseUri(string text)
        {
            bool isUrl = text.Contains("://");
            if (!Uri.TryCreate(isUrl ? text : $"{Enet}://{text}", UriKind.Absolute, out Uri? uri) || uri.UserInfo != "" || !HasHost(uri))
            {
                return null;
            }
            bool fits = isUrl ? (uri.Scheme == "ws" || uri.Scheme == "wss") && uri.Port != 0 : uri.Port > 0 && uri.PathAndQuery == "/";
            return fits ? uri : null;
        }

        /// <summary>A name has to be in its ASCII form already, since Mono's conversion throws on some input.</summary>
        private static bool HasHost(Uri uri) =>
            uri.HostNameType != UriHostNameType.Basic && uri.Host != "" && uri.Host.All(letter => letter < 0x80);
    }
}
