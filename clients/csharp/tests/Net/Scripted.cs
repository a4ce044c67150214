using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using Deemster.Net;
using Deemster.Wire;

namespace Deemster.Tests.Net
{
    /// <summary>A connection on simulated time, for which the test plays the server. Its JSON has ' in the place of ".</summary>
    internal sealed class Scripted : ISession
    {
        private const double Frame = 1 / 16.0;

        public Scripted(string address = "ws://a", RoomOptions? options = null)
        {
            options ??= new RoomOptions { ComeBack = false };
            options.Transport = to =>
            {
                Lines.Add(new Line(to, Now) { Failure = Refusing ? "refused" : null });
                return Last;
            };
            Connection = new Connection(address, options, this, new Random(1));
            Connection.Update(Now);
        }

        public Connection Connection { get; }

        public double Now { get; private set; } = 100;

        /// <summary>Whether new attempts fail at once.</summary>
        public bool Refusing { get; set; }

        public List<Line> Lines { get; } = new List<Line>();

        public Line Last => Lines[Lines.Count - 1];

        public List<string> Calls { get; } = new List<string>();

        public Action? OnCall { get; set; }

        public string? Code => Connection.Reason?.Code;

        public static byte[] Encode(byte type, string json) => Encoding.UTF8.GetBytes((char)type + json.Replace('\'', '"'));

        public static byte[] WelcomeOf(string token = "t1", bool resumed = false) => Encode(Message.Welcome,
            $"{{'version':2,'room':'match/X','token':'{token}','key':'key-{token}','grace':15,'resumed':{(resumed ? "true" : "false")}}}");

        public void Step(double seconds = Frame)
        {
            Now += seconds;
            Connection.Update(Now);
            Connection.Flush();
        }

        public void Run(double seconds)
        {
            for (double end = Now + seconds; Now < end;)
            {
                Step();
            }
        }

        public void NextAttempt()
        {
            for (int count = Lines.Count; Lines.Count == count; Step())
            {
                Check.True(Connection.Status != Status.Closed, $"it goes on after {Connection.Reason}");
            }
        }

        public Scripted Say(params byte[] message)
        {
            Last.Incoming.Enqueue(message);
            Step();
            return this;
        }

        public Scripted Say(byte type, string json) => Say(Encode(type, json));

        public Scripted Admit(string token = "t1", bool resumed = false) => Say(WelcomeOf(token, resumed));

        public void Cut()
        {
            Last.Failure = "cut";
            Step();
        }

        void ISession.Welcome(Json welcome, bool further) => Called(further ? "further" : "welcome");

        void ISession.Snapshot(ReadOnlySpan<byte> body) => Called(Rig.ToHex(body));

        void ISession.StatusChanged() => Called(Connection.Status.ToString());

        private void Called(string call)
        {
            Calls.Add(call);
            OnCall?.Invoke();
        }

        internal sealed class Line : ITransport
        {
            public Line(string address, double time)
            {
                Address = address;
                Time = time;
            }

            public string Address { get; }

            public double Time { get; }

            public Queue<byte[]> Incoming { get; } = new Queue<byte[]>();

            public List<byte[]> Sent { get; } = new List<byte[]>();

            public string Hello => Encoding.UTF8.GetString(Sent[0], 1, Sent[0].Length - 1).Replace('"', '\'');

            public bool SaidBye => Graceful == true && Sent.Last().SequenceEqual(new[] { Message.Bye });

            /// <summary>How it was closed, or null while it is not.</summary>
            public bool? Graceful { get; private set; }

            public string? Failure { get; set; }

            public bool IsOpen => Failure == null;

            public void Update(double now) => CheckNotClosed();

            public bool TryReceive(out ReadOnlySpan<byte> message)
            {
                CheckNotClosed();
                bool any = Incoming.TryDequeue(out byte[]? next);
                message = next;
                return any;
            }

            public void Send(ReadOnlySpan<byte> message, bool reliable)
            {
                CheckNotClosed();
                Sent.Add(message.ToArray());
            }

            public void Flush() => CheckNotClosed();

            public void Close(bool graceful)
            {
                CheckNotClosed();
                Graceful = graceful;
            }

            private void CheckNotClosed() => Check.True(Graceful == null, "no call follows Close");
        }
    }
}
