using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text;
using Deemster.Net;
using Deemster.Wire;

namespace Deemster.Tests.Net
{
    /// <summary>Just enough of a client to keep a real server talking. It reads the heads of snapshots, and searches the rest.</summary>
    internal sealed class BareClient : ISession
    {
        private static readonly Stopwatch clock = Stopwatch.StartNew();
        private static readonly List<BareClient> all = new List<BareClient>();

        private readonly List<byte[]> snapshots = new List<byte[]>();
        private readonly List<byte[]> requests = new List<byte[]>();
        private long step;
        private long frame;
        private int joins;

        public BareClient(string address, RoomOptions? options = null)
        {
            Connection = new Connection(address, options ?? new RoomOptions { ComeBack = false }, this);
            all.Add(this);
        }

        public Connection Connection { get; }

        public Json Welcome { get; private set; } = null!;

        public static void UpdateAll()
        {
            foreach (BareClient client in all)
            {
                client.Connection.Update(clock.Elapsed.TotalSeconds);
                client.Connection.Send(client.Frame(), reliable: false);
                client.Connection.Flush();
            }
        }

        /// <summary>Waits until it has joined so many times. Resuming, as after a stall of the machine, does not count.</summary>
        public BareClient Welcomed(int times = 1)
        {
            Until(() => joins >= times, $"join {times}");
            return this;
        }

        public CloseReason Closed()
        {
            Check.Until(() => Connection.Reason != null, UpdateAll, "it closes");
            return Connection.Reason!;
        }

        /// <summary>Sends a request whose one field is a string.</summary>
        public void Ask(string name, string text)
        {
            int kind = Welcome["requests"].Items.ToList().FindIndex(request => request["name"].Text == name);
            byte[] value = Counted(Encoding.UTF8.GetBytes(text));
            requests.Add(Numbers(3, requests.Count + 1, kind, 0, 0, 0, 0).Concat(Counted(value)).ToArray());
            Connection.Send(requests.Last(), reliable: true);
        }

        public void Echo(string text)
        {
            Ask("Echo", text);
            Hears(text);
        }

        /// <summary>Waits for a snapshot that has this text.</summary>
        public void Hears(string text)
        {
            byte[] wanted = Encoding.UTF8.GetBytes(text);
            bool Found()
            {
                bool found = snapshots.Any(snapshot => snapshot.AsSpan().IndexOf(wanted) >= 0);
                snapshots.Clear();
                return found;
            }
            Until(Found, $"it hears {text.Substring(0, Math.Min(text.Length, 40))}");
        }

        /// <summary>Gives a frame that acknowledges the newest snapshot.</summary>
        public byte[] Frame() => Numbers(2, ++frame, step, 0, 0, 0, 0, 0, 0, 0, 0).ToArray();

        void ISession.Welcome(Json welcome, bool further)
        {
            Welcome = welcome;
            if (!welcome["resumed"].Bool)
            {
                joins++;
                step = frame = 0;
                requests.Clear();
            }
            requests.ForEach(request => Connection.Send(request, reliable: true));
        }

        void ISession.Snapshot(ReadOnlySpan<byte> body)
        {
            long number = 0;
            int at = 0;
            do
            {
                number |= (long)(body[at] & 0x7f) << (7 * at);
            }
            while (body[at++] >= 0x80);
            bool follows = (body[at] & 4) != 0;
            if (follows ? number == step + 1 : number > step)
            {
                step = number;
                snapshots.Add(body.ToArray());
            }
        }

        void ISession.StatusChanged() { }

        private static byte[] Counted(byte[] bytes) => Numbers(bytes.Length).Concat(bytes).ToArray();

        private static IEnumerable<byte> Numbers(params long[] numbers)
        {
            foreach (long number in numbers)
            {
                long rest = number;
                for (; rest >= 0x80; rest >>= 7)
                {
                    yield return (byte)(rest | 0x80);
                }
                yield return (byte)rest;
            }
        }

        private void Until(Func<bool> condition, string what) => Check.Until(condition, () =>
        {
            Check.True(Connection.Reason == null, $"{what}, before it closes with {Connection.Reason}");
            UpdateAll();
        }, what);
    }
}
