using System;
using System.Collections.Generic;

namespace Deemster.Wire
{
    /// <summary>What a WELCOME says of the game.</summary>
    internal sealed class Schema
    {
        private const int MaxTickRate = 1000, MinMessage = 64;

        public Schema(Json welcome)
        {
            TickRate = Whole(welcome["tick_rate"], 1, MaxTickRate);
            MaxMessage = Whole(welcome["max_message"], MinMessage, int.MaxValue);
            Extend(welcome);
            Requests.Extend(welcome["requests"]);
            Events.Extend(welcome["events"]);
        }

        public int TickRate { get; }
        public int MaxMessage { get; }
        public Declarations Tables { get; } = new("table");
        public Declarations Requests { get; } = new("request");
        public Declarations Events { get; } = new("event");

        /// <summary>Takes the tables that a later WELCOME adds.</summary>
        public void Extend(Json welcome) => Tables.Extend(welcome["tables"]);

        public static int Whole(Json json, int min, int max)
        {
            var number = json.Number;
            var fits = number >= min && number <= max && number == Math.Floor(number);
            return fits ? (int)number : throw new MalformedException("a number in the welcome is out of range");
        }

        /// <summary>Encodes a value that the game asks or reports, in place of what the writer had.</summary>
        /// <exception cref="ArgumentException">The server would not take it.</exception>
        public void Encode(Writer into, Field field, Cell[] cells, int at = 0)
        {
            into.Clear();
            Values.Write(into, field, cells, at);
            if (into.Length > MaxMessage / 2)
            {
                throw new ArgumentException($"{field} takes {into.Length} bytes, and the server takes at most {MaxMessage / 2}.");
            }
        }
    }

    /// <summary>The tables, the requests or the events, by their kinds and by their names.</summary>
    internal sealed class Declarations
    {
        private readonly List<Declaration> all = new();
        private readonly Dictionary<string, Declaration> named = new();

        public Declarations(string noun) => Noun = noun;

        public string Noun { get; }
        public int Count => all.Count;

        public Declaration this[long kind] =>
            kind < all.Count ? all[(int)kind] : throw new MalformedException($"a snapshot has an unknown {Noun}");

        public Declaration? Find(string name) => named.TryGetValue(name, out var found) ? found : null;

        /// <summary>Takes the entries of a list that are past those that it has.</summary>
        public void Extend(Json list)
        {
            while (all.Count < list.Items.Count)
            {
                var declaration = new Declaration(all.Count, list.Items[all.Count]);
                all.Add(declaration);
                if (declaration.Object == "")
                {
                    named[declaration.Name] = declaration;
                }
            }
        }
    }

    /// <summary>A table, a request or an event.</summary>
    internal sealed class Declaration
    {
        /// <summary>Each tick keeps a copy of its input, with the fields that the game leaves out.</summary>
        private const int MaxInputBytes = 8192;

        public Declaration(int kind, Json json)
        {
            Kind = kind;
            Body = new Field(json);
            Object = json["object"].Text;
            Drives = json["drives"].Text;
            if (Drives != "" && Body.MinBytes > MaxInputBytes)
            {
                throw new MalformedException("the schema has an input that is too large");
            }
            Unreliable = json["unreliable"].Bool;
        }

        public int Kind { get; }
        public Field Body { get; }
        public string Name => Body.Name;

        /// <summary>The type of object whose facets a table has, or "".</summary>
        public string Object { get; }

        /// <summary>The table that an input drives, or "".</summary>
        public string Drives { get; }
        public bool Unreliable { get; }
    }
}
