using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Deemster.Control;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Core
{
    /// <summary>Takes the game's typed requests and inputs. It keeps what comes before the first WELCOME until there is a schema.</summary>
    internal sealed class Outbox : IBinding
    {
        private static readonly Task<Reply> UnknownReply = Task.FromResult(new Reply(Reply.Unknown));

        private readonly Room room;
        private readonly Queue<(string Name, Action Send, Pending Pending)> early = new();

        /// <summary>Each kind has its own bound there, so that one which turns out to be unreliable crowds out no other.</summary>
        private readonly Dictionary<string, int> earlyCounts = new();

        /// <summary>The input that the game holds, which goes along to each room, and one holder for each type, to use again.</summary>
        private IBinding? held;
        private readonly Dictionary<Type, IBinding> holders = new();

        public Outbox(Room room) => this.room = room;

        public Task<Reply> Ask<T>(T request, Peer to) where T : struct, IRequest
        {
            if (room.Session?.Schema.Requests.Find(Converter.NameOf<T>()) is { Unreliable: true })
            {
                Send(Converter.NameOf<T>(), request, to, null);
                return UnknownReply;
            }
            var pending = new PendingRequest();
            SendOrKeep(Converter.NameOf<T>(), request, to, pending);
            return pending.Done.Task;
        }

        public Task<Reply<TAnswer>> Query<TAnswer>(IQuery<TAnswer> query) where TAnswer : struct, IMapped
        {
            var pending = new PendingQuery<TAnswer>(room.Converter);
            SendOrKeep(query.Name, new Boxed(query), default, pending);
            return pending.Done.Task;
        }

        public void Hold<T>(T input) where T : struct, IInput
        {
            if (held is not Held<T> holder)
            {
                holder = (Held<T>)(holders.TryGetValue(typeof(T), out var found) ? found : holders[typeof(T)] = new Held<T>(room.Converter));
            }
            if (room.Session != null)
            {
                holder.Give(room.Session, input);
            }
            (held, holder.Value) = (holder, input);
        }

        public void Release()
        {
            held = null;
            room.Session?.Inputs.Release();
        }

        public void Bind(Session session)
        {
            room.Callbacks.Run(binding => binding?.Bind(session), held);
            while (early.TryDequeue(out var request))
            {
                // A game may ask these in each frame, so they are stale, and all of a queue's wait at once would be a flood.
                if (session.Schema.Requests.Find(request.Name) is { Unreliable: true })
                {
                    Fail(request.Pending, Reply.Unknown);
                    continue;
                }
                try
                {
                    request.Send();
                }
                catch (Exception exception)
                {
                    room.Callbacks.Keep(exception);
                    Fail(request.Pending, Reply.Refused);
                }
            }
        }

        /// <summary>Settles what never had a session.</summary>
        public void End()
        {
            while (early.TryDequeue(out var request))
            {
                Fail(request.Pending, Reply.Closed);
            }
        }

        private static void Fail(Pending? pending, string code)
        {
            if (pending != null)
            {
                pending.Code = code;
                pending.Settle();
            }
        }

        private void SendOrKeep<T>(string name, T value, Peer to, Pending pending) where T : struct, IMapped
        {
            if (room.Session == null && room.Status != Status.Closed)
            {
                Keep(name, value, to, pending);
                return;
            }
            Send(name, value, to, pending);
        }

        private void Keep<T>(string name, T value, Peer to, Pending pending) where T : struct, IMapped
        {
            var count = earlyCounts.GetValueOrDefault(name);
            if (count == Requests.MaxPending)
            {
                Fail(pending, Reply.Rate);
                return;
            }
            earlyCounts[name] = count + 1;
            early.Enqueue((name, () => Send(name, value, to, pending), pending));
        }

        private void Send<T>(string name, T value, Peer to, Pending? pending) where T : struct, IMapped
        {
            var session = room.Status == Status.Closed ? null : room.Session;
            var kind = session == null ? null : room.Converter.Find(session.Schema.Requests, name);
            if (kind == null || room.Converter.Cells(kind.Body, value) is not { } cells)
            {
                Fail(pending, Reply.Closed);
                return;
            }
            if (!kind.Unreliable && session!.Requests.IsFull)
            {
                Fail(pending, Reply.Rate);
                return;
            }
            session!.Ask(kind, cells, to.Number, kind.Unreliable ? null : pending);
            Fail(kind.Unreliable ? pending : null, Reply.Unknown);
        }

        private readonly struct Boxed : IMapped
        {
            private readonly IMapped value;

            public Boxed(IMapped value) => this.value = value;

            public void Map(Mapper map) => value.Map(map);
        }

        private sealed class Held<T> : IBinding where T : struct, IInput
        {
            private readonly Converter converter;

            public Held(Converter converter) => this.converter = converter;

            public T Value { get; set; }

            public void Bind(Session session) => Give(session, Value);

            public void Give(Session session, T input)
            {
                if (converter.Find<T>(session.Schema.Requests) is not { } kind)
                {
                    return;
                }
                if (kind.Drives == "")
                {
                    converter.Refuse($"the game's {kind.Name} is no input");
                }
                else if (converter.Cells(kind.Body, input) is { } cells)
                {
                    session.Inputs.Give(kind, cells, session.PressSeen);
                }
            }
        }

        private sealed class PendingRequest : Pending
        {
            public TaskCompletionSource<Reply> Done { get; } = new();

            public override void Settle() => Done.SetResult(new Reply(Code));
        }

        private sealed class PendingQuery<T> : Pending where T : struct, IMapped
        {
            private readonly Converter converter;
            private T? answer;

            public PendingQuery(Converter converter) => this.converter = converter;

            public TaskCompletionSource<Reply<T>> Done { get; } = new();

            public override void Answer(Happening happening) =>
                answer = converter.Fits<T>(happening.Kind) ? converter.Read<T>(happening.Kind.Body, happening.Cells) : null;

            public override void Settle() => Done.SetResult(new Reply<T>(Code ?? (answer == null ? Reply.Unknown : null), answer ?? default));
        }
    }
}
