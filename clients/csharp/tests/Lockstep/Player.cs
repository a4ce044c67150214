using System;
using System.Linq;
using System.Runtime.CompilerServices;
using Proving;

namespace Deemster.Tests.Lockstep
{
    /// <summary>A room that its link updates in each frame. All but the first four members are for the game of proving_test.go.</summary>
    internal sealed class Player
    {
        private readonly Link link;

        public Player(Link link)
        {
            this.link = link;
            Room = new Room("simulated:1", new RoomOptions { ComeBack = false, Transport = _ => Cable = link.Dial() });
            link.Players.Add(this);
        }

        public Room Room { get; }

        /// <summary>The newest connection.</summary>
        public Cable Cable { get; private set; } = null!;

        /// <summary>These run around each update.</summary>
        public Action? Before { get; set; }
        public Action? After { get; set; }

        public Peer Id => Room.LocalPlayer;
        public Table<Athlete> Athletes => Room.Table<Athlete>();
        public Table<Puck> Pucks => Room.Table<Puck>();
        public Entity<Athlete> Me => Athletes.Mine!;
        public Entity<Puck> Puck => Pucks.Single();
        public string Notes => string.Join(",", Me.State.Notes);

        /// <summary>Repeats the server's step.</summary>
        public static void Step(Tick tick, ref Athlete athlete, Stride input)
        {
            athlete.Pos += input.Dir.Limit(1) * (5 * tick.Delta);
            athlete.Hops += input.Hop ? 1 : 0;
        }

        public Entity<Athlete> Sees(Player other)
        {
            link.Until(() => Athletes.Any(athlete => athlete.Owner == other.Id), "one player sees another");
            return Athletes.Single(athlete => athlete.Owner == other.Id);
        }

        /// <summary>Has the server do something, and waits until it has.</summary>
        public void Order(string what, string text = "", Peer who = default, [CallerLineNumber] int line = 0) =>
            Check.Equal(link.Await(Room.Ask(new Order { What = what, Text = text, Who = who }), line).Code, null, what, line);

        public void Update(double now)
        {
            Before?.Invoke();
            Room.Update(now);
            After?.Invoke();
        }
    }

    internal static class Editing
    {
        public delegate void Edit<T>(ref T row);

        /// <summary>Reports a change of what an entity shows.</summary>
        public static bool Write<T>(this Entity<T> entity, Edit<T> edit) where T : struct, IRow
        {
            var row = entity.Shown;
            edit(ref row);
            return entity.Report(row);
        }
    }
}
