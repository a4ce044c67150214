using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Control
{
    /// <summary>The game's steps for a table. Its watcher has them. They throw nothing of the game's.</summary>
    internal interface ISteps
    {
        bool Predicts { get; }

        /// <summary>The number of the last input that a row's newest values include, of those that the server has answered.</summary>
        long Included(Row row, long answered);

        /// <summary>Runs the input's step on a row, if it has one for that kind.</summary>
        void Drive(Tick tick, Input input, Layout layout, Cell[] row);

        /// <summary>Runs the table's own step on a row, if it has one.</summary>
        void Run(Tick tick, Cell[] row);

        void Corrected(Row row, double distance);
    }
}
