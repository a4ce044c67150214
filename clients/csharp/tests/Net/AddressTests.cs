using System;
using System.Linq;
using System.Net;
using System.Text;
using Deemster.Net;
using Deemster.Wire;

namespace Deemster.Tests.Net
{
    /// <summary>Nothing here opens a socket or looks a name up.</summary>
    internal static class AddressTests
    {
        private static readonly string pin = new string('a', 64);

        [Test]
        public static void JudgesTheSharedHosts()
        {
            Json cases = Json.Parse(Rig.ReadFile("clients/addresses.json"));
            foreach (string list in new[] { "private", "public", "privateNames", "publicNames" })
            {
                bool isPrivate = list.StartsWith("private", StringComparison.Ordinal);
                Check.True(cases[list].Items.Count > 0, list);
                foreach (string host in cases[list].Items.Select(item => item.Text))
                {
                    string enet = host.Contains(':') ? $"[{host}]:1" : $"{host}:1";
                    var verdicts = new[]
                    {
                        (enet, isPrivate), ($"ws://{enet}", isPrivate), ($"{enet}#", isPrivate),
                        ($"{enet}#INSECURE", true), ($"wss://{enet}", true),
                    };
                    foreach ((string text, bool allowed) in verdicts)
                    {
                        Address address = Address.Parse(text);
                        Check.Equal(address.IsAllowedByName(), allowed, text);
                        if (IPAddress.TryParse(host, out _))
                        {
                            Check.Equal(address.Resolve().Exception?.InnerException?.Message, allowed ? null : address.RefusalOfPublic);
                        }
                    }
                }
            }
        }

        [Test]
        public static void ANumberIsNoNameWithoutADot()
        {
            Check.True(!Address.Parse("ws://3221225985").IsAllowedByName());
            Check.True(!Address.Parse("ws://0xc0000201").IsAllowedByName());
        }

        [Test]
        public static void ReadsEachForm()
        {
            var forms = new[]
            {
                (" Desk:7500 ", "desk:7500 desk 7500"),
                ("[::1]:7500", "[::1]:7500 ::1 7500"),
                ("WS://desk", "ws://desk/ desk 80"),
                ("wss://desk/game/?a=b c#insecure", "wss://desk/game/?a=b%20c desk 443"),
                ($"wss://desk:80#{pin.ToUpperInvariant()}", $"wss://desk:80/#{pin} desk 80"),
            };
            foreach ((string text, string want) in forms)
            {
                Address address = Address.Parse(text);
                Check.Equal($"{address.WithFingerprint} {address.Host} {address.Port}", want);
            }
        }

        [Test]
        public static void RefusesWhatIsMalformed()
        {
            string[] bad =
            {
                "", "desk", "desk:0", "desk:70000", "desk:1/path", ":1", "::1", "http://desk", "enet://desk:1", "ws://", "ws://me@desk",
                "wss://desk#abc", $"wss://desk#{new string('g', 64)}", $"ws://desk#{pin}", $"desk:1#{pin}", "ws://a b", "ws://é",
            };
            foreach (string text in bad)
            {
                Check.Throws<ArgumentException>(() => Address.Parse(text), text);
            }
            string message = Check.Throws<ArgumentException>(() => Address.Parse($"dtls://desk:7500#{pin}")).Message;
            Check.True(message.Contains($"wss://desk:7500#{pin}"), message);
        }

        [Test]
        public static void AServerCannotWeakenTheWay()
        {
            var moves = new (string From, string To, string? Want)[]
            {
                ("a:1", "b:2", "b:2"), ("ws://a", "wss://b", "wss://b/"), ($"wss://a#{pin}", "ws://b:2#insecure", $"wss://b:2/#{pin}"),
                ("wss://a", $"wss://b#{pin}", "wss://b/"), ("wss://a", "ws://b", null), ("wss://a#insecure", "ws://b", null),
                ("wss://a", "b:2", null), ("a:1", "ws://b", null), ("a:1", "dtls://b:2", null),
            };
            foreach ((string from, string to, string? want) in moves)
            {
                Check.Equal(Address.Parse(from).Follow(to)?.WithFingerprint, want, $"{from} to {to}");
            }
            Check.True(!Address.Parse("a:1").Follow("192.0.2.1:1#insecure")!.IsAllowedByName());
            Check.True(Address.Parse("a:1#insecure").Follow("192.0.2.1:1")!.IsAllowedByName());
        }

        [Test]
        public static void HostileAddressesCannotBreakARequest()
        {
            var random = new Random(1);
            Address from = Address.Parse("ws://a");
            string[] good = { "ws://[fe80::1%25eth0]:80/a\r\nb?c=%0d é", "ws://books.xn--a.example:7000/game" };
            int followed = 0;
            for (int i = 0; i < 2000; i++)
            {
                string named = Encoding.UTF8.GetString(Hostile.Mutate(random, Encoding.UTF8.GetBytes(good[i % 2])));
                Address? address = from.Follow(named);
                if (address != null)
                {
                    followed++;
                    _ = address.IsAllowedByName();
                    Check.True(address.ToString().All(letter => letter > ' '), Json.Quote(address.ToString()));
                }
            }
            Check.True(followed > 100, $"{followed} were followed");
        }
    }
}
