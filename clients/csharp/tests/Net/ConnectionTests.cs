using System;
using System.Linq;
using Deemster.Net;
using Deemster.Wire;

namespace Deemster.Tests.Net
{
    internal static class ConnectionTests
    {
        [Test]
        public static void GreetsAndResumes()
        {
            var options = new RoomOptions { ComeBack = false, Game = "g", Choice = "match", Credential = "old" };
            options.Options["map"] = "cave";
            options.Options["odds"] = 0.1f;
            options.Options["hard"] = true;
            var script = new Scripted("ws://a", options);
            const string given = "'options':{'map':'cave','odds':0.1,'hard':true}";
            Check.Equal(script.Last.Hello, $"{{'version':2,'game':'g','room':'match',{given},'credential':'old'}}");
            script.Connection.Send(new byte[] { 2 }, reliable: false);
            Check.Equal(script.Last.Sent.Count, 1, "nothing is sent before the WELCOME");

            script.Say(2, 0xaa).Say(99, 1).Say().Admit().Say(2, 0xbb).Admit("further", resumed: true);
            script.Connection.Credential = "new";
            script.Cut();
            script.NextAttempt();
            Check.Equal(script.Last.Hello, $"{{'version':2,'game':'g','room':'match/X',{given},'resume':'t1','credential':'new'}}");
            script.Say(2, 0xcc).Admit("t2", resumed: true);
            script.Connection.Leave();
            Check.Equal(string.Join(" ", script.Calls), "welcome Connected bb further Reconnecting welcome Connected Closed");
            Check.True(script.Code == CloseCode.Left && script.Last.SaidBye && script.Lines[0].Graceful == false);
        }

        [Test]
        public static void RefusesBadOptions()
        {
            Check.Throws<ArgumentException>(() => new Scripted("a:1", new RoomOptions { Options = { ["a"] = double.NaN } }));
            Check.Throws<ArgumentException>(() => new Scripted("a:1", new RoomOptions { Options = { ["a"] = new object() } }));
            Check.Throws<ArgumentException>(() => new Scripted("a:1", new RoomOptions { SimulatedLoss = 5 }));
            var script = new Scripted("a:1", new RoomOptions { ComeBack = false, Credential = new string('x', Hello.MaxBytes) });
            Check.True(script.Code == CloseCode.Refused && script.Last.Sent.Count == 0);
        }

        [Test]
        public static void AFirstConnectionIsTriedOnce()
        {
            var cut = new Scripted();
            cut.Cut();
            Check.True(cut.Code == CloseCode.Unreachable && cut.Lines.Count == 1);
            Check.Equal(new Scripted().Say(Message.Close, "{'code':'busy'}").Code, CloseCode.Busy);

            var silent = new Scripted();
            silent.Step(60);
            Check.Equal(silent.Code, null, "after the game's own stall");
            silent.Run(9);
            Check.Equal(silent.Code, CloseCode.Unreachable);
        }

        [Test]
        public static void NoPlainConnectionGoesToAPublicAddress()
        {
            var direct = new Scripted("ws://192.0.2.1");
            Check.True(direct.Lines.Count == 0 && direct.Code == CloseCode.Unreachable);
            Check.True(direct.Connection.Reason!.Reason.Contains("wss://") && direct.Connection.Reason.Reason.Contains("#insecure"));
            Check.Equal(new Scripted("ws://192.0.2.1#insecure").Last.Address, "ws://192.0.2.1/");

            Scripted led = new Scripted().Admit().Say(Message.Servers, "{'addresses':['ws://192.0.2.2#insecure']}");
            led.Refusing = true;
            led.Say(Message.Move, "{'address':'ws://192.0.2.1#insecure'}").Run(16);
            Check.True(led.Lines.Count > 1 && led.Lines.All(line => line.Address == "ws://a/"));
        }

        [Test]
        public static void SilenceIsALossAndTheGraceEnds()
        {
            Scripted script = new Scripted().Admit();
            script.Refusing = true;
            script.Run(4.9);
            Check.Equal(script.Connection.Status, Status.Connected);
            script.Run(15);
            Check.Equal(script.Connection.Status, Status.Reconnecting);
            script.Run(0.2);
            Check.Equal(script.Code, CloseCode.Lost);
            Check.Equal(script.Lines.Count, 31, "attempts, two a second");
        }

