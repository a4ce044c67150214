using System;
using System.Linq;
using System.Threading.Tasks;
using Awkward;
using Deemster;
using Deemster.Tests;
using Yard;

internal static class Play
{
    private static void Main(string[] addresses)
    {
        PlayAwkward(addresses[0]);
        PlayYard(addresses[1]);
        _ = new Served.Wear { Ask = new Served.NodeRow { Since = TimeSpan.Zero }.Worn };
        Console.WriteLine(new Lookalikes.Same { Same_ = { X = "row" } }.Same_.X + new Lookalikes.SameRequest().Same.X);
    }

    private static T Settle<T>(Room room, Task<T> task)
    {
        Check.Until(() => task.IsCompleted, room.Update);
        return task.Result;
    }

    private static void PlayAwkward(string address)
    {
        using var room = new Room(address);
        var nodes = room.Table<NodeRow>();
        room.Table<DeemsterRow>();
        room.On<SignalRequest>((signal, from) => { });
        Check.Until(() => nodes.Mine != null || room.Status == Status.Closed, room.Update);
        var me = nodes.Mine;
        Check.True(me != null, $"{room.CloseReason}");
        Check.Equal((me.State.Int, me.State.Größe, me.State.Grid[1][0].Class), (TimeSpan.FromSeconds(1.5), 7, "corner"));
        Check.Equal((me.State.Since, me.State.Since.Kind), (new DateTime(2020, 2, 3, 4, 5, 6), DateTimeKind.Utc));
        Check.Equal(me.State.Last, default(Walk));
        Check.Equal((me.State.ByItem[0].Key.Id, me.State.ByItem[0].Value), (3, true));

        var hat = new Item { Class = "hat", Tint = new ColorValue { R = 0.5f }, Sizes = new long[] { 1, 2 } };
        Check.True(Settle(room, room.Ask(new Wear { Ask = hat, Name = new[] { new Item { Class = "cape" } }, On = me.Id })).Ok);
        var count = Settle(room, room.Query(new Count())).Value;
        Check.Equal((count.Class, count.Items[0].Key, count.Items[0].Value.Tint.R), (1, "hat", 0.5f));
        Check.Sequence(count.Items[0].Value.Sizes, hat.Sizes);
        Check.Equal((me.State.Self, me.State.Script.Single().Class), (me.Id, "cape"));

        Check.Equal(new RankedVec2().Of.X, 0);

        var row = me.Shown;
        row.Steam = ulong.MaxValue;
        row.Worn = count.Items[0].Value;
        me.Report(row);
        room.Input(new Walk { Input = new Vec2(1, 0) });
        Check.Until(() => me.State.Pos.X > 0 && me.State.Steam == ulong.MaxValue && me.State.Worn.Class == "hat", room.Update);
    }

    private static void PlayYard(string address)
    {
        using var room = new Room(address);
        var objects = room.Objects;
        string heard = "";
        objects.OnPlayerSaid(said => heard += $"{said.Text} {said.At} {said.Object.State.Gold};");
        objects.OnCrateCreaked(creaked => heard += $"{creaked.Args["loud"]} {creaked.Object.State.Open};");
        objects.PredictPlayer((body, controls, delta) => body.Position += new Vec3(body.Look.X * delta, controls.Jump ? 1 : 0, 0));
        Check.Until(() => objects.MyPlayer() != null && objects.AllCrate().Any(), room.Update);
        var me = objects.MyPlayer()!.Value;
        var crate = objects.AllCrate().Single();
        Check.Equal((crate.State.Open, crate.Shown.Position.X, crate.Object.AsPlayer().HasValue), (false, 5, false));

        Check.True(Settle(room, objects.ActSay(new Vec3(1, 2, 3), "hello")).Ok);
        Check.True(Settle(room, objects.ActOpen(crate.Object)).Ok);
        Check.True(Settle(room, objects.ActWave(args: new() { ["hand"] = "left" })).Ok);
        me.ReportLook(new Vec2(0.5, 0));
        Check.Until(() => me.State.Class == "left" && me.State.Look.X == 0.5 && heard.Contains("true"), room.Update);
        Check.Equal(heard, "hello (1, 2, 3) 7;true True;");
        objects.PredictPlayer(null);
        me.Object.Hold(new() { ["jump"] = true });
        Check.True(Settle(room, objects.ActOpen(crate.Object)).Ok);

        OldYard.GameWorld.AsCrate(crate.Object);
        room.Update();
        Check.Equal(room.CloseReason?.Code, CloseCode.Outdated);
        Check.True(room.CloseReason!.Reason.Contains("crate.open"), room.CloseReason.Reason);
    }
}
