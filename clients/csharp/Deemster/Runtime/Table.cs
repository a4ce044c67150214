using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using Deemster.Control;
using Deemster.Core;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster
{
    /// <summary>
    /// The entities of one table that the player sees, in the order of their coming. The list and the events keep to the moment that
    /// is drawn, so an entity's <c>State</c> may be ahead of them.
    /// </summary>
    public sealed class Table<T> : IReadOnlyCollection<Entity<T>>, IBinding, IWatcher, ISteps, IHandles where T : struct, IRow
    {
        private readonly Room room;
        private readonly LinkedList<Entity<T>> entities = new();
        private readonly Dictionary<string, Driver> drivers = new();
        private Action<Entity<T>, string, T>? changed;
        private RowStep<T>? ownStep;
        private Session? session;
        private Layout? layout;

        internal Table(Room room) => this.room = room;

        /// <summary>An entity has come into sight.</summary>
        public event Action<Entity<T>>? Spawned;

        /// <summary>A field has changed. It comes with the server's name for the field, and a row that has its old value.</summary>
        public event Action<Entity<T>, string, T>? Changed
        {
            add => Listen(changed + value);
            remove => Listen(changed - value);
        }

        /// <summary>An entity has gone, or has left the player's sight.</summary>
        public event Action<Entity<T>>? Removed;

        /// <summary>An entity has been teleported or has a new parent, so its move was not blended.</summary>
        public event Action<Entity<T>>? Jumped;

        /// <summary>An entity has another owner. It comes with the old one.</summary>
        public event Action<Entity<T>, Peer>? OwnerChanged;

        /// <summary>An entity has another parent. It comes with the old one.</summary>
        public event Action<Entity<T>, EntityRef>? ParentChanged;

        /// <summary>An entity's state authority has moved. It comes with the holder and the token.</summary>
        public event Action<Entity<T>, Peer, long>? AuthorityChanged;

        /// <summary>A prediction was wrong by a distance, which is being eased away.</summary>
        public event Action<Entity<T>, double>? Corrected;

        /// <summary>How many entities there are.</summary>
        public int Count => entities.Count;

        /// <summary>The first entity that the local player owns, or null.</summary>
        public Entity<T>? Mine
        {
            get
            {
                lock (room.Gate)
                {
                    for (var node = session?.World.Owned.First; node != null; node = node.Next)
                    {
                        var row = node.Value;
                        if (row.Layout == layout && row.Appeared)
                        {
                            return Handle(row);
                        }
                    }
                    return null;
                }
            }
        }

        bool ISteps.Predicts => ownStep != null || drivers.Count > 0;

        /// <summary>The entity of this table that has an id, or null. An id from a <c>State</c> is found even before its spawn.</summary>
        public Entity<T>? Find(EntityRef id) => room.Find(id) as Entity<T>;

        /// <summary>Runs the player's entities ahead with an input. The step has to compute what the server's does.</summary>
        public void Predict<TInput>(InputStep<T, TInput> step) where TInput : struct, IInput =>
            drivers[Converter.NameOf<TInput>()] = (Tick tick, ref T row, Input input) =>
                step(tick, ref row, room.Converter.Read<TInput>(input.Kind.Body, input.Cells));

        /// <summary>Runs the player's entities ahead by their own ticks, as for a projectile that a step has spawned.</summary>
        public void PredictTicks(RowStep<T> step) => ownStep = step;

        /// <summary>Goes through the entities without allocating.</summary>
        public LinkedList<Entity<T>>.Enumerator GetEnumerator() => entities.GetEnumerator();

        IEnumerator<Entity<T>> IEnumerable<Entity<T>>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        void IBinding.Bind(Session joined)
        {
            (session, layout) = (joined, null);
            if (room.Converter.Find<T>(joined.Schema.Tables) is not { } table || !room.Converter.Fits<T>(table))
            {
                return;
            }
            var found = joined.World.Layout(table.Kind);
            layout = found.Watcher == null ? found : throw new InvalidOperationException($"Another struct reads {table.Name}.");
            layout.Watcher = this;
            Listen(changed);
            foreach (var row in joined.World.Rows.Where(row => row.Layout == layout && row.Appeared).OrderBy(row => row.Id))
            {
                entities.AddLast(Handle(row).Node);
            }
        }

        Entity IHandles.Handle(Row row) => Handle(row);

        void IHandles.AuthorityChanged(Row row, Peer holder, long token) => room.Callbacks.Run(AuthorityChanged, Handle(row), holder, token);

        void IWatcher.Add(Row row) => entities.AddLast(Handle(row).Node);

        void IWatcher.Spawned(Row row) => room.Callbacks.Run(Spawned, Handle(row));

        void IWatcher.Jumped(Row row) => room.Callbacks.Run(Jumped, Handle(row));

        void IWatcher.OwnerChanged(Row row, long old) => room.Callbacks.Run(OwnerChanged, Handle(row), new Peer(old));

        void IWatcher.ParentChanged(Row row, long old) => room.Callbacks.Run(ParentChanged, Handle(row), new EntityRef(old));

        void IWatcher.Changed(Row row, Field field, Cell[] old, int at)
        {
            if (changed != null)
            {
                var cells = row.Layout.Cells;
                row.Told.CopyTo(cells, 0);
                Array.Copy(old, at, cells, field.Offset, field.Width);
                room.Callbacks.Run(changed, Handle(row), field.Name, room.Converter.Read<T>(row.Layout.Table.Body, cells));
            }
        }

        void IWatcher.Removed(Row row)
        {
            entities.Remove(Handle(row).Node);
            room.Callbacks.Run(Removed, Handle(row));
        }

        long ISteps.Included(Row row, long answered) => answered;

        void ISteps.Drive(Tick tick, Input input, Layout rows, Cell[] row)
        {
            if (drivers.TryGetValue(input.Kind.Name, out var driver))
            {
                Step(tick, row, driver, input);
            }
        }

        void ISteps.Run(Tick tick, Cell[] row)
        {
            if (ownStep != null)
            {
                Step(tick, row, null, null);
            }
        }

        void ISteps.Corrected(Row row, double distance) => room.Callbacks.Run(Corrected, Handle(row), distance);

        private delegate void Driver(Tick tick, ref T row, Input input);

        private void Listen(Action<Entity<T>, string, T>? listeners)
        {
            changed = listeners;
            if (layout != null)
            {
                session!.World.TellMoves(layout, changed != null);
            }
        }

        /// <summary>Runs an input's step, or without one the table's own. A step that throws changes nothing.</summary>
        private void Step(Tick tick, Cell[] cells, Driver? driver, Input? input)
        {
            var body = layout!.Table.Body;
            var row = room.Converter.Read<T>(body, cells);
            try
            {
                if (driver != null)
                {
                    driver(tick, ref row, input!);
                }
                else
                {
                    ownStep!(tick, ref row);
                }
                room.Converter.Write(body, cells, row);
            }
            catch (Exception exception)
            {
                room.Callbacks.Keep(exception);
            }
        }

        private Entity<T> Handle(Row row)
        {
            if (row.Handle is not Entity<T> entity)
            {
                row.Handle = entity = new Entity<T>(room, session!, row);
            }
            return entity;
        }
    }
}
