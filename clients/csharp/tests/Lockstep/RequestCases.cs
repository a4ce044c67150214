using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Proving;

namespace Deemster.Tests.Lockstep
{
    internal static class RequestCases
    {
        [Case]
        private static void EachSettlesAsItIsDeclared()
        {
            using var link = new Link();
            var player = link.Join();
            var room = player.Room;
            Link.BadNetwork();
            var notices = new List<string>();
            room.On<Notice>(notice => notices.Add($"{notice.Request} {notice.Code}"));
            var replies = link.Await(Task.WhenAll(
                room.Ask(new Note { Text = "a" }), room.Ask(new Note { Text = "no" }),
                room.Ask(new Haggle { Text = "b" }), room.Ask(new Haggle { Text = "no" }),
                room.Ask(new Hint { Text = "c" }), room.Ask(new Hint { Text = "no" })));
            Check.Equal(string.Join(" ", replies), "ok refused ok no_way unknown unknown");
            Check.Equal(player.Notes, "a,b,c");
            Check.Sequence(notices, new[] { "Haggle no_way" });
        }

        [Case]
        private static void ARelayGoesToAllOrToOne()
        {
            using var link = new Link();
            var (sender, friend, other) = (link.Join(), link.Join(), link.Join());
            var heard = link.Players.ToDictionary(player => player, _ => new List<(string, Peer)>());
            foreach (var player in link.Players)
            {
                player.Room.On<Whisper>((whisper, from) => heard[player].Add((whisper.Text, from)));
                player.Room.On<Puff>((puff, from) => heard[player].Add((puff.Text, from)));
            }
            var puffed = sender.Room.Ask(new Puff { Text = "puff" });
            Check.True(puffed.IsCompleted && puffed.Result.Code == Reply.Unknown, "an unreliable one settles at once");
            link.Run(0.3);
            Link.Network(70, 10, 0.3);
            Check.True(link.Await(sender.Room.Ask(new Whisper { Text = "one" }, friend.Id)).Ok);
            Check.True(link.Await(sender.Room.Ask(new Whisper { Text = "all" })).Ok);
            link.Run(1);
            Check.Sequence(heard[friend], new[] { ("puff", sender.Id), ("one", sender.Id), ("all", sender.Id) });
            Check.Sequence(heard[other], new[] { ("puff", sender.Id), ("all", sender.Id) });
            Check.Equal(heard[sender].Count, 0);
        }

        [Case]
        private static void ADeferredOneWaitsForItsSaveEvenAcrossAResumeAndAKick()
        {
            using var link = new Link();
            var player = link.Join();
            Link.BadNetwork();
            Link.Say("slow-store");
            var deposit = player.Room.Query(new Deposit { Sum = 5 });
            Check.True(link.Await(player.Room.Ask(new Note { Text = "later" })).Ok && !deposit.IsCompleted, "a later one settles first");
            player.Cable.Cut();
            Check.Equal((link.Await(deposit).Ok, deposit.Result.Value.Savings, player.Puck.State.Savings), (true, 5, 5));

            deposit = player.Room.Query(new Deposit { Sum = 2 });
            var kick = player.Room.Ask(new Order { What = "kick", Who = player.Id, Text = "out" });
            var late = player.Room.Ask(new Note());
            link.Until(() => player.Room.Status == Status.Closed, "the player is kicked");
            Check.Equal((player.Room.CloseReason!.Code, player.Room.CloseReason.Reason), (CloseCode.Kicked, "out"));
            Check.True(deposit.IsCompleted && kick.IsCompleted && late.IsCompleted, "all have settled");
            Check.Equal((deposit.Result.Value.Savings, kick.Result.Ok, late.Result.Code), (7, true, Reply.Refused));
        }

        [Case]
        private static void WhatIsAskedBeforeTheWelcomeRuns()
        {
            using var link = new Link();
            Link.BadNetwork();
            var player = new Player(link);
            var note = player.Room.Ask(new Note { Text = "early" });
            var puff = player.Room.Ask(new Puff());
            var query = player.Room.Query(new Inspect { Numbers = new[] { 4L } });
            player.Room.Input(new Stride { Dir = new Vec2(1, 0) });
            Check.Equal((link.Await(note).Ok, link.Await(puff).Code, link.Await(query).Value.Numbers[0]), (true, Reply.Unknown, 4));
            link.Run(1);
            Check.Equal((player.Notes, player.Me.State.Pos.X > 3), ("early", true));

            var quitter = new Player(link);
            note = quitter.Room.Ask(new Note());
            quitter.Room.Close();
            Check.True(note.IsCompleted && note.Result.Code == Reply.Closed, "one that never had a session ends as closed");
        }

        [Case]
        private static void EachRunsOnceAndInOrderAcrossResumes()
        {
            using var link = new Link();
            var player = link.Join();
            Link.Network(70, 10, 0.1);
            var asked = new List<Task<Reply>>();
            int resumes = 0;
            player.Room.StatusChanged += status => resumes += status == Status.Connected ? 1 : 0;
            for (int number = 0; number < 100; number++)
            {
                // Some are too large to be repeated in frames.
                asked.Add(player.Room.Ask(new Note { Text = $"{number}".PadRight(number % 7 == 0 ? 2000 : 0) }));
                link.Run(0.05);
                if (number % 30 == 5 && player.Room.Status == Status.Connected)
                {
                    player.Cable.Cut();
                }
            }
            Check.True(link.Await(Task.WhenAll(asked)).All(reply => reply.Ok) && resumes >= 2, $"all are accepted, over {resumes} resumes");
            Check.Sequence(player.Me.State.Notes.Select(note => note.Trim()), Enumerable.Range(0, 100).Select(number => $"{number}"));
        }

        [Case]
        private static void OneThatIsPendingWhenTheLinkDiesEndsAsClosed()
        {
            using var link = new Link(frameRate: 0);
            var player = link.Join();
            Link.Network(0, 0, 1);
            var note = player.Room.Ask(new Note());
            var query = player.Room.Query(new Inspect());
            Check.Equal((link.Await(note).Code, link.Await(query).Code), (Reply.Closed, Reply.Closed));
            Check.Equal((player.Room.CloseReason?.Code, link.Await(player.Room.Ask(new Note())).Code), (CloseCode.Lost, Reply.Closed));
        }
    }
}
