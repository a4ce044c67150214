using System;
using System.Collections.Generic;
using Deemster.Wire;

namespace Deemster
{
    /// <summary>Ties one item of a list, or one key or value of a map, to its type.</summary>
    public delegate void MapItem<T>(Mapper map, ref T value);

    /// <summary>
    /// Copies one value between the game's struct and the wire, in whichever direction is needed. A value whose type is
    /// not the server's closes the room as <c>outdated</c>.
    /// </summary>
    public readonly struct Mapper
    {
        private const long TicksInMicrosecond = 10;

        private readonly Field field;
        private readonly Cell[] cells;
        private readonly int at;
        private readonly Direction direction;

        internal Mapper(Field field, Cell[] cells, int at, Direction direction)
        {
            this.field = field;
            this.cells = cells;
            this.at = at;
            this.direction = direction;
        }

        internal enum Direction
        {
            ToGame,
            ToWire,

            /// <summary>To the game, with one item in each list, so that the types of items are compared too.</summary>
            Check,
        }

        private bool Sending => direction == Direction.ToWire;

        /// <summary>A field of this struct, by the name that the server gives it.</summary>
        public Mapper this[string name] => Member(field.Find(name) ?? throw new MismatchException($"the game has no field {field}.{name}"));

        /// <summary>Maps a bool.</summary>
        public void Value(ref bool value) => value = Whole(Kind.Bool, value ? 1 : 0) != 0;

        /// <summary>Maps an integer that the game keeps within 32 bits.</summary>
        public void Value(ref int value)
        {
            long wide = value;
            Value(ref wide);
            value = wide == (int)wide ? (int)wide : throw Mismatch("an int");
        }

        /// <summary>Maps an integer.</summary>
        public void Value(ref long value)
        {
            var unsigned = field.Kind == Kind.Uint;
            if (unsigned && Sending && value < 0)
            {
                throw new ArgumentException($"{field} cannot be negative.");
            }
            var whole = Whole(unsigned ? Kind.Uint : Kind.Int, value);
            value = unsigned && whole < 0 ? throw Mismatch("a long") : whole;
        }

        /// <summary>Maps an unsigned integer.</summary>
        public void Value(ref ulong value) => value = (ulong)Whole(Kind.Uint, (long)value);

        /// <summary>Maps a float of either size.</summary>
        public void Value(ref float value)
        {
            double wide = value;
            Value(ref wide);
            value = (float)wide;
        }

        /// <summary>Maps a float of either size.</summary>
        public void Value(ref double value)
        {
            Expect(field.Kind is Kind.Float32 or Kind.Float64, "a float");
            Part(0, ref value);
        }

        /// <summary>Maps a string. Null is sent as an empty one.</summary>
        public void Value(ref string value) => value = (string?)Object(Kind.String, value) ?? "";

        /// <summary>Maps a value of any of Godot's types.</summary>
        public void Value(ref Variant value) => value = new Variant((byte[]?)Object(Kind.Variant, value.Bytes));

        /// <summary>Maps a duration, to the microsecond.</summary>
        public void Value(ref TimeSpan value) => value = Time(Kind.Duration, value);

        /// <summary>Maps a time, in UTC. The default <c>DateTime</c> is Go's zero time.</summary>
        public void Value(ref DateTime value)
        {
            var epoch = DateTime.UnixEpoch;
            var utc = value.Kind == DateTimeKind.Local ? value.ToUniversalTime() : value;
            var since = Time(Kind.Duration, value == default ? default : utc - epoch).Ticks;
            value = since == 0 ? default : epoch.AddTicks(Math.Clamp(since, -epoch.Ticks, DateTime.MaxValue.Ticks - epoch.Ticks));
        }

        /// <summary>Maps a cooldown.</summary>
        public void Value(ref Cooldown value) => value.Ends = Time(Kind.Cooldown, value.Ends);

        /// <summary>Maps a player.</summary>
        public void Value(ref Peer value) => value = new Peer(Whole(Kind.Peer, value.Number));

        /// <summary>Maps a reference. One to an entity that is only predicted is sent as none.</summary>
        public void Value(ref EntityRef value) => value = new EntityRef(Whole(Kind.Ref, Math.Max(value.Number, 0)));

        /// <summary>Maps a 2D vector.</summary>
        public void Value(ref Vec2 value)
        {
            Expect(field.AllFloats && field.Width == 2, "a Vec2");
            Part(0, ref value.X);
            Part(1, ref value.Y);
        }

        /// <summary>Maps a 3D vector.</summary>
        public void Value(ref Vec3 value)
        {
            Expect(field.AllFloats && field.Width == 3, "a Vec3");
            Part(0, ref value.X);
            Part(1, ref value.Y);
            Part(2, ref value.Z);
        }

        /// <summary>Maps a quaternion.</summary>
        public void Value(ref Quat value)
        {
            Expect(field.AllFloats && field.Width == 4, "a Quat");
            Part(0, ref value.X);
            Part(1, ref value.Y);
            Part(2, ref value.Z);
            Part(3, ref value.W);
        }

        /// <summary>Maps a nested struct.</summary>
        public void Struct<T>(ref T value) where T : struct, IMapped
        {
            Expect(field.Kind == Kind.Struct, "a struct");
            value.Map(this);
        }

        /// <summary>Maps a list or an array. Null is sent as an empty list, or as an array of zeros.</summary>
        public void List<T>(ref IReadOnlyList<T> value, MapItem<T> item)
        {
            Expect(field.Kind is Kind.List or Kind.Array, "a list");
            Items(ref value, item, (MapItem<T> each, Mapper map, ref T one) => each(map, ref one));
        }

        /// <summary>Maps a map, as its pairs in order.</summary>
        public void Pairs<TKey, TValue>(ref IReadOnlyList<KeyValuePair<TKey, TValue>> pairs, MapItem<TKey> key, MapItem<TValue> value)
        {
            Expect(field.Kind == Kind.Map, "a map");
            Items(ref pairs, (key, value), Pair);
        }

        private delegate void MapWith<TWith, T>(TWith with, Mapper map, ref T value);

        private static void Pair<TKey, TValue>((MapItem<TKey> Key, MapItem<TValue> Value) with, Mapper map, ref KeyValuePair<TKey, TValue> pair)
        {
            var (key, value) = pair;
            with.Key(map.Member(map.field.Fields[0]), ref key);
            with.Value(map.Member(map.field.Fields[1]), ref value);
            pair = new KeyValuePair<TKey, TValue>(key, value);
        }

        private void Items<TWith, T>(ref IReadOnlyList<T> list, TWith with, MapWith<TWith, T> each)
        {
            var items = field.ItemsOf(field.Width > 0 ? cells[at] : default);
            if (direction == Direction.Check)
            {
                T sample = default!;
                each(with, new Mapper(field.Item!, new Cell[field.Item!.Width], 0, direction), ref sample);
            }
            else if (!Sending)
            {
                list = ToGame(items, with, each);
            }
            else if (field.Width > 0 && (list == null || list != items.Converted))
            {
                cells[at].Object = list == null ? null : ToWire(list, with, each);
            }
        }

        private IReadOnlyList<T> ToGame<TWith, T>(Items items, TWith with, MapWith<TWith, T> each)
        {
            if (items.Converted is not IReadOnlyList<T> list)
            {
                items.Converted = list = items.Left == null
                    ? LeafToGame(items, with, each)
                    : new JoinedList<T>(ToGame(items.Left, with, each), ToGame(items.Right!, with, each));
            }
            return list;
        }

        private IReadOnlyList<T> LeafToGame<TWith, T>(Items items, TWith with, MapWith<TWith, T> each)
        {
            var converted = new T[items.Count];
            for (var index = 0; index < converted.Length; index++)
            {
                each(with, new Mapper(field.Item!, items[index], 0, direction), ref converted[index]);
            }
            return Array.AsReadOnly(converted);
        }

        private Items ToWire<TWith, T>(IReadOnlyList<T> list, TWith with, MapWith<TWith, T> each)
        {
            if (field.Kind == Kind.Array && list.Count != field.Length)
            {
                throw new ArgumentException($"{field} has {field.Length} items, not {list.Count}.");
            }
            var all = new Cell[list.Count][];
            for (var index = 0; index < all.Length; index++)
            {
                var item = list[index];
                all[index] = new Cell[field.Item!.Width];
                each(with, new Mapper(field.Item, all[index], 0, direction), ref item);
            }
            return Wire.Items.Of(all);
        }

        private Mapper Member(Field member) => new(member, cells, at + member.Offset, direction);

        private void Part(int part, ref double value)
        {
            if (Sending)
            {
                cells[at + part].Float = value;
            }
            else
            {
                value = cells[at + part].Float;
            }
        }

        private long Whole(Kind kind, long value)
        {
            Expect(kind);
            return Sending ? cells[at].Bits = value : cells[at].Bits;
        }

        private object? Object(Kind kind, object? value)
        {
            Expect(kind);
            return Sending ? cells[at].Object = value : cells[at].Object;
        }

        private TimeSpan Time(Kind kind, TimeSpan value)
        {
            const long longest = long.MaxValue / TicksInMicrosecond;
            var microseconds = Whole(kind, value.Ticks / TicksInMicrosecond);
            return new TimeSpan(Math.Clamp(microseconds, -longest, longest) * TicksInMicrosecond);
        }

        private void Expect(Kind kind)
        {
            if (field.Kind != kind)
            {
                throw Mismatch($"the kind {Field.NameOf(kind)}");
            }
        }

        private void Expect(bool fits, string wanted)
        {
            if (!fits)
            {
                throw Mismatch(wanted);
            }
        }

        private MismatchException Mismatch(string wanted) =>
            new($"{field} is of the kind {Field.NameOf(field.Kind)}, and does not fit {wanted}");
    }
}
