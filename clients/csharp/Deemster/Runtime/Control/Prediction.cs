using System;
using System.Collections.Generic;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Control
{
    /// <summary>Runs this player's rows ahead with its inputs, and replays those after each snapshot.</summary>
    internal sealed class Prediction
    {
        /// <summary>A correction shrinks to 37% in this time, and so is all but gone after 100 ms.</summary>
        private const double FadeSeconds = 0.035;

        /// <summary>A smaller correction is only the rounding of floats.</summary>
        private const double Negligible = 1e-6;

        private readonly World world;
        private readonly Inputs inputs;
        private readonly Tick tick;
        private readonly int tickRate;
        private readonly List<Forecast> forecasts = new();
        private readonly Dictionary<Row, Forecast> byRow = new();
        private readonly List<(Row Row, double Distance)> corrections = new();

        /// <summary>How many steps past the last numbered input are drawn: the share of one, and a lead over waiting presses.</summary>
        private double share, lead;

        /// <summary>The step that is being drawn has a press, and so will run as it is shown.</summary>
        private bool certain;

        /// <summary>The tick that is running.</summary>
        private Forecast? stepping;
        private long number;
        private bool guessing, numbered;

        public Prediction(World world, Inputs inputs, Tick tick, int tickRate)
        {
            this.world = world;
            this.inputs = inputs;
            this.tick = tick;
            this.tickRate = tickRate;
            Guesses = new Guesses(world, tickRate);
        }

        public Guesses Guesses { get; }

        /// <summary>Whether the running step makes guesses: it is its input's first run.</summary>
        public bool Guessing => guessing && stepping != null;

        public void Spawn(Layout layout, Cell[] cells)
        {
            if (Guesses.Spawn(layout, cells, number) is { } forecast)
            {
                forecasts.Add(forecast);
                byRow.Add(forecast.Row, forecast);
            }
        }

        public void Emit(Happening happening) => Guesses.Emit(happening, number);

        /// <summary>Removes the row that steps, unless the input may yet change.</summary>
        public void Remove()
        {
            if (stepping is { RemovedBy: 0 } && (guessing || numbered))
            {
                Guesses.Remove(stepping, number);
            }
        }

        /// <summary>Runs an input that has just been numbered.</summary>
        public void Step(Input input) => Run(input, input.Number, isNumbered: true, mayGuess: true);

        /// <summary>Starts again from a snapshot's rows. It comes before their last metas are replaced.</summary>
        public void Take(Snapshot snapshot)
        {
            Guesses.Take(snapshot);
            Enlist();
            var answered = Math.Min(snapshot.Header.Input, inputs.Last);
            var includedByAll = answered;
            foreach (var forecast in forecasts)
            {
                Guesses.Review(forecast, snapshot.Header.Input);
                forecast.Rewind();
                forecast.Included = Steps(forecast.Row)?.Included(forecast.Row, answered) ?? answered;
                includedByAll = Math.Min(includedByAll, forecast.Included);
            }
            inputs.Forget(includedByAll);
            var known = forecasts.Count;
            Replay(inputs.Answered);
            Replay(inputs.Unanswered);
            for (var index = 0; index < known; index++)
            {
                Measure(forecasts[index]);
            }
            Draw(hide: true);
        }

        /// <summary>Hides the jump that a changed input makes, and draws ahead of the presses that wait before it.</summary>
        public void Steer()
        {
            if (inputs.ChangedBehind >= 0)
            {
                lead = Math.Max(lead, inputs.ChangedBehind - share);
                inputs.ChangedBehind = -1;
                Draw(hide: true);
            }
        }

        /// <summary>Draws a share of the next step, some seconds after the last drawing.</summary>
        public void Advance(double stepShare, double elapsed)
        {
            var kept = Math.Exp(-elapsed / FadeSeconds);
            share = stepShare;
            lead = Math.Max(lead * kept, lead - elapsed * tickRate / 2);
            foreach (var forecast in forecasts)
            {
                forecast.Fade(kept);
            }
            Draw(hide: false);
        }

        public void Show(Row row, Cell[] cells)
        {
            if (byRow.TryGetValue(row, out var forecast))
            {
                forecast.Show(certain ? forecast.After : forecast.Before, cells);
            }
        }

        public void AnnounceCorrections()
        {
            foreach (var (row, distance) in corrections)
            {
                Steps(row)?.Corrected(row, distance);
            }
            corrections.Clear();
        }

        private static ISteps? Steps(Row row) => row.Layout.Watcher as ISteps;

        /// <summary>Brings the forecasts in line with the rows that this player owns.</summary>
        private void Enlist()
        {
            byRow.Clear();
            var kept = 0;
            for (var index = 0; index < forecasts.Count; index++)
            {
                var forecast = forecasts[index];
                var row = forecast.Row;
                if (row.Live && row.Meta.Owner == world.Player)
                {
                    forecasts[kept++] = byRow[row] = forecast;
                }
                else if (row.Live && forecast.RemovedBy > 0)
                {
                    Guesses.Restore(forecast);
                }
            }
            forecasts.RemoveRange(kept, forecasts.Count - kept);
            foreach (var row in world.Owned)
            {
                if (row.Live && Steps(row)?.Predicts == true && !byRow.ContainsKey(row))
                {
                    forecasts.Add(byRow[row] = new Forecast(row));
                }
            }
        }

        private void Replay(List<Input> numberedInputs)
        {
            foreach (var input in numberedInputs)
            {
                Run(input, input.Number, isNumbered: true, mayGuess: false);
            }
        }

        private void Measure(Forecast forecast)
        {
            var row = forecast.Row;
            if (row.Meta.Jumps != row.Last.Jumps)
            {
                forecast.Snap();
            }
            else if (forecast.Drawn && forecast.RemovedBy == 0 && forecast.Correction() is > Negligible and var distance)
            {
                corrections.Add((row, distance));
            }
        }

        /// <summary>Runs the upcoming inputs on copies of the rows, as far as is drawn.</summary>
        private void Draw(bool hide)
        {
            var ahead = world.Newest.Header.Paused ? 0 : share + lead;
            foreach (var forecast in forecasts)
            {
                forecast.Last.CopyTo(forecast.After, 0);
            }
            for (var index = 0; index <= ahead; index++)
            {
                foreach (var forecast in forecasts)
                {
                    forecast.After.CopyTo(forecast.Before, 0);
                }
                var input = inputs.Upcoming(index);
                certain = input?.Press == true;
                if (input != null)
                {
                    Run(input, inputs.Last + 1 + index, isNumbered: false, mayGuess: certain && index == 0);
                }
            }
            foreach (var forecast in forecasts)
            {
                forecast.Draw(ahead - Math.Floor(ahead), hide);
            }
        }

        /// <summary>Runs one tick: the input's step on each row, and then each table's own, on the new rows too.</summary>
        private void Run(Input input, long inputNumber, bool isNumbered, bool mayGuess)
        {
            var header = world.Newest.Header;
            (number, numbered, guessing) = (inputNumber, isNumbered, mayGuess && !input.Guessed);
            input.Guessed |= mayGuess;
            tick.Begin(header.Tick + world.Newest.Skew + number - header.Input, tickRate);
            for (var index = 0; index < forecasts.Count; index++)
            {
                stepping = forecasts[index];
                if (stepping.RemovedBy == 0 && stepping.Born < number && stepping.Included < number)
                {
                    Steps(stepping.Row)?.Drive(tick, input, stepping.Row.Layout, numbered ? stepping.Last : stepping.After);
                }
            }
            // A press's early run is only its own step's first. That of the tables' steps comes when it is numbered.
            guessing = mayGuess && numbered;
            for (var index = 0; index < forecasts.Count; index++)
            {
                stepping = forecasts[index];
                if (stepping.RemovedBy == 0 && stepping.Born <= number && stepping.Included < number)
                {
                    Steps(stepping.Row)?.Run(tick, numbered ? stepping.Last : stepping.After);
                }
            }
            stepping = null;
        }
    }
}
