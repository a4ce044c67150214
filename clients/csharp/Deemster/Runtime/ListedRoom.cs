using System;
using System.Collections.Generic;
using Deemster.Wire;

namespace Deemster
{
    /// <summary>An open room, as <see cref="RoomList"/> gives it.</summary>
    public sealed class ListedRoom
    {
        internal ListedRoom(Json room)
        {
            Name = room["name"].Text;
            Kind = room["kind"].Text;
            Taken = Count(room["taken"]);
            Seats = Count(room["seats"]);
            var properties = new Dictionary<string, object>();
            foreach ((string name, Json value) in room["properties"].Members)
            {
                properties[name] = value.Kind switch
                {
                    JsonKind.Bool => value.Bool,
                    JsonKind.Number => value.Number,
                    _ => value.Text,
                };
            }
            Properties = properties;
        }

        /// <summary>The room's name, which as <see cref="RoomOptions.Choice"/> leads to it.</summary>
        public string Name { get; }

        /// <summary>The kind of room.</summary>
        public string Kind { get; }

        /// <summary>How many seats are taken.</summary>
        public int Taken { get; }

        /// <summary>How many seats it has. Zero is no limit.</summary>
        public int Seats { get; }

        /// <summary>Its listed properties, each a <c>bool</c>, a <c>double</c> or a <c>string</c>.</summary>
        public IReadOnlyDictionary<string, object> Properties { get; }

        private static int Count(Json number) => (int)Math.Clamp(number.Number, 0, int.MaxValue);
    }
}
