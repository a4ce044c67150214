using System.Collections.Generic;

namespace Deemster.Replica
{
    /// <summary>What the newest snapshot has done, beside the changes that its rows have marked.</summary>
    internal sealed class Snapshot
    {
        public Header Header { get; set; }

        /// <summary>The step of the snapshot before, or 0.</summary>
        public long Previous { get; set; }

        /// <summary>The tick that the header's input stood for, less the room's tick.</summary>
        public long Skew { get; set; }

        /// <summary>The new rows, ghosts included.</summary>
        public List<Row> Spawns { get; } = new();

        /// <summary>The removed rows, ghosts included.</summary>
        public List<Row> Removals { get; } = new();

        /// <summary>The events, skipped ones included.</summary>
        public List<Happening> Events { get; } = new();

        /// <summary>The new rows that this player's steps have spawned, with the numbers of those inputs.</summary>
        public List<(Row Row, long Input)> Origins { get; } = new();

        public void Begin(in Header header)
        {
            Previous = Header.Step;
            Header = header;
            Skew = 0;
            Spawns.Clear();
            Removals.Clear();
            Events.Clear();
            Origins.Clear();
        }
    }
}
