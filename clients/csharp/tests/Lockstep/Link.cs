using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Deemster.Tests.Lockstep
{
    /// <summary>Marks a static method that opens a <see cref="Link"/>.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class CaseAttribute : Attribute { }

    /// <summary>
    /// A real server on a simulated network and clock, which lockstep_test.go runs one frame at a time. A line with the game, the seed
    /// and the two rates opens it. Each frame then comes as lines of "PORT HEX" for its datagrams, and "now NANOSECONDS". This side
    /// answers with any of "send", "network", "slow-store" and "judge", and then with "next" or "close".
    /// </summary>
    internal sealed class Link : IDisposable
    {
        private const double PatienceSeconds = 30;

        private static StreamReader input = null!;
        private static StreamWriter output = null!;

        private readonly List<Cable> cables = new();

        /// <summary>With a frame rate of 0, there is one frame after each tick.</summary>
        public Link(string game = "proving", int seed = 1, int tickRate = 30, int frameRate = 72)
        {
            Say(game, seed, tickRate, frameRate);
            Receive();
        }

        public double Now { get; private set; }
        public List<Player> Players { get; } = new();

        /// <summary>Runs the cases whose Class.Method holds one of the texts, which have commas between.</summary>
        [Scenario]
        private static void PlaysInLockstep(int port, string only)
        {
            using var socket = new TcpClient(AddressFamily.InterNetwork) { NoDelay = true };
            socket.Connect(IPAddress.Loopback, port);
            Rig.Say("connected");
            input = new StreamReader(socket.GetStream());
            output = new StreamWriter(socket.GetStream()) { NewLine = "\n" };
            var cases = Program.Marked<CaseAttribute>().Where(one => only.Split(',').Any(Program.NameOf(one).Contains)).ToList();
            int failed = cases.Count(one => !Program.Passes(one, Array.Empty<string>()));
            Rig.Say(cases.Count - failed, "passed,", failed, "failed");
            Check.True(cases.Count > 0 && failed == 0, "all cases pass");
        }

        public static void Say(params object[] words) =>
            output.WriteLine(string.Join(" ", words.Select(word => Convert.ToString(word, CultureInfo.InvariantCulture))));

        /// <summary>Gives each direction a delay, a jitter and a loss. The first two are in milliseconds.</summary>
        public static void Network(int delay, int jitter = 0, double loss = 0) => Say("network", delay, jitter, loss);

        /// <summary>A round trip of 150 ms, with 5% loss each way.</summary>
        public static void BadNetwork() => Network(70, 10, 0.05);

        public Cable Dial()
        {
            cables.Add(new Cable(cables.Count + 1));
            return cables[^1];
        }

        /// <summary>Adds a player of the proving game, and waits for its athlete.</summary>
        public Player Join()
        {
            var player = new Player(this);
            Until(() => player.Athletes.Mine != null && player.Pucks.Count > 0, "a player has joined");
            return player;
        }

        public void Frame()
        {
            Say("next");
            Receive();
            Players.ForEach(player => player.Update(Now));
            cables.ForEach(cable => cable.Linger(Now));
        }

        public void Run(double seconds)
        {
            for (double end = Now + seconds; Now < end;)
            {
                Frame();
            }
        }

        public void Until(Func<bool> condition, string what, [CallerLineNumber] int line = 0)
        {
            for (double end = Now + PatienceSeconds; !condition(); Frame())
            {
                if (Now > end)
                {
                    throw new CheckException(line, what, $"gave up; {string.Join("; ", Players.Select(one => one.Room.CloseReason))}");
                }
            }
        }

        public T Await<T>(Task<T> task, [CallerLineNumber] int line = 0)
        {
            Until(() => task.IsCompleted, "a request has settled", line);
            return task.Result;
        }

        public void Dispose()
        {
            Say("close");
            output.Flush();
        }

        private void Receive()
        {
            output.Flush();
            while (true)
            {
                string[] words = (input.ReadLine() ?? throw new EndOfStreamException("The Go test has ended.")).Split(' ');
                if (words[0] == "now")
                {
                    Now = long.Parse(words[1], CultureInfo.InvariantCulture) / 1e9;
                    return;
                }
                cables[int.Parse(words[0], CultureInfo.InvariantCulture) - 1].Arrive(Rig.FromHex(words[1]));
            }
        }
    }
}
