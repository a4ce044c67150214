using Deemster.Replica;

namespace Deemster.Core
{
    /// <summary>Gives the game's objects for the rows of a table.</summary>
    internal interface IHandles
    {
        Entity Handle(Row row);

        void AuthorityChanged(Row row, Peer holder, long token);
    }
}
