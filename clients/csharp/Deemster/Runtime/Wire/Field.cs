using System;
using System.Collections.Generic;
using System.Linq;

namespace Deemster.Wire
{
    internal enum Kind
    {
        Bool, Int, Uint, Float32, Float64, String, Duration, Cooldown, Peer, Ref, Struct, Array, List, Map, Variant,
    }

    /// <summary>Who, beside the server, writes a field.</summary>
    internal enum Write
    {
        Server, Owner, Holder, Predict,
    }

    /// <summary>A node of the schema: a field, a list's item, or the whole struct of a table, a request or an event.</summary>
    internal sealed class Field
    {
        /// <summary>A struct of more numbers than this is refused, since every row takes room for all of them.</summary>
        private const int MaxWidth = 4096;
        private const int MaxArray = 1 << 20;
        private const long MaxBytes = 256 << 20;

        private static readonly string[] KindNames =
        {
            "bool", "int", "uint", "float32", "float64", "string", "duration", "cooldown", "peer", "ref", "struct", "array", "list", "map",
            "variant",
        };

        private readonly Field? parent;
        private Items? zero;

        /// <summary>The game's own string for its name, which is the same object each time.</summary>
        private string? askedAs;
        private Dictionary<string, Field>? named;
        private int next;

        /// <summary>Reads the struct whose <c>name</c> and <c>fields</c> are in a declaration.</summary>
        public Field(Json declaration) : this(null, declaration, declaration, Kind.Struct) { }

        private Field(Field parent, Json field, Json type) : this(parent, field, type, KindOf(type["kind"].Text)) { }

        private Field(Field? parent, Json field, Json type, Kind kind)
        {
            this.parent = parent;
            Name = field["name"].Text;
            Kind = kind;
            As = type["as"].Text;
            Step = field["step"].Number;
            Smooth = field["smooth"].Bool;
            Angle = field["angle"].Bool;
            Press = field["press"].Bool && kind == Kind.Bool;
            View = field["see"].Text switch { "owner" => 2, "team" => 1, _ => 0 };
            Write = field["write"].Text switch
            {
                "owner" => Write.Owner,
                "holder" => Write.Holder,
                "predict" => Write.Predict,
                _ => Write.Server,
            };
            if (kind == Kind.Struct)
            {
                Fields = type["fields"].Items.Select(member => new Field(this, member, member["type"])).ToArray();
            }
            if (kind is Kind.Array or Kind.List or Kind.Map)
            {
                Item = new Field(this, type["item"], type["item"]);
                Length = kind == Kind.Array ? Schema.Whole(type["length"], 0, MaxArray) : 0;
            }
            Measure();
        }

        public string Name { get; }
        public Kind Kind { get; }

        /// <summary>The Godot math type that a struct stands for, or "".</summary>
        public string As { get; }
        public Field[] Fields { get; } = Array.Empty<Field>();
        /// <summary>The members that take any bytes. Only those are gone through for each value, so its cost follows its size.</summary>
        public Field[] Filled { get; private set; } = Array.Empty<Field>();

        public Field? Item { get; }

        /// <summary>An array's length.</summary>
        public int Length { get; }
        public double Step { get; }
        public bool Smooth { get; private set; }
        public bool Angle { get; private set; }
        public bool Press { get; }

        /// <summary>The lowest view in which the field is visible.</summary>
        public int View { get; }
        public Write Write { get; private set; }

        /// <summary>The field's place among those of its struct.</summary>
        public int Index { get; private set; }

        /// <summary>The field's first cell, counted from the first of its struct.</summary>
        public int Offset { get; private set; }

        /// <summary>How many cells a value takes.</summary>
        public int Width { get; private set; }

        /// <summary>The fewest bytes that a value takes.</summary>
        public int MinBytes { get; private set; }
        public bool AllFloats { get; private set; }
        public bool HoldsItems { get; private set; }
        public bool HasRef { get; private set; }

        /// <summary>Where the quaternions start among the parts of a smooth field.</summary>
        public int[] Quaternions { get; private set; } = Array.Empty<int>();

        public static string NameOf(Kind kind) => KindNames[(int)kind];

        /// <summary>Finds a member. A game asks for them in order, so it is mostly the one after the last.</summary>
        public Field? Find(string name)
        {
            var found = Fields.Length > 0 && ReferenceEquals(Fields[next].askedAs, name) ? Fields[next] : Named().GetValueOrDefault(name);
            if (found != null)
            {
                found.askedAs = name;
                next = found.Index + 1 < Fields.Length ? found.Index + 1 : 0;
            }
            return found;
        }

        /// <summary>Makes it a predicted field. Only floats can be smooth, and those that turn are angles unless they are a quaternion.</summary>
        public void Predict(bool smooth, bool turns)
        {
            Write = Write.Predict;
            Smooth = smooth && AllFloats;
            Angle = Smooth && turns && Quaternions.Length == 0;
        }

        /// <summary>The items in a cell of this field. An empty cell is an empty list, or an array of zeros.</summary>
        public Items ItemsOf(in Cell cell) =>
            (Items?)cell.Object ?? (zero ??= Items.Of(Enumerable.Repeat(new Cell[Item!.Width], Length).ToArray()));

        public override string ToString() => parent == null ? Name : parent.Item == this ? $"{parent}[]" : $"{parent}.{Name}";

        private static Kind KindOf(string name)
        {
            var index = Array.IndexOf(KindNames, name);
            return index >= 0 ? (Kind)index : throw new MalformedException("the schema has a kind of value that this client does not know");
        }

        private Dictionary<string, Field> Named() =>
            named ??= Fields.GroupBy(member => member.Name).ToDictionary(alike => alike.Key, alike => alike.First());

        private void Measure()
        {
            long bytes = Kind == Kind.Array ? (long)Length * Item!.MinBytes : Kind == Kind.Struct ? 0 : 1;
            Width = bytes > 0 ? 1 : 0;
            var quaternions = new List<int>();
            for (var index = 0; index < Fields.Length; index++)
            {
                var member = Fields[index];
                member.Index = index;
                member.Offset = Width;
                quaternions.AddRange(member.Quaternions.Select(start => start + member.Offset));
                Width += member.Width;
                bytes += member.MinBytes;
            }
            if (Width > MaxWidth || Fields.Length > MaxWidth || bytes > MaxBytes)
            {
                throw new MalformedException("the schema has a type that is too large");
            }
            MinBytes = (int)bytes;
            Filled = Fields.Where(member => member.Width > 0).ToArray();
            AllFloats = Kind is Kind.Float32 or Kind.Float64 || (Kind == Kind.Struct && Fields.All(member => member.AllFloats));
            HoldsItems = Item != null || (As == "" && Fields.Any(member => member.HoldsItems));
            HasRef = Kind == Kind.Ref || Item?.HasRef == true || Fields.Any(member => member.HasRef);
            Quaternions = As == "Quaternion" && Width == 4 ? new[] { 0 } : quaternions.ToArray();

            var pairs = Kind != Kind.Map || Item!.Fields.Length == 2;
            var floats = AllFloats || (Step == 0 && !Smooth);
            if (!pairs || !floats || !(Step >= 0 && double.IsFinite(Step)))
            {
                throw new MalformedException("the schema has a field that the protocol does not allow");
            }
        }
    }
}
