using System;
using System.Collections.Generic;
using Deemster.Control;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Gateway
{
    /// <summary>Has the game's step predict the row in which a gateway gives the body's owner its exact properties.</summary>
    internal sealed class BodySteps : IWatcher, ISteps
    {
        private const string TablePrefix = "$predicted", InputField = "$input";

        /// <summary>A correction that is no larger comes from a worker's 32-bit floats.</summary>
        private const double Rounding = 1e-4;

        private readonly Room room;
        private readonly PredictedBody body;
        private readonly Action<double> corrected;
        private Row? current;

        public BodySteps(Room room, WorldObjects objects, Action<double> corrected)
        {
            this.room = room;
            this.corrected = corrected;
            body = new PredictedBody(objects);
        }

        public BodyStep? Step { get; set; }

        bool ISteps.Predicts => Step != null;

        public static bool Reads(Declaration table) => table.Object == "" && table.Name.StartsWith(TablePrefix, StringComparison.Ordinal);

        /// <summary>Makes a table's properties predicted fields, which the schema does not say. It comes before the table's layout.</summary>
        public static void Mark(Declaration table, HashSet<string> interpolated)
        {
            if (table.Body.Find(InputField)?.Kind != Kind.Int)
            {
                throw new MalformedException("the table of a predicted body lacks the number of its input");
            }
            foreach (var field in table.Body.Fields)
            {
                if (!field.Name.StartsWith('$'))
                {
                    var turns = field.Name == "rotation";
                    field.Predict(smooth: turns || field.Name == "position" || interpolated.Contains(field.Name), turns);
                }
            }
        }

        public static Field? Predicted(Field table, string name) => table.Find(name) is { Write: Write.Predict } field ? field : null;

        /// <summary>The row that an object is drawn from, if it is the body and is predicted.</summary>
        public Row? RowOf(WorldObject of) => Step != null && of.Exists && current?.Told[0].Text == of.Id ? current : null;

        /// <summary>A worker runs inputs after the gateway has answered them. A higher number is that of a client before this one.</summary>
        long ISteps.Included(Row row, long answered) => Math.Min(row.State[row.Layout.Table.Body.Find(InputField)!.Offset].Bits, answered);

        /// <summary>It steps a copy, so that a step that throws changes nothing.</summary>
        void ISteps.Drive(Tick tick, Input input, Layout layout, Cell[] row)
        {
            var fields = input.Kind.Body.Fields;
            if (Step == null || fields.Length != 1 || fields[0].Kind != Kind.Variant)
            {
                return;
            }
            row.CopyTo(layout.Spare, 0);
            body.Begin(layout.Table.Body, layout.Spare, isReplay: !room.Session!.Prediction.Guessing);
            try
            {
                Step(body, new Variant((byte[]?)input.Cells[0].Object), tick.Delta);
                layout.Spare.CopyTo(row, 0);
            }
            catch (Exception exception)
            {
                room.Callbacks.Keep(exception);
            }
        }

        void ISteps.Run(Tick tick, Cell[] row) { }

        void ISteps.Corrected(Row row, double distance)
        {
            if (Step != null && distance > Rounding)
            {
                room.Callbacks.Run(corrected, distance);
            }
        }

        void IWatcher.Add(Row row) => current = row;

        void IWatcher.Removed(Row row) => current = current == row ? null : current;

        void IWatcher.Spawned(Row row) { }

        void IWatcher.Jumped(Row row) { }

        void IWatcher.OwnerChanged(Row row, long old) { }

        void IWatcher.ParentChanged(Row row, long old) { }

        void IWatcher.Changed(Row row, Field field, Cell[] old, int at) { }
    }
}
