using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Deemster.Core;
using Deemster.Gateway;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster
{
    /// <summary>
    /// The objects of a gateway's game that the player sees, in the order of their coming. The list and the events keep to the moment
    /// that is drawn, so an object's <see cref="WorldObject.State"/> may be ahead of them. A game with rules in Go has none.
    /// </summary>
    public sealed class WorldObjects : IReadOnlyCollection<WorldObject>, IWatcher
    {
        /// <summary>More than a gateway gives one object. Further ones are passed over, as they would slow each removal.</summary>
        private const int MaxFacets = 256;

        private readonly Room room;
        private readonly LinkedList<WorldObject> all = new();
        private readonly Dictionary<string, WorldObject> byId = new();
        private readonly Dictionary<Row, WorldObject> byFacet = new();

        /// <summary>The changes that have yet to be announced. A facet's coming or going may make several.</summary>
        private readonly Queue<Change> changes = new();
        private readonly Action<Change> announce;

        /// <summary>How many of the session's tables have been taken, and the properties of the bodies that those interpolate.</summary>
        private int tablesTaken;
        private readonly HashSet<string> interpolated = new();

        internal WorldObjects(Room room)
        {
            this.room = room;
            announce = change => Changed?.Invoke(change.Object, change.Property, change.Value, change.Old);
            BodySteps = new BodySteps(room, this, AnnounceCorrection);
        }

        /// <summary>An object has come into sight.</summary>
        public event Action<WorldObject>? Spawned;

        /// <summary>A property has changed, or has come into range. It comes with its name, its value and the old one.</summary>
        public event Action<WorldObject, string, Variant, Variant>? Changed;

        /// <summary>An object has been teleported or has a new parent, so its move was not blended.</summary>
        public event Action<WorldObject>? Jumped;

        /// <summary>An object has gone, or has left the player's sight.</summary>
        public event Action<WorldObject>? Removed;

        /// <summary>A worker has emitted an event on an object. It comes with its name, and a dictionary of its arguments.</summary>
        public event Action<WorldObject, string, Variant>? Emitted;

        /// <summary>The prediction of the player's body was wrong by a distance, which is being eased away.</summary>
        public event Action<WorldObject, double>? Corrected;

        /// <summary>How many objects there are.</summary>
        public int Count => all.Count;

        /// <summary>The local player's body, or null.</summary>
        public WorldObject? Mine
        {
            get
            {
                lock (room.Gate)
                {
                    for (var node = room.Session?.World.Owned.First; node != null; node = node.Next)
                    {
                        if (byFacet.TryGetValue(node.Value, out var body))
                        {
                            return body;
                        }
                    }
                    return null;
                }
            }
        }

        internal Definitions Definitions { get; } = new();
        internal Controls Controls { get; } = new();
        internal BodySteps BodySteps { get; }

        /// <summary>The object that has an id, or null.</summary>
        public WorldObject? Find(string id)
        {
            lock (room.Gate)
            {
                return byId.GetValueOrDefault(id);
            }
        }

        /// <summary>
        /// Sends an action to the worker that holds the player's body, and may name an object that it is <paramref name="on"/>. As with
        /// <see cref="Room.Ask"/> the task never fails. It completes once the action is refused, or has run and is saved.
        /// </summary>
        /// <exception cref="ArgumentException">An argument is named "action" or "on", or they are too large to send.</exception>
        public Task<Reply> Act(string action, IReadOnlyDictionary<string, Variant>? args = null, WorldObject? on = null)
        {
            var value = new Dictionary<string, Variant> { ["action"] = action };
            if (on != null)
            {
                value["on"] = on.Id;
            }
            foreach (var (name, argument) in args ?? new Dictionary<string, Variant>())
            {
                value[name] = name is "action" or "on" ? throw new ArgumentException($"No argument may be named {name}.") : argument;
            }
            return room.Ask(new ActionRequest { Value = value });
        }

        /// <summary>
        /// Runs the player's body ahead with the controls that it holds, so that they show at once. The step has to compute what the
        /// worker's does. It holds in every room, until another or null takes its place.
        /// </summary>
        public void Predict(BodyStep? step)
        {
            lock (room.Gate)
            {
                BodySteps.Step = step;
            }
        }

        /// <summary>Calls back for one event of one type of object, with its arguments, until the result is disposed of.</summary>
        public IDisposable On(string type, string name, Action<WorldObject, Variant> callback)
        {
            Action<WorldObject, string, Variant> listener = (from, emitted, args) =>
            {
                if (from.Type == type && emitted == name)
                {
                    room.Callbacks.Run(callback, from, args);
                }
            };
            Emitted += listener;
            return new Subscription(() => Emitted -= listener);
        }

        /// <summary>The objects of one type, each as a function gives it. Generated code uses this.</summary>
        public Typed<T> OfType<T>(string type, Func<WorldObject, T> wrap) => new(all, type, wrap);

        /// <summary>Goes through the objects without allocating.</summary>
        public LinkedList<WorldObject>.Enumerator GetEnumerator() => all.GetEnumerator();

        IEnumerator<WorldObject> IEnumerable<WorldObject>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Takes the types and the tables of any WELCOME, once the session has it.</summary>
        internal void Welcome(Session session, Json welcome, bool further)
        {
            Definitions.Take(welcome["objects"], further);
            Controls.Take(session, welcome["objects"]);
            if (session != room.Session)
            {
                tablesTaken = 0;
                interpolated.Clear();
            }
            var bodyType = welcome["objects"].Items.FirstOrDefault(type => type["body"].Bool)?["name"].Text;
            var added = Enumerable.Range(tablesTaken, session.Schema.Tables.Count - tablesTaken).Select(kind => session.Schema.Tables[kind]);
            tablesTaken = session.Schema.Tables.Count;
            foreach (var table in added.Where(table => table.Object == bodyType))
            {
                interpolated.UnionWith(table.Body.Fields.Where(field => field.Smooth).Select(field => field.Name));
            }
            foreach (var table in added.Where(table => table.Object != "" || BodySteps.Reads(table)))
            {
                if (table.Body.Fields.Length == 0 || table.Body.Fields[0].Kind != Kind.String)
                {
                    throw new MalformedException("a table of facets does not start with their id");
                }
                if (table.Object == "")
                {
                    BodySteps.Mark(table, interpolated);
                }
                session.World.Layout(table.Kind).Watcher = table.Object == "" ? BodySteps : this;
            }
        }

        internal void Deliver(Happening happening)
        {
            if (byFacet.Count == 0 || happening.Kind.Name != "Signal")
            {
                return;
            }
            var signal = room.Converter.Read<Signal>(happening.Kind.Body, happening.Cells);
            if (room.Session!.World.Find(signal.On.Number) is { } facet && byFacet.TryGetValue(facet, out var from))
            {
                room.Callbacks.Run(Emitted, from, signal.Name, signal.Args);
            }
        }

        void IWatcher.Add(Row row)
        {
            var id = row.Told[0].Text;
            if (!byId.TryGetValue(id, out var found))
            {
                byId[id] = found = new WorldObject(room, id, row.Layout.Table.Object);
                all.AddLast(found.Node);
            }
            if (found.Facets.Count < MaxFacets)
            {
                byFacet[row] = found;
                found.Facets.Add(row, found.Announced ? changes : null);
            }
        }

        void IWatcher.Spawned(Row row)
        {
            if (byFacet.TryGetValue(row, out var spawned) && !spawned.Announced)
            {
                spawned.Announced = true;
                room.Callbacks.Run(Spawned, spawned);
            }
            AnnounceChanges();
        }

        void IWatcher.Jumped(Row row)
        {
            if (byFacet.TryGetValue(row, out var jumped) && jumped.Facets.Find("position")?.Facet == row)
            {
                room.Callbacks.Run(Jumped, jumped);
            }
        }

        void IWatcher.OwnerChanged(Row row, long old) { }

        void IWatcher.ParentChanged(Row row, long old) { }

        void IWatcher.Changed(Row row, Field field, Cell[] old, int at)
        {
            if (Changed != null && byFacet.TryGetValue(row, out var changed) && changed.Facets.Find(field.Name)?.Facet == row)
            {
                var value = Property.Read(field, row.Told, field.Offset);
                room.Callbacks.Run(announce, new Change(changed, field.Name, value, Property.Read(field, old, at)));
            }
        }

        void IWatcher.Removed(Row row)
        {
            if (!byFacet.Remove(row, out var removed))
            {
                return;
            }
            removed.Facets.Remove(row, changes);
            AnnounceChanges();
            if (!removed.Exists)
            {
                byId.Remove(removed.Id);
                all.Remove(removed.Node);
                room.Callbacks.Run(Removed, removed);
            }
        }

        private void AnnounceCorrection(double distance)
        {
            if (Mine is { } body)
            {
                Corrected?.Invoke(body, distance);
            }
        }

        private void AnnounceChanges()
        {
            while (changes.TryDequeue(out var change))
            {
                room.Callbacks.Run(announce, change);
            }
        }

        /// <summary>The objects of one type. It is its own enumerator, so a <c>foreach</c> allocates nothing.</summary>
        public struct Typed<T> : IEnumerable<T>, IEnumerator<T>
        {
            private readonly LinkedList<WorldObject> all;
            private readonly string type;
            private readonly Func<WorldObject, T> wrap;
            private LinkedList<WorldObject>.Enumerator objects;

            internal Typed(LinkedList<WorldObject> all, string type, Func<WorldObject, T> wrap) =>
                (this.all, this.type, this.wrap, objects) = (all, type, wrap, all.GetEnumerator());

            /// <inheritdoc/>
            public T Current => wrap(objects.Current);

            object? IEnumerator.Current => Current;

            /// <summary>Starts at the first.</summary>
            public readonly Typed<T> GetEnumerator() => new(all, type, wrap);

            /// <inheritdoc/>
            public bool MoveNext()
            {
                while (objects.MoveNext())
                {
                    if (objects.Current.Type == type)
                    {
                        return true;
                    }
                }
                return false;
            }

            readonly IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

            readonly IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

            void IEnumerator.Reset() => objects = all.GetEnumerator();

            readonly void IDisposable.Dispose() { }
        }

        private struct ActionRequest : IRequest
        {
            public Variant Value;

            readonly string INamed.Name => "Action";

            void IMapped.Map(Mapper map) => map["value"].Value(ref Value);
        }

        private struct Signal : IMapped
        {
            public EntityRef On;
            public string Name;
            public Variant Args;

            void IMapped.Map(Mapper map)
            {
                map["on"].Value(ref On);
                map["name"].Value(ref Name);
                map["args"].Value(ref Args);
            }
        }

        private sealed class Subscription : IDisposable
        {
            private readonly Action end;

            public Subscription(Action end) => this.end = end;

            public void Dispose() => end();
        }
    }
}
