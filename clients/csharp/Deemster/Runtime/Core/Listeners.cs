using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Replica;

namespace Deemster.Core
{
    /// <summary>The game's callbacks for events.</summary>
    internal sealed class Listeners : IBinding
    {
        private readonly Room room;

        /// <summary>By the event's name. An array is replaced and never changed, so a callback may add or remove another.</summary>
        private readonly Dictionary<string, Listener[]> all = new();

        public Listeners(Room room) => this.room = room;

        public IDisposable Add<T>(Action<T, Peer> callback) where T : struct, IEvent
        {
            var listener = new Listener<T>(this, callback);
            all[listener.Name] = all.GetValueOrDefault(listener.Name, Array.Empty<Listener>()).Append(listener).ToArray();
            if (room.Session != null)
            {
                listener.Check(room.Session);
            }
            return listener;
        }

        public void Bind(Session session)
        {
            foreach (var listener in all.Values.SelectMany(listeners => listeners))
            {
                listener.Check(session);
            }
        }

        public void Deliver(Happening happening)
        {
            foreach (var listener in all.GetValueOrDefault(happening.Kind.Name, Array.Empty<Listener>()))
            {
                listener.Deliver(happening);
            }
        }

        private abstract class Listener
        {
            public abstract void Check(Session session);

            public abstract void Deliver(Happening happening);
        }

        private sealed class Listener<T> : Listener, IDisposable where T : struct, IEvent
        {
            private readonly Listeners listeners;
            private Action<T, Peer>? callback;

            public Listener(Listeners listeners, Action<T, Peer> callback)
            {
                this.listeners = listeners;
                this.callback = callback;
            }

            public string Name { get; } = Converter.NameOf<T>();

            private Converter Converter => listeners.room.Converter;

            public override void Check(Session session)
            {
                if (Converter.Find<T>(session.Schema.Events) is { } kind)
                {
                    Converter.Fits<T>(kind);
                }
            }

            public override void Deliver(Happening happening) =>
                listeners.room.Callbacks.Run(callback, Converter.Read<T>(happening.Kind.Body, happening.Cells), new Peer(happening.From));

            public void Dispose()
            {
                callback = null;
                lock (listeners.room.Gate)
                {
                    listeners.all[Name] = listeners.all[Name].Where(listener => listener != this).ToArray();
                }
            }
        }
    }
}