        [Test]
        public static void KeepTryingOutlastsAnyOutageButNoKick()
        {
            var script = new Scripted("ws://a", new RoomOptions { ComeBack = false, KeepTrying = true });
            script.Say(Message.Close, "{'code':'busy'}");
            script.Refusing = true;
            script.Run(100);
            Check.True(script.Connection.Status == Status.Connecting && script.Lines.Count is > 22 and < 200, "before the first WELCOME");
            script.Refusing = false;
            script.NextAttempt();
            script.Admit().Refusing = true;
            script.Run(200);
            Check.Equal(script.Connection.Status, Status.Reconnecting);
            script.Refusing = false;
            script.NextAttempt();
            Check.Equal(script.Admit().Connection.Status, Status.Connected);
            Check.Equal(script.Say(Message.Close, "{'code':'kicked'}").Code, CloseCode.Kicked);
            Check.Equal(new Scripted("ws://192.0.2.1", new RoomOptions { ComeBack = false, KeepTrying = true }).Code, CloseCode.Unreachable);
        }

        [Test]
        public static void WaitOutlastsTheGrace()
        {
            Scripted script = new Scripted().Admit();
            script.Cut();
            script.NextAttempt();
            for (int i = 0; i < 60; i++)
            {
                script.Say(Message.Wait).Run(1);
            }
            Check.True(script.Admit("t2").Connection.Status == Status.Connected && script.Lines.Count == 2);
        }

        [Test]
        public static void APassingCodeIsWaitedOutAtRandom()
        {
            Scripted script = new Scripted().Admit().Say(Message.Close, "{'code':'stopping'}");
            double stoppedAt = script.Now;
            script.NextAttempt();
            script.Refusing = true;
            script.Say(Message.Close, "{'code':'busy','reason':'later'}").Run(stoppedAt + 59.9 - script.Now);
            Check.Equal(script.Code, null);
            script.Run(0.2);
            Check.Equal(script.Connection.Reason?.ToString(), "later (busy)");
            double[] waits = script.Lines.Zip(script.Lines.Skip(1), (earlier, later) => later.Time - earlier.Time).ToArray();
            Check.True(waits.Min() >= 0.25 && waits.Min() < 0.5 && waits.Max() > 1.7 && waits.Max() < 2.2);
        }

        [Test]
        public static void AnyOtherCloseIsFinal()
        {
            foreach ((string json, string code) in new[] { ("{'code':'kicked'}", "kicked"), ("{'code':'new'}", "new"), ("{}", "refused") })
            {
                Scripted script = new Scripted().Admit().Say(Message.Close, json);
                script.Run(5);
                Check.True(script.Code == code && script.Lines.Count == 1 && !script.Last.SaidBye, json);
            }
        }

        [Test]
        public static void GoesRoundTheCluster()
        {
            Scripted script = new Scripted("a:1").Say(Message.Move, "{'address':'b:1'}");
            script.NextAttempt();
            script.Admit().Say(Message.Servers, "{'addresses':['old:1']}");
            script.Say(Message.Servers, "{'addresses':['c:1','ws://other','d:1','c:1']}").Cut();
            script.Run(9);
            Check.Equal(string.Join(" ", script.Lines.Select(line => line.Address)), "a:1 b:1 c:1 d:1 a:1 b:1 c:1");
            Check.Near(script.Lines[3].Time - script.Lines[2].Time, 2, 0.1);
        }

        [Test]
        public static void ATicketIsGoodForOneAttempt()
        {
            Scripted script = new Scripted().Admit().Say(Message.Move, "{'address':'ws://b','room':'zone/n','ticket':'x'}");
            script.Step();
            Check.Equal(script.Last.Address + script.Last.Hello, "ws://b/{'version':2,'room':'zone/n','ticket':'x','resume':'t1'}");
            Check.True(script.Connection.Status == Status.Reconnecting && !script.Lines[0].SaidBye);
            script.Cut();
            script.NextAttempt();
            Check.Equal(script.Last.Address + script.Last.Hello, "ws://a/{'version':2,'room':'zone/n','resume':'t1'}");
        }

        [Test]
        public static void SomeMovesAreNotFollowed()
        {
            Check.Equal(new Scripted("wss://a").Admit().Say(Message.Move, "{'address':'ws://b'}").Code, CloseCode.Moved);
            var script = new Scripted();
            for (int i = 0; i < 8; i++)
            {
                script.Say(Message.Move, "{}").NextAttempt();
            }
            Check.Equal(script.Say(Message.Move, "{}").Code, CloseCode.Moved);
        }

        [Test]
        public static void JoinsParts()
        {
            Scripted script = new Scripted().Admit().Say(7, 3, 2, 0xaa).Say(2, 0xee).Say(7, 1, 0xbb, 0xcc).Say(7, 0, 0xdd);
            script.Say(7, 5, 2, 0x11).Cut();
            script.NextAttempt();
            script.Admit(resumed: true).Say(7, 0, 2, 0xff);
            Check.Equal(string.Join(" ", script.Calls), "welcome Connected ee aabbccdd Reconnecting welcome Connected ff");
            Check.True(Check.Allocated(() => script.Say(7, 0xff, 0xff, 0xff, 0x7f, 2)) < 10_000, "256 MiB are only announced");
            Check.Equal(script.Code, null);
            Check.Equal(script.Say(7, 0, 1).Code, CloseCode.Protocol);
        }

