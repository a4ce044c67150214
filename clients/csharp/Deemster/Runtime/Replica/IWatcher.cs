using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>Passes the moments of one table on to the game. It throws nothing of the game's.</summary>
    internal interface IWatcher
    {
        /// <summary>A row has appeared. This runs no game code, and comes for all of a moment's rows before any is announced.</summary>
        void Add(Row row);

        void Spawned(Row row);

        void Jumped(Row row);

        void OwnerChanged(Row row, long old);

        void ParentChanged(Row row, long old);

        /// <summary>A field has changed from the value that starts at a cell of <c>old</c>.</summary>
        void Changed(Row row, Field field, Cell[] old, int at);

        void Removed(Row row);
    }
}
