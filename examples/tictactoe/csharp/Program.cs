// The console knows no rules. It shows the board, asks for what is typed, and says why if the answer is no.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Deemster;
using GameTypes;

const string Help = "Get three in a row. Type a cell's number, \"rematch\", \"stand\", \"sit\" or \"leave\".";

var reasons = new Dictionary<string, string>
{
    ["bounds"] = "That cell is off the board.",
    ["spectator"] = "You are only watching.",
    ["alone"] = "You have no opponent yet.",
    ["over"] = "The game is over.",
    ["turn"] = "It is not your turn.",
    ["taken"] = "That cell is taken.",
    ["playing"] = "The game is not over yet.",
    ["seated"] = "You have a seat already.",
    ["full"] = "Both seats are taken.",
    [Reply.Closed] = "The connection was lost before the server answered.",
};

var address = args.FirstOrDefault() ?? "127.0.0.1:7500";
using var room = new Room(address, new RoomOptions { Game = "tictactoe", KeepTrying = true });
room.StatusChanged += status => Console.WriteLine(status switch
{
    Status.Connected => Help,
    Status.Reconnecting => "The server is lost. Waiting for it to come back...",
    _ => $"Goodbye: {room.CloseReason?.Reason}.",
});

// One move changes several fields, so the board is printed once after the update.
var boards = room.Table<Board>();
Entity<Board>? changed = null;
boards.Spawned += board => changed = board;
boards.Changed += (board, _, _) => changed = board;

Console.WriteLine($"Connecting to {address}...");
var typed = Task.Run(Console.ReadLine);
var obeying = Task.CompletedTask;
while (room.Status != Status.Closed)
{
    room.Update();
    if (changed != null)
    {
        Print(changed.Shown);
        changed = null;
    }
    // A line waits for the outcome of the one before it.
    if (typed.IsCompleted && obeying.IsCompleted)
    {
        obeying = Obey(typed.Result?.Trim().ToLowerInvariant() ?? "leave");
        typed = Task.Run(Console.ReadLine);
    }
    Thread.Sleep(20);
}

async Task Obey(string line)
{
    if (line == "leave")
    {
        room.Close();
        return;
    }
    var asked = line switch
    {
        "rematch" => room.Ask(new Rematch()),
        "stand" => room.Ask(new Stand()),
        "sit" => room.Ask(new Sit()),
        _ => int.TryParse(line, out var number) ? room.Ask(new Move { Cell = number - 1 }) : null,
    };
    if (asked == null)
    {
        Console.WriteLine(Help);
    }
    else if (await asked is { Code: { } code })
    {
        Console.WriteLine(reasons.GetValueOrDefault(code, code));
    }
}

void Print(Board board)
{
    var cells = board.Cells.Select((mark, index) => mark == "" ? $"{index + 1}" : mark).ToList();
    var rows = Enumerable.Range(0, 3).Select(row => " " + string.Join(" | ", cells.GetRange(3 * row, 3)));
    var mine = board.X == room.LocalPlayer ? "X" : board.O == room.LocalPlayer ? "O" : "watching";
    Console.WriteLine($"\n{string.Join("\n---+---+---\n", rows)}\nYou are {mine}. {Situation(board, mine)}");
}

static string Situation(Board board, string mine) => board switch
{
    { Offer: not "" } => $"{board.Offer} offers a rematch.",
    { Winner: not "" } => $"{board.Winner} wins.",
    { Turn: "" } => "It is a draw.",
    _ when board.X.IsNone || board.O.IsNone => "A seat is free.",
    _ => board.Turn == mine ? "Your turn." : $"{board.Turn} to move.",
};
