using System;

namespace Deemster
{
    /// <summary>Moves a row by one input, as the server's step does.</summary>
    public delegate void InputStep<TRow, in TInput>(Tick tick, ref TRow row, TInput input);

    /// <summary>Moves a row by one tick of its own, as the server's step does.</summary>
    public delegate void RowStep<TRow>(Tick tick, ref TRow row);

    /// <summary>
    /// One tick of one row. A client runs the same tick many times, so a step must do nothing but edit its row and use this.
    /// It is good only until the step returns.
    /// </summary>
    public sealed class Tick
    {
        private readonly Room room;

        internal Tick(Room room) => this.room = room;

        /// <summary>The length of a tick in seconds.</summary>
        public double Delta { get; private set; }

        /// <summary>The time of this tick, which for an input is the same on the server.</summary>
        public TimeSpan Now { get; private set; }

        /// <summary>Adds a row for this player. It shows at once, and then becomes the server's entity, or goes if that has none.</summary>
        public void Spawn<T>(T row) where T : struct, IRow
        {
            if (room.Session is not { Prediction: { Guessing: true } } session)
            {
                return;
            }
            if (room.Converter.Find<T>(session.Schema.Tables) is { } table && room.Converter.Cells(table.Body, row) is { } cells)
            {
                session.Prediction.Spawn(session.World.Layout(table.Kind), cells);
            }
        }

        /// <summary>Plays an event at once. The server's copy of it is then not delivered.</summary>
        public void Emit<T>(T value) where T : struct, IEvent
        {
            if (room.Session is not { Prediction: { Guessing: true } } session)
            {
                return;
            }
            if (room.Converter.Find<T>(session.Schema.Events) is { } kind)
            {
                var happening = session.World.Happenings.Rent(kind);
                room.Converter.Write(kind.Body, happening.Cells, value);
                session.Prediction.Emit(happening);
            }
        }

        /// <summary>Removes the row that steps. It comes back if the server still has it a quarter of a second later.</summary>
        public void Remove() => room.Session?.Prediction.Remove();

        internal void Begin(long tick, int tickRate)
        {
            const long microseconds = 1_000_000, ticksInMicrosecond = 10;
            Delta = 1.0 / tickRate;
            tick = Math.Clamp(tick, 0, (long)int.MaxValue * tickRate); // So that no sum of times overflows.
            Now = new TimeSpan(tick * microseconds / tickRate * ticksInMicrosecond);
        }
    }
}
