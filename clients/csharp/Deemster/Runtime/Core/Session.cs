using System;
using System.Diagnostics;
using Deemster.Control;
using Deemster.Net;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Core
{
    /// <summary>One stay of one player in one room. It outlasts connections, and joining afresh makes a new one.</summary>
    internal sealed class Session : IAudience
    {
        private const double SlowPace = 0.9, MaxCatchUpSeconds = 0.25;

        /// <summary>With this to spare, a game that updates exactly once in each step gets one step each time.</summary>
        private const double Rounding = 1e-6;

        /// <summary>
        /// A snapshot of a few bytes moves every row that coasts, and replays every input. An honest server sends one in each tick, so
        /// a session takes twice that many, and a minute's worth more.
        /// </summary>
        private const double MaxSnapshotsInTick = 2, SpareSnapshotSeconds = 60;

        private readonly Connection connection;
        private readonly Callbacks callbacks;
        private readonly Action<Happening> deliver;
        private readonly Teller teller;
        private readonly Writer value = new();

        /// <summary>The time of the last update in seconds, and how much of the client's present step had passed by then.</summary>
        private double time, phase;
        private long updates, snapshots;

        /// <summary>When it began by the game's clock, and its age by the real one, in case the game's has stood still.</summary>
        private readonly double began;
        private readonly Stopwatch age = Stopwatch.StartNew();

        /// <summary>The connection is another session's by now, so nothing of this one may be sent.</summary>
        private bool superseded;

        public Session(Json welcome, Connection connection, Tick tick, Callbacks callbacks, Action<Happening> deliver, double now)
        {
            this.connection = connection;
            this.callbacks = callbacks;
            this.deliver = deliver;
            time = began = now;
            Schema = new Schema(welcome);
            World = new World(Schema, Schema.Whole(welcome["peer"], 1, int.MaxValue));
            teller = new Teller(World, this, Schema.TickRate);
            Timeline = new Timeline(Schema.TickRate);
            Inputs = new Inputs(Schema);
            Reports = new Reports(Schema, World.Player);
            Prediction = new Prediction(World, Inputs, tick, Schema.TickRate);
            Frames = new Frames(World, Inputs, Reports, Requests);
        }

        public Schema Schema { get; }
        public World World { get; }
        public Timeline Timeline { get; }
        public Inputs Inputs { get; }
        public Reports Reports { get; }
        public Requests Requests { get; } = new();
        public Prediction Prediction { get; }
        public Frames Frames { get; }

        /// <summary>Rises whenever a row's values, newest or shown, may have changed.</summary>
        public long Version { get; private set; } = 1;

        /// <summary>The room's clock in seconds.</summary>
        public double Clock { get; private set; }

        /// <summary>The <c>seen</c> for a press, or null while presses do nothing.</summary>
        public long? PressSeen => Header.Step > 0 && !Header.Paused ? Timeline.Seen : null;

        bool IAudience.HasLeft => callbacks.Muted;

        private Header Header => World.Newest.Header;

        public void Apply(ReadOnlySpan<byte> snapshot, double now)
        {
            if (!World.Apply(snapshot))
            {
                return;
            }
            var seconds = Math.Max(now - began, age.Elapsed.TotalSeconds);
            if (++snapshots > (MaxSnapshotsInTick * seconds + SpareSnapshotSeconds) * Schema.TickRate)
            {
                throw new MalformedException("the server sends far more snapshots than it has ticks");
            }
            Version++;
            Frames.Take(Header, now);
            Inputs.Answer(Header.Input);
            Requests.Take(World.Newest);
            Reports.Take(Header);
            Prediction.Take(World.Newest);
            teller.Take(Timeline.Shown);
            teller.TellPrompt();
            TellGuesses();
            Prediction.AnnounceCorrections();
        }

        /// <summary>Starts an update, before its snapshots.</summary>
        public void Begin()
        {
            Prediction.Steer();
            TellGuesses();
        }

        /// <summary>Ends an update: moves the timeline on, tells what is due, and sends the frames of the steps that have ended.</summary>
        public void Advance(double now, double fixedDelay)
        {
            var elapsed = now - time;
            time = now;
            updates++;
            if (Header.Step > 0)
            {
                Timeline.Advance(now * Schema.TickRate, Header.Step, fixedDelay * Schema.TickRate);
                var tick = Header.Paused ? Header.Tick : now * Schema.TickRate + Timeline.Arrival - Header.PausedSteps;
                Clock = Header.Paused ? tick / Schema.TickRate : Math.Max(Clock, tick / Schema.TickRate);
            }
            if (connection.Status == Status.Connected)
            {
                Step(elapsed);
            }
            Prediction.Advance(phase, elapsed);
            Version++;
            teller.TellUpTo((long)Timeline.Shown);
            teller.SettleIfCalm();
            TellGuesses();
        }

        /// <summary>What to draw of a row. The cells are good until game code runs, or the next call for its table.</summary>
        public Cell[] Show(Row row)
        {
            var cells = row.Layout.Cells;
            foreach (var index in row.Layout.OtherCells)
            {
                cells[index] = row.Told[index];
            }
            row.Layout.Scatter(Keys.At(row, Math.Max(Timeline.Shown, row.NotBefore)), cells);
            if (row.Meta.Owner == World.Player || row.Meta.Holder == World.Player)
            {
                Prediction.Show(row, cells);
                Reports.Show(row, cells);
            }
            return cells;
        }

        /// <summary>Reports the fields that differ between two of a row's values, and says whether the player may write any.</summary>
        public bool Report(Row row, Cell[] before, Cell[] after)
        {
            var mayWrite = Reports.Set(row, before, after, updates, time * Schema.TickRate);
            Version++;
            return mayWrite;
        }

        /// <summary>Sends a request. It is pending unless its kind is unreliable.</summary>
        public void Ask(Declaration kind, Cell[] cells, long to, Pending? pending)
        {
            Schema.Encode(value, kind.Body, cells);
            Send(Frames.Request(kind, value.Written, to, Timeline.Seen, pending), reliable: pending != null);
            connection.Flush();
        }

        /// <summary>Sends again what a lost connection may have swallowed.</summary>
        public void Resume()
        {
            foreach (var pending in Requests.Unjudged)
            {
                Send(Frames.Request(pending), reliable: true);
            }
        }

        /// <summary>Sends what the server should have before the player leaves.</summary>
        public void SendLastFrame()
        {
            if (Frames.Unanswered())
            {
                Send(Frames.Frame(Timeline.Seen, time * Schema.TickRate, time), reliable: true);
            }
        }

        public void TellAll() => teller.TellUpTo(long.MaxValue);

        /// <summary>Removes every entity, as the player joins afresh.</summary>
        public void Empty()
        {
            superseded = true;
            teller.RemoveAll();
        }

        void IAudience.Redrawn() => Version++;

        void IAudience.Deliver(Happening happening) => deliver(happening);

        void IAudience.Settle(long step) => Requests.Settle(step);

        private void Send(ReadOnlySpan<byte> message, bool reliable)
        {
            if (!superseded)
            {
                connection.Send(message, reliable);
            }
        }

        private void TellGuesses() => teller.Tell(Prediction.Guesses.Untold, settle: false);

        private void Step(double elapsed)
        {
            var pace = Header.TooFast ? SlowPace : 1;
            phase += Math.Min(elapsed, MaxCatchUpSeconds) * Schema.TickRate * pace;
            while (phase >= 1 - Rounding)
            {
                phase = Math.Max(phase - 1, 0);
                if (!Header.Paused && Inputs.Number(Timeline.Seen) is { } input)
                {
                    Prediction.Step(input);
                }
                Send(Frames.Frame(Timeline.Seen, time * Schema.TickRate - phase / pace, time), reliable: false);
            }
        }
    }
}
