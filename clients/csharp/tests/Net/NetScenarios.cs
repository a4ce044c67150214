using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;

namespace Deemster.Tests.Net
{
    /// <summary>The transports against real servers, which network_test.go starts. Addresses come with commas between.</summary>
    internal static class NetScenarios
    {
        [Scenario]
        public static void TakesEveryWay(string addresses, string pinned, string lossy)
        {
            foreach (string address in addresses.Split(',').Append(pinned))
            {
                BareClient client = new BareClient(address).Welcomed();
                Carries(client);
                client.Ask("Sail", "match/new");
                Check.True(client.Welcomed(2).Welcome["code"].Text != "", "it has travelled");
                client.Echo("after the travel");
                client.Ask("Kick", "enough");
                Check.Equal(client.Closed().ToString(), "enough (kicked)");
                Lists(address);
                Queues(address);
            }

            string wrong = pinned.Split('#')[0] + "#" + new string('0', 64);
            foreach ((string address, string why) in new[] { (wrong, "fingerprint"), (pinned.Split('#')[0] + "#insecure", "not trusted") })
            {
                CloseReason reason = new BareClient(address).Closed();
                Check.True(reason.Code == CloseCode.Unreachable && reason.Reason.Contains(why), reason.ToString());
                Check.True(Check.Throws<IOException>(() => RoomList.Fetch(address).GetAwaiter().GetResult()).Message.Contains(why));
            }

            string enet = addresses.Split(',')[0];
            Check.Equal(new BareClient(enet, new RoomOptions { Game = "another" }).Closed().Code, CloseCode.WrongGame);
            Wraps(new BareClient(enet).Welcomed());
            Carries(new BareClient(lossy).Welcomed());
            var simulated = new RoomOptions { ComeBack = false, SimulatedDelay = TimeSpan.FromMilliseconds(20), SimulatedLoss = 0.5 };
            Carries(new BareClient(enet, simulated).Welcomed());
        }

        [Scenario]
        public static void OutlastsACutAndARestart(string enet, string proxied)
        {
            BareClient overEnet = new BareClient(enet).Welcomed();
            BareClient overProxy = new BareClient(proxied).Welcomed();
            overProxy.Echo("before the cut");
            Rig.Say("connected");
            Check.Until(() => overProxy.Welcome["resumed"].Bool, BareClient.UpdateAll, "it resumes");
            overProxy.Echo("after the cut");
            Rig.Say("resumed");
            Rig.Hear(BareClient.UpdateAll);
            foreach (BareClient client in new[] { overEnet.Welcomed(2), overProxy.Welcomed(2) })
            {
                client.Hears("joined second");
                client.Echo("after the restart");
            }
        }

        /// <summary>Says which player it is, and leaves at the Go test's word, just before the program ends.</summary>
        [Scenario]
        public static void KeepsASeat(string address, string folder)
        {
            BareClient client = new BareClient(address, new RoomOptions { Folder = folder }).Welcomed();
            GuestKey.Get("game", folder: folder);
            Rig.Say("peer", client.Welcome["peer"].Number);
            Rig.Hear(BareClient.UpdateAll);
            client.Connection.Leave();
        }

        /// <summary>Joins one room through each server of a cluster, so that some are sent on.</summary>
        [Scenario]
        public static void MeetsInACluster(string addresses)
        {
            BareClient[] clients = addresses.Split(',').Select((address, i) =>
            {
                var options = new RoomOptions { Choice = "match/friday", Credential = GuestKey.Get("game", $"player {i}") };
                return new BareClient(address, options).Welcomed();
            }).ToArray();
            Check.Equal(clients.Select(client => client.Welcome["peer"].Number).Distinct().Count(), clients.Length);
            clients[0].Ask("Shout", "to the whole room");
            Array.ForEach(clients, client => client.Hears("to the whole room"));
        }

        /// <summary>Sends what needs one datagram, unreliable fragments on the way back, and PARTs.</summary>
        private static void Carries(BareClient client)
        {
            foreach (int size in new[] { 20, 3000, 50_000, 1_000_000 })
            {
                var text = new StringBuilder($"size {size}");
                while (text.Length < size)
                {
                    text.Append(' ').Append(text.Length);
                }
                client.Echo(text.ToString());
            }
        }

        /// <summary>Takes both of ENet's numbers past 65,535. The server drops a frame that it has had.</summary>
        private static void Wraps(BareClient client)
        {
            byte[] frame = client.Frame();
            for (int round = 0; round < 9; round++)
            {
                for (int i = 0; i < 8000; i++)
                {
                    client.Connection.Send(frame, reliable: true);
                    client.Connection.Send(frame, reliable: false);
                }
                client.Echo($"round {round} is over");
            }
        }

        private static void Lists(string address)
        {
            string map = $"a+b é&{Guid.NewGuid():N}";
            BareClient host = new BareClient(address, new RoomOptions { Choice = "match", Options = { ["map"] = map } }).Welcomed();
            var where = new Dictionary<string, object> { ["map"] = map };
            ListedRoom? room = null;
            Check.Until(() => (room = RoomList.Fetch(address, "match", where).Result.SingleOrDefault()) != null, BareClient.UpdateAll);
            Check.Equal($"{room!.Name} {room.Kind} {room.Seats} {room.Properties["map"]}", $"{host.Welcome["room"].Text} match 4 {map}");
            Check.True(RoomList.Fetch(address).Result.Any(listed => listed.Name == room.Name), "it is among all rooms");
            where["colour"] = 1;
            string refusal = Check.Throws<IOException>(() => RoomList.Fetch(address, "match", where).GetAwaiter().GetResult()).Message;
            Check.True(refusal.Contains("colour"), refusal);
            host.Connection.Leave();
        }

        private static void Queues(string address)
        {
            BareClient[] pair = { new BareClient(address).Welcomed(), new BareClient(address).Welcomed() };
            Array.ForEach(pair, client => client.Ask("Play", ""));
            string[] rooms = pair.Select(client => client.Welcomed(2).Welcome["room"].Text).ToArray();
            Check.True(rooms[0].StartsWith("duel/", StringComparison.Ordinal) && rooms[0] == rooms[1], string.Join(" ", rooms));
            Array.ForEach(pair, client => client.Connection.Leave());
        }
    }
}
