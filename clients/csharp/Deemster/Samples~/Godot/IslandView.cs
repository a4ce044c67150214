// A client for the game that "deemster new" writes. Start that with "deemster dev", attach this to a Node2D, and play.
// The project needs a reference to the library, and GameTypes.cs beside this file.
//
// It was written from Godot's manual, and has not been run in Godot .NET.
#nullable enable
using System;
using Deemster;
using Godot;

namespace TreasureHunt
{
    public partial class IslandView : Node2D
    {
        private const float PixelsInMetre = 50;

        private Room room = null!;
        private Table<Hunter> hunters = null!;

        [Export]
        public string Address { get; set; } = "127.0.0.1:7500";

        public override void _Ready()
        {
            string folder = OS.GetUserDataDir();
            room = new Room(Address, new RoomOptions { Credential = GuestKey.Get("mygame", folder: folder), Folder = folder });
            room.StatusChanged += status => GD.Print($"{status} {room.CloseReason}");
            room.On<Dug>(dug => GD.Print(dug.Found ? "The treasure is found!" : "Only sand."));
            hunters = room.Table<Hunter>();
            hunters.Predict<Move>(Walk);
        }

        public override void _Process(double delta)
        {
            var keys = Input.GetVector("ui_left", "ui_right", "ui_up", "ui_down");
            room.Input(new Move { Dir = new Vec2(keys.X, keys.Y) });
            room.Update();
            if (Input.IsActionJustPressed("ui_accept") && hunters.Mine is { } me)
            {
                DigAt(me.Shown.Pos);
            }
            QueueRedraw();
        }

        public override void _Draw()
        {
            foreach (var hunter in hunters)
            {
                var pos = hunter.Shown.Pos * PixelsInMetre;
                DrawCircle(new Vector2((float)pos.X, (float)pos.Y), 20, hunter.HasInputAuthority ? Colors.Gold : Colors.White);
            }
        }

        public override void _ExitTree() => room.Dispose();

        private async void DigAt(Vec2 place)
        {
            var reply = await room.Ask(new Dig { At = place });
            if (!reply.Ok)
            {
                GD.Print($"The dig was refused: {reply.Code}");
            }
        }

        // This repeats walk in game.go, so that the player moves without waiting for the server.
        private static void Walk(Tick tick, ref Hunter me, Move move)
        {
            var to = me.Pos + move.Dir.Limit(1) * (6 * tick.Delta);
            me.Pos = new Vec2(Math.Clamp(to.X, 0, 22), Math.Clamp(to.Y, 0, 11));
        }
    }
}
