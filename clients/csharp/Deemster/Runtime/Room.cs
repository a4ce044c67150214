using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading.Tasks;
using Deemster.Core;
using Deemster.Net;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster
{
    /// <summary>
    /// A player's place in a game. It connects, resumes a lost connection and follows the player to other rooms by itself.
    /// Call <see cref="Update()"/> in each frame: all events are raised and all requests' tasks complete in there.
    /// </summary>
    public sealed class Room : IDisposable, ISession
    {
        private readonly Connection connection;
        private readonly Stopwatch stopwatch = Stopwatch.StartNew();
        private readonly Dictionary<Type, IBinding> tables = new();
        private readonly List<IBinding> bindings = new();
        private readonly Listeners listeners;
        private readonly Outbox outbox;
        private readonly Tick tick;
        private TimeSpan fixedDelay;
        private double now = double.NegativeInfinity;
        private bool updating, arrived, endedHere;

        /// <summary>Makes a room, which starts to connect in its first update.</summary>
        /// <param name="address"><c>HOST:PORT</c> for ENet, or a <c>ws://</c> or <c>wss://</c> address.</param>
        /// <param name="options">The room to choose, the login and more.</param>
        /// <exception cref="ArgumentException">The address or an option is not valid.</exception>
        public Room(string address, RoomOptions? options = null)
        {
            connection = new Connection(address, options ?? new RoomOptions(), this);
            listeners = new Listeners(this);
            outbox = new Outbox(this);
            tick = new Tick(this);
            Objects = new WorldObjects(this);
            Delivered += Objects.Deliver;
            bindings.Add(listeners);
            Delivered += listeners.Deliver;
        }

        /// <summary>The status has changed.</summary>
        public event Action<Status>? StatusChanged;

        /// <summary>
        /// The player has joined afresh: at first, after travelling, or because it could not resume. It comes with the room's name. The
        /// old entities have been removed by then, the new ones spawn after it, and <see cref="LocalPlayer"/> may differ.
        /// </summary>
        public event Action<string>? Arrived;

        /// <summary>An entity's state authority has moved. It comes with the holder and the token.</summary>
        public event Action<Entity, Peer, long>? AuthorityChanged;

        /// <summary>An event is due. What hears this throws nothing of the game's.</summary>
        internal event Action<Happening>? Delivered;

        /// <summary>Whether it is connecting, connected, reconnecting or closed.</summary>
        public Status Status => connection.Status;

        /// <summary>Why it is closed, or null.</summary>
        public CloseReason? CloseReason => connection.Reason;

        /// <summary>What later connections log in with, such as a token in the place of one that is about to expire.</summary>
        public string? Credential
        {
            get => connection.Credential;
            set => connection.Credential = value;
        }

        /// <summary>The name of the room that the player is in, or null before it has arrived.</summary>
        public string? Name { get; private set; }

        /// <summary>The code by which friends can choose this room, or null if it has none.</summary>
        public string? Code { get; private set; }

        /// <summary>Whether the server has said who the local player is.</summary>
        public bool HasLocalPlayer => Session != null;

        /// <summary>The local player.</summary>
        /// <exception cref="InvalidOperationException">It is not known yet. Nobody would equal the owner of every unowned entity.</exception>
        public Peer LocalPlayer =>
            new(Session?.World.Player ?? throw new InvalidOperationException("The local player is not known yet. Check HasLocalPlayer."));

        /// <summary>The room's clock.</summary>
        public TimeSpan Now => Seconds(Session?.Clock ?? 0);

        /// <summary>Whether the room's clock stands.</summary>
        public bool Paused => Session?.World.Newest.Header.Paused ?? false;

        /// <summary>The time from sending an input to hearing of it, or null at first.</summary>
        public TimeSpan? RoundTrip => Session?.Frames.RoundTrip is { } seconds ? Seconds(seconds) : null;

        /// <summary>How long after its arrival the server's word on others is drawn. It follows the link.</summary>
        public TimeSpan Delay => Seconds(Session?.Timeline.Delay / Session?.Schema.TickRate ?? 0);

        /// <summary>Fixes <see cref="Delay"/>, at up to a second. Zero follows the link.</summary>
        public TimeSpan FixedDelay
        {
            get => fixedDelay;
            set => fixedDelay = value.TotalSeconds is >= 0 and <= 1 ? value : throw new ArgumentOutOfRangeException(nameof(value));
        }

        /// <summary>The objects of a gateway's game, which has those in the place of tables.</summary>
        public WorldObjects Objects { get; }

        /// <summary>
        /// Held by each call that uses the room's buffers. Without an engine's synchronization context, an <c>await Task.Delay</c> takes
        /// the game to another thread, and its next request would otherwise be written into the middle of a frame.
        /// </summary>
        internal object Gate { get; } = new();
        internal Session? Session { get; private set; }
        internal Converter Converter { get; } = new();
        internal Callbacks Callbacks { get; } = new();

        /// <summary>The entities of a table. It is the same object in each call and in each room that the player goes to.</summary>
        public Table<T> Table<T>() where T : struct, IRow
        {
            lock (Gate)
            {
                if (!tables.TryGetValue(typeof(T), out var table))
                {
                    table = new Table<T>(this);
                    Bind(table);
                    tables.Add(typeof(T), table);
                }
                return (Table<T>)table;
            }
        }

        /// <summary>The entity that has an id, or null. An id from a <c>State</c> is found even before its spawn.</summary>
        public Entity? Find(EntityRef id)
        {
            lock (Gate)
            {
                var row = Session?.World.Find(id.Number);
                return row == null ? null : (row.Layout.Watcher as IHandles)?.Handle(row) ?? (row.Handle ??= new Entity(this, Session!, row));
            }
        }

        /// <summary>Calls back for each event of a type, until the result is disposed of.</summary>
        public IDisposable On<T>(Action<T> callback) where T : struct, IEvent => On<T>((value, _) => callback(value));

        /// <summary>Calls back for each event of a type, with the player whose request it relays, until the result is disposed of.</summary>
        public IDisposable On<T>(Action<T, Peer> callback) where T : struct, IEvent
        {
            lock (Gate)
            {
                return listeners.Add(callback);
            }
        }

        /// <summary>
        /// Asks the server, after the inputs and reports so far. The task never fails, and completes in <see cref="Update()"/>, so await it
        /// and do not block on it. A relay goes to one player if <paramref name="to"/> names one.
        /// </summary>
        /// <exception cref="ArgumentException">The value is too large to send, or has a float with a step that is not finite.</exception>
        public Task<Reply> Ask<T>(T request, Peer to = default) where T : struct, IRequest
        {
            lock (Gate)
            {
                return outbox.Ask(request, to);
            }
        }

        /// <summary>Asks the server for an answer, as <see cref="Ask"/> does.</summary>
        public Task<Reply<TAnswer>> Query<TAnswer>(IQuery<TAnswer> query) where TAnswer : struct, IMapped
        {
            lock (Gate)
            {
                return outbox.Query(query);
            }
        }

        /// <summary>
        /// Holds an input, which is sent in each tick until another takes its place. Give a press the state of its key: each change from
        /// false to true runs exactly once. Call it before <see cref="Update()"/>, and the player moves in the same frame.
        /// </summary>
        public void Input<T>(T input) where T : struct, IInput
        {
            lock (Gate)
            {
                outbox.Hold(input);
            }
        }

        /// <summary>Stops sending inputs.</summary>
        public void ReleaseInput()
        {
            lock (Gate)
            {
                outbox.Release();
            }
        }

        /// <summary>Receives, raises the events that are due, and sends. It throws what the game's callbacks threw, once all is done.</summary>
        public void Update() => Update(stopwatch.Elapsed.TotalSeconds);

        /// <summary>Updates by the game's own clock, in seconds. That has to keep to real time, and a room keeps to one clock.</summary>
        public void Update(double seconds)
        {
            lock (Gate)
            {
                if (updating)
                {
                    throw new InvalidOperationException("A callback may not call Update.");
                }
                now = double.IsFinite(seconds) ? Math.Max(now, seconds) : throw new ArgumentOutOfRangeException(nameof(seconds));
                updating = true;
                try
                {
                    Advance();
                }
                finally
                {
                    updating = false;
                }
                Callbacks.Rethrow();
            }
        }

        /// <summary>Leaves for good. The server still runs what was asked and reported before, and pending requests end as closed.</summary>
        public void Close() => End(connection.Leave);

        /// <summary>Ends the connection as the game quits. If that starts again within the server's grace, it is the same player.</summary>
        public void Dispose() => End(connection.Abandon);

        /// <summary>Has something of the game's follow the schema of each room.</summary>
        internal void Bind(IBinding binding)
        {
            if (Session != null)
            {
                binding.Bind(Session);
            }
            bindings.Add(binding);
        }

        void ISession.Welcome(Json welcome, bool further)
        {
            if (welcome["resumed"].Bool)
            {
                (Session ?? throw new MalformedException("the server resumes a session that never was")).Schema.Extend(welcome);
                Objects.Welcome(Session, welcome, further);
                if (!further)
                {
                    Session.Resume();
                }
                return;
            }
            var joined = new Session(welcome, connection, tick, Callbacks, Deliver, now);
            Session?.Empty();
            if (Status == Status.Closed)
            {
                return;
            }
            Objects.Welcome(joined, welcome, further);
            var old = Session;
            Session = joined;
            Name = welcome["room"].Text;
            Code = welcome["code"].Text is { Length: > 0 } code ? code : null;
            arrived = true;
            bindings.ForEach(binding => Callbacks.Run(binding.Bind, joined));
            outbox.Bind(joined);
            old?.Requests.End();
        }

        void ISession.Snapshot(ReadOnlySpan<byte> body)
        {
            if (Converter.Mismatch == null)
            {
                Session!.Apply(body, now);
            }
        }

        void ISession.StatusChanged()
        {
            var status = Status;
            if (status != Status.Connected && !endedHere)
            {
                Session?.TellAll();
            }
            if (status == Status.Closed)
            {
                Session?.Requests.End();
                outbox.End();
            }
            // A callback may have closed the room meanwhile, and has then been told of that.
            if (status == Status)
            {
                Callbacks.Run(StatusChanged, status);
            }
            Callbacks.Muted = Status == Status.Closed;
            if (status == Status.Connected && arrived)
            {
                arrived = false;
                Callbacks.Run(Arrived, Name!);
            }
        }

        private static TimeSpan Seconds(double seconds) => new((long)(Math.Min(seconds, int.MaxValue) * TimeSpan.TicksPerSecond));

        private void Advance()
        {
            if (Status == Status.Closed)
            {
                return;
            }
            Session?.Begin();
            connection.Update(now);
            if (Status != Status.Closed)
            {
                Session?.Advance(now, fixedDelay.TotalSeconds);
            }
            if (Converter.Mismatch != null)
            {
                endedHere = true;
                connection.End(CloseCode.Outdated, $"{Converter.Mismatch}; this client's types are from another version of the game");
            }
            connection.Flush();
        }

        private void End(Action end)
        {
            lock (Gate)
            {
                Session?.SendLastFrame();
                endedHere = true;
                end();
                if (!updating)
                {
                    Callbacks.Rethrow();
                }
            }
        }

        private void Deliver(Happening happening)
        {
            if (happening.Kind.Name == "Authority")
            {
                TellAuthority(Converter.Read<Authority>(happening.Kind.Body, happening.Cells));
            }
            Delivered?.Invoke(happening);
        }

        private void TellAuthority(Authority moved)
        {
            if (Find(moved.Entity) is { } entity)
            {
                (entity.Row.Layout.Watcher as IHandles)?.AuthorityChanged(entity.Row, moved.Holder, (long)moved.Token);
                Callbacks.Run(AuthorityChanged, entity, moved.Holder, (long)moved.Token);
            }
        }

        private struct Authority : IMapped
        {
            public EntityRef Entity;
            public Peer Holder;
            public ulong Token;

            void IMapped.Map(Mapper map)
            {
                map["entity"].Value(ref Entity);
                map["holder"].Value(ref Holder);
                map["token"].Value(ref Token);
            }
        }
    }
}
