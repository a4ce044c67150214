using System;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Text;
using Deemster.Net;

namespace Deemster.Tests.Net
{
    internal static class HttpTests
    {
        private const string Rooms = "{\"rooms\":[{\"name\":\"m/X\",\"taken\":1,\"properties\":{\"map\":\"cave\",\"level\":3}}]}";

        private static readonly string[] replies =
        {
            $"HTTP/1.1 200 OK\r\ncontent-length: {Rooms.Length}\r\n\r\n{Rooms}more",
            $"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;x\r\n{{\r\n{Rooms.Length - 1:x}\r\n{Rooms.Substring(1)}\r\n0\r\n\r\n",
            $"HTTP/1.0 200 OK\r\n\r\n{Rooms}",
        };

        [Test]
        public static void ReadsEachKindOfBodyWithinItsLimit()
        {
            foreach (byte[] reply in replies.Select(Encoding.ASCII.GetBytes))
            {
                ListedRoom room = RoomList.Parse(Body(reply, Rooms.Length)).Single();
                Check.Equal($"{room.Name} {room.Taken} {room.Properties["map"]} {room.Properties["level"]}", "m/X 1 cave 3");
                Check.Throws<IOException>(() => Body(reply, Rooms.Length - 1));
            }
        }

        [Test]
        public static void HostileRepliesOnlyEverFail()
        {
            var random = new Random(1);
            int failed = 0;
            for (int i = 0; i < 300; i++)
            {
                try
                {
                    RoomList.Parse(Body(Hostile.Mutate(random, Encoding.ASCII.GetBytes(replies[i % 3])), 1000));
                }
                catch (IOException)
                {
                    failed++;
                }
            }
            Check.True(failed > 150, $"{failed} failed");
        }

        [Test]
        public static void AWebSocketFailsOnWhatAServerMayNotSend()
        {
            Check.True(FailureAfter(_ => "HTTP/1.1 302 Found\r\nLocation: /other\r\n\r\n", "").Contains("302"));
            Check.True(FailureAfter(_ => "HTTP/1.1 101 OK\r\n" + new string('x', 9000), "").Contains("too large"));
            Check.True(FailureAfter(_ => Upgrade("wrong"), "").Contains("does not speak"));
            Check.True(FailureAfter(Upgrade, "810161").Contains("text"));
            Check.True(FailureAfter(Upgrade, "827f0000010000000000", zeros: Message.MaxBytes + 65536).Contains("16 MiB"));
            Check.True(FailureAfter(Upgrade, "8f00") != "", "an unknown opcode");
        }

        private static byte[] Body(byte[] reply, int maxBytes) =>
            HttpReply.Read(new MemoryStream(reply)).GetAwaiter().GetResult().ReadBody(maxBytes).GetAwaiter().GetResult();

        private static string Upgrade(string key)
        {
            using var hash = new SHA1Managed();
            string accept = Convert.ToBase64String(hash.ComputeHash(Encoding.ASCII.GetBytes(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")));
            return $"HTTP/1.1 101 OK\r\nSec-WebSocket-Accept: {accept}\r\nSec-WebSocket-Protocol: deemster\r\n\r\n";
        }

        /// <summary>Answers a transport's handshake, sends bytes and then so many zeros, and gives why it fails.</summary>
        private static string FailureAfter(Func<string, string> answer, string hex, int zeros = 0)
        {
            var listener = new TcpListener(IPAddress.Loopback, 0);
            listener.Start();
            var transport = new WebSocketTransport(Address.Parse($"ws://{listener.LocalEndpoint}"));
            Check.Until(listener.Pending, () => { }, "it connects");
            using Socket server = listener.AcceptSocket();
            listener.Stop();
            var request = new StreamReader(new NetworkStream(server));
            string key = "";
            for (string line = request.ReadLine(); line != ""; line = request.ReadLine())
            {
                key = line.StartsWith("Sec-WebSocket-Key: ", StringComparison.Ordinal) ? line.Split(' ')[1] : key;
            }
            server.Send(Encoding.ASCII.GetBytes(answer(key)).Concat(Rig.FromHex(hex)).ToArray());
            server.Send(new byte[zeros], 0, zeros, SocketFlags.None, out _);
            Check.Until(() => transport.Failure != null, () => transport.Update(0), "it fails");
            transport.Close(graceful: false);
            return transport.Failure!;
        }
    }
}
