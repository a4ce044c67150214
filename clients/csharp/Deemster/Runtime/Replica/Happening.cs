using System;
using System.Collections.Generic;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>An event on its way to the game.</summary>
    internal sealed class Happening
    {
        public Happening(Declaration kind)
        {
            Kind = kind;
            Cells = new Cell[kind.Body.Width];
        }

        public Declaration Kind { get; }
        public Cell[] Cells { get; }

        /// <summary>The player whose request is relayed, or 0.</summary>
        public long From { get; set; }

        /// <summary>The request that it answers or refuses, or 0.</summary>
        public long Reply { get; set; }

        /// <summary>The number of the input whose step has emitted it, or -1.</summary>
        public long Origin { get; set; }

        /// <summary>The game is not to hear of it: it has done so before, or the event is the protocol's own.</summary>
        public bool Skipped { get; set; }
    }

    /// <summary>Keeps the events that have been told, to use them again.</summary>
    internal sealed class Happenings
    {
        private readonly Dictionary<Declaration, Stack<Happening>> spare = new();

        public Happening Rent(Declaration kind)
        {
            var happening = Spare(kind).TryPop(out var found) ? found : new Happening(kind);
            (happening.From, happening.Reply, happening.Origin, happening.Skipped) = (0, 0, -1, false);
            return happening;
        }

        public void Return(Happening happening)
        {
            Array.Clear(happening.Cells, 0, happening.Cells.Length);
            Spare(happening.Kind).Push(happening);
        }

        private Stack<Happening> Spare(Declaration kind) => spare.TryGetValue(kind, out var stack) ? stack : spare[kind] = new();
    }
}
