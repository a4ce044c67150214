using System.Collections.Generic;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>What a record says of an entity beside its fields.</summary>
    internal struct Meta
    {
        public long Owner, Holder, Token, Parent, Jumps;
        public int View;
    }

    /// <summary>All that the client keeps of one entity.</summary>
    internal sealed class Row
    {
        public const int OwnerView = 2;

        /// <summary>The newest meta, and that of the snapshot before.</summary>
        public Meta Meta, Last;

        /// <summary>The courses of its stepped fields after each recent record.</summary>
        public Series History;

        /// <summary>The key frames of its smooth fields.</summary>
        public Series Keys;

        public Row(long id, Layout layout)
        {
            Id = id;
            Layout = layout;
            State = new Cell[layout.Cells.Length];
            Told = new Cell[layout.Cells.Length];
            Changed = new bool[layout.Fields.Length];
            History = new Series(layout.CourseWidth);
            Keys = new Series(layout.Parts.Length);
        }

        public long Id { get; }
        public Layout Layout { get; }

        /// <summary>The newest values.</summary>
        public Cell[] State { get; }

        /// <summary>The values, and the parent, as of the last moment that was told.</summary>
        public Cell[] Told { get; }
        public long ToldParent { get; set; }

        /// <summary>By field, whether the snapshot that is being applied has changed it.</summary>
        public bool[] Changed { get; }

        /// <summary>The step of its last record.</summary>
        public long Recorded { get; set; }

        /// <summary>The last step in which it got a key, by a record or by coasting. It is 0 while the row is new.</summary>
        public long Keyed { get; set; }
        public bool Thinned { get; set; }
        public bool Coasting { get; set; }

        /// <summary>It is among the world's active rows.</summary>
        public bool Active { get; set; }

        /// <summary>The step of the last break that was told. It is drawn at no earlier one.</summary>
        public long NotBefore { get; set; }

        /// <summary>The step of the snapshot that has removed it, or 0.</summary>
        public long Removed { get; set; }
        public bool Live => Removed == 0;

        /// <summary>The game has been told of its coming, and not yet of its going.</summary>
        public bool Appeared { get; set; }

        /// <summary>A step has spawned it on this client before the server's word came.</summary>
        public bool Guessed { get; set; }

        /// <summary>Its place among the rows that this player owns, or null.</summary>
        public LinkedListNode<Row>? OwnedAt { get; set; }

        /// <summary>The game's object for it.</summary>
        public Entity? Handle { get; set; }

        public bool IsStepped(Field field) =>
            field.Step > 0 && field.View <= Meta.View && !(field.Write == Write.Predict && Meta.View == OwnerView);

        public bool IsLocal(in Meta meta, long player) =>
            (meta.Owner == player && Layout.LocalIfOwned) || (meta.Holder == player && Layout.LocalIfHeld);

        public bool MayWrite(Field field, long player) =>
            (field.Write == Write.Owner && Meta.Owner == player) || (field.Write == Write.Holder && Meta.Holder == player);

        /// <summary>Whether the newest snapshot has made a break, across which nothing is blended.</summary>
        public bool Broke(long player) =>
            Meta.Jumps != Last.Jumps || Meta.View != Last.View || IsLocal(Meta, player) != IsLocal(Last, player);
    }
}
