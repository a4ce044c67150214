using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Deemster.Core;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster
{
    /// <summary>Something in the room. It is the same object from its spawn to its removal, so it can be a dictionary's key.</summary>
    public class Entity
    {
        internal Entity(Room room, Session session, Row row)
        {
            Room = room;
            Session = session;
            Row = row;
        }

        /// <summary>Its id. That of a predicted entity changes when the server's word comes.</summary>
        public EntityRef Id => new(Row.Id);

        /// <summary>Whether it has been spawned, and not removed.</summary>
        public bool Exists => Row.Appeared;

        /// <summary>Whether a step has spawned it, and the server's has yet to come.</summary>
        public bool IsPredicted => Row.Id < 0;

        /// <summary>Who has input authority: that player's inputs drive it, and it writes its <c>write=owner</c> fields.</summary>
        public Peer Owner => new(Row.Meta.Owner);

        /// <summary>Who has state authority, and so writes its <c>write=holder</c> fields. Nobody means the server.</summary>
        public Peer Holder => new(Row.Meta.Holder);

        /// <summary>A number that rises with each move of authority. The server drops a write under an older one.</summary>
        public long Token => Row.Meta.Token;

        /// <summary>The entity that its shown position is relative to, if any.</summary>
        public EntityRef Parent => new(Row.ToldParent);

        /// <summary>Whether the local player is its <see cref="Owner"/>.</summary>
        public bool HasInputAuthority => Row.Meta.Owner == Session.World.Player;

        /// <summary>Whether the local player is its <see cref="Holder"/>.</summary>
        public bool HasStateAuthority => Row.Meta.Holder == Session.World.Player;

        internal Room Room { get; }
        internal Session Session { get; }
        internal Row Row { get; set; }

        /// <summary>Whether it is in the room that the player is in now. In another, its id may be that of something else.</summary>
        private protected bool IsCurrent => Room.Session == Session;

        /// <summary>Names an entity in a request. One of a room that the player has left names none.</summary>
        public static implicit operator EntityRef(Entity? entity) => entity?.IsCurrent == true ? entity.Id : default;

        /// <summary>Asks for state authority. The server's <c>Share</c> rule decides.</summary>
        public Task<Reply> RequestAuthority() => Room.Ask(new Claim { Entity = this });

        /// <summary>Gives state authority back to the server, after what has been reported.</summary>
        public Task<Reply> ReleaseAuthority() => Room.Ask(new Release { Entity = this });

        /// <summary>Marks what is reported in this frame as a teleport, which other players then do not blend.</summary>
        public void Jump()
        {
            lock (Room.Gate)
            {
                Session.Reports.Jump(Row);
            }
        }

        /// <inheritdoc/>
        public override string ToString() => $"{Row.Layout.Table.Name} {Id}";

        private struct Claim : IRequest
        {
            public EntityRef Entity;

            readonly string INamed.Name => "Claim";

            void IMapped.Map(Mapper map) => map["entity"].Value(ref Entity);
        }

        private struct Release : IRequest
        {
            public EntityRef Entity;

            readonly string INamed.Name => "Release";

            void IMapped.Map(Mapper map) => map["entity"].Value(ref Entity);
        }
    }

    /// <summary>An entity of a table, with its fields.</summary>
    public sealed class Entity<T> : Entity where T : struct, IRow
    {
        private T state, shown;
        private long stateVersion, shownVersion;

        internal Entity(Room room, Session session, Row row) : base(room, session, row) => Node = new LinkedListNode<Entity<T>>(this);

        /// <summary>The server's newest values.</summary>
        public T State
        {
            get
            {
                lock (Room.Gate)
                {
                    if (stateVersion != Session.Version)
                    {
                        Room.Converter.Read(Body, Row.State, out state);
                        stateVersion = Session.Version;
                    }
                    return state;
                }
            }
        }

        /// <summary>What to draw: the values of <see cref="Room.Delay"/> ago, or else those that this player predicts or has reported.</summary>
        public T Shown
        {
            get
            {
                lock (Room.Gate)
                {
                    if (shownVersion != Session.Version)
                    {
                        Room.Converter.Read(Body, Session.Show(Row), out shown);
                        shownVersion = Session.Version;
                    }
                    return shown;
                }
            }
        }

        internal LinkedListNode<Entity<T>> Node { get; }

        private Field Body => Row.Layout.Table.Body;

        /// <summary>
        /// Writes the fields that this player has the authority for, and passes over the others. Change a copy of <see cref="Shown"/>,
        /// and give that. The values show at once, until the server overrules them.
        /// </summary>
        /// <returns>False if the player may write none of its fields now.</returns>
        /// <exception cref="ArgumentException">A value is too large to send, or has a step and is not finite. Nothing is written.</exception>
        public bool Report(T row)
        {
            lock (Room.Gate)
            {
                if (!IsCurrent || !Row.Live || IsPredicted)
                {
                    return false;
                }
                var before = Session.Show(Row);
                var after = Row.Layout.Spare;
                before.CopyTo(after, 0);
                return Room.Converter.Write(Body, after, row) && Session.Report(Row, before, after);
            }
        }
    }
}
