using System;
using System.Collections.Generic;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Control
{
    /// <summary>What steps have spawned, emitted and removed ahead of the server, and its matching with the server's word.</summary>
    internal sealed class Guesses
    {
        /// <summary>A guess is the server's thing if their inputs are at most so far apart.</summary>
        private const int Reach = 3;

        /// <summary>Past so many, steps guess no more, and the server's things come as any others do.</summary>
        private const int MaxGuesses = 1024;

        private readonly World world;
        private readonly int tickRate;
        private readonly List<Forecast> spawns = new();
        private readonly List<(Declaration Kind, long Input)> events = new();
        private long lastId;

        public Guesses(World world, int tickRate)
        {
            this.world = world;
            this.tickRate = tickRate;
        }

        /// <summary>What the game has yet to be told of.</summary>
        public Moment Untold { get; } = new();

        public Forecast? Spawn(Layout layout, Cell[] cells, long input)
        {
            if (spawns.Count == MaxGuesses)
            {
                return null;
            }
            var row = new Row(--lastId, layout) { Guessed = true };
            row.Last = row.Meta = new Meta { Owner = world.Player, View = Row.OwnerView };
            Array.Copy(cells, row.State, row.State.Length);
            Array.Copy(cells, row.Told, row.Told.Length);
            world.Add(row);
            Untold.Spawns.Add(row);
            var forecast = new Forecast(row) { Born = input };
            spawns.Add(forecast);
            return forecast;
        }

        public void Emit(Happening happening, long input)
        {
            if (events.Count < MaxGuesses)
            {
                events.Add((happening.Kind, input));
                Untold.Events.Add(happening);
            }
        }

        public void Remove(Forecast forecast, long input)
        {
            forecast.RemovedBy = input;
            Untold.Removals.Add(forecast.Row);
        }

        /// <summary>Brings back a row that a step has removed and the server has not.</summary>
        public void Review(Forecast forecast, long answered)
        {
            if (forecast.RemovedBy > 0 && forecast.Born == 0 && answered > forecast.RemovedBy + tickRate / 4)
            {
                Restore(forecast);
            }
        }

        public void Restore(Forecast forecast)
        {
            forecast.RemovedBy = 0;
            forecast.Snap();
            Untold.Spawns.Add(forecast.Row);
        }

        /// <summary>Matches the snapshot's spawns and events with guesses, and drops the guesses that it has disproved.</summary>
        public void Take(Snapshot snapshot)
        {
            foreach (var (row, input) in snapshot.Origins)
            {
                Adopt(row, input);
            }
            foreach (var happening in snapshot.Events)
            {
                if (!happening.Skipped && happening.Origin >= 0)
                {
                    happening.Skipped = TakeEvent(happening);
                }
            }
            var answered = snapshot.Header.Input;
            for (var index = spawns.Count - 1; index >= 0; index--)
            {
                if (spawns[index].Born <= answered)
                {
                    spawns[index].Row.Removed = snapshot.Header.Step;
                    Untold.Removals.Add(spawns[index].Row);
                    spawns.RemoveAt(index);
                }
            }
            while (events.Count > 0 && events[0].Input + Reach <= answered)
            {
                events.RemoveAt(0);
            }
        }

        /// <summary>The place of the guess of a kind whose input is nearest to the server's, or -1 if none is within reach.</summary>
        private static int Nearest<T>(List<T> guesses, Func<T, (Declaration Kind, long Input)> describe, Declaration kind, long input)
        {
            var nearest = -1;
            long least = Reach + 1;
            for (var index = 0; index < guesses.Count; index++)
            {
                var guess = describe(guesses[index]);
                var distance = Math.Abs(guess.Input - input);
                if (guess.Kind == kind && distance < least)
                {
                    (nearest, least) = (index, distance);
                }
            }
            return nearest;
        }

        private void Adopt(Row row, long input)
        {
            var nearest = Nearest(spawns, spawn => (spawn.Row.Layout.Table, spawn.Born), row.Layout.Table, input);
            if (nearest < 0 || row.Guessed)
            {
                return;
            }
            var forecast = spawns[nearest];
            var guess = forecast.Row;
            spawns.RemoveAt(nearest);
            world.Forget(guess);
            (row.Guessed, row.Appeared, row.Handle) = (true, guess.Appeared, guess.Handle);
            (forecast.Row, forecast.Born) = (row, 0);
            if (row.Handle != null)
            {
                row.Handle.Row = row;
            }
        }

        private bool TakeEvent(Happening happening)
        {
            var nearest = Nearest(events, guess => guess, happening.Kind, happening.Origin);
            if (nearest >= 0)
            {
                events.RemoveAt(nearest);
            }
            return nearest >= 0;
        }
    }
}