        [Test]
        public static void WhatIsMalformedEndsTheSession()
        {
            byte[][] bad =
            {
                new byte[] { 7 }, new byte[] { 7, 0 }, new byte[] { 7, 0, 3 }, new byte[] { 7, 0x80, 0x80, 0x80, 0x80, 1, 2 },
                Scripted.WelcomeOf(), Scripted.Encode(Message.Close, "{"), Scripted.Encode(Message.Servers, "{'addresses':[1]}"),
            };
            foreach (byte[] message in bad)
            {
                Check.Equal(new Scripted().Admit().Say(message).Code, CloseCode.Protocol, Rig.ToHex(message));
            }
            Check.Equal(new Scripted().Admit(resumed: true).Code, CloseCode.Protocol);
            Check.Equal(new Scripted().Say(Message.Welcome, "{'version':3}").Code, CloseCode.Version);

            Scripted script = new Scripted().Admit();
            script.OnCall = () => _ = script.Code ?? throw new MalformedException("bad");
            Check.Equal(script.Say(2, 0).Connection.Reason?.ToString(), "bad (protocol)");
        }

        [Test]
        public static void TheGameMayLeaveInAnyCall()
        {
            for (int calls = 1; calls <= 4; calls++)
            {
                var script = new Scripted();
                script.OnCall = () =>
                {
                    if (script.Calls.Count == calls)
                    {
                        script.Connection.Leave();
                    }
                };
                script.Last.Incoming.Enqueue(Scripted.WelcomeOf());
                script.Last.Incoming.Enqueue(new byte[] { 2, 0 });
                script.Say(Message.Move, "{}").Run(1);
                Check.Sequence(script.Calls, new[] { "welcome", "Connected", "00", "Reconnecting" }.Take(calls).Append("Closed"));
                Check.Equal(script.Lines.Count, 1);
            }
        }

        [Test]
        public static void HostileMessagesNeverThrow()
        {
            byte[][] good =
            {
                Scripted.WelcomeOf(), Scripted.WelcomeOf(resumed: true), new byte[] { 7, 2, 2, 1 }, new byte[] { 7, 0, 1, 1 },
                Scripted.Encode(Message.Move, "{'address':'ws://b:7000/x','room':'r','ticket':'t'}"),
                Scripted.Encode(Message.Servers, "{'addresses':['ws://b:7000','ws://[::1]:1']}"),
                Scripted.Encode(Message.Close, "{'code':'busy','reason':'r'}"),
            };
            var random = new Random(1);
            int malformed = 0;
            for (int i = 0; i < 500; i++)
            {
                var script = new Scripted();
                for (int n = 0; n < 8; n++)
                {
                    byte[] message = good[n == 0 ? 0 : random.Next(good.Length)];
                    script.Say(random.Next(3) == 0 ? Hostile.Mutate(random, message) : message).Step(1);
                }
                malformed += script.Code == CloseCode.Protocol ? 1 : 0;
            }
            Check.True(malformed > 100, $"{malformed} were malformed");
        }

        [Test]
        public static void ASimulatedLinkLosesNoSnapshotThatTheServerWaitsFor()
        {
            Scripted script = new Scripted("a:1", new RoomOptions { ComeBack = false, SimulatedLoss = 1 }).Admit();
            script.Say(2, 1).Say(2, 2).Run(1);
            script.Say(2, 3).Say(2, 4).Say(Message.Close, "{}");
            Check.Equal(string.Join(" ", script.Calls), "welcome Connected 02 04 Closed");
        }

        [Test]
        public static void SimulatesABadLink()
        {
            var options = new RoomOptions { ComeBack = false, SimulatedDelay = TimeSpan.FromSeconds(1), SimulatedLoss = 0.25 };
            var script = new Scripted("a:1", options);
            script.Run(0.5);
            Check.Equal(script.Last.Sent.Count, 1);
            script.Admit().Run(0.4);
            Check.Equal(script.Connection.Status, Status.Connecting);
            script.Run(0.1);
            for (int i = 0; i < 1000; i++)
            {
                script.Connection.Send(new byte[] { 2 }, reliable: false);
                script.Connection.Send(new byte[] { 3 }, reliable: true);
                script.Say(2, 0);
            }
            script.Connection.Leave();
            Check.Near(script.Calls.Count(call => call == "00"), 750, 50, "snapshots");
            Check.Near(script.Last.Sent.Count(message => message[0] == 2), 750, 50, "frames");
            Check.True(script.Last.Sent.Count(message => message[0] == 3) == 1000 && script.Last.SaidBye);
        }
    }
}
