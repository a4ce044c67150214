using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>The entities as of the newest snapshot. It applies snapshots, and tells the game nothing.</summary>
    internal sealed class World
    {
        /// <summary>
        /// A row takes memory for its hidden fields too, which cost the server no bytes. So all rows together may have this
        /// many cells, and so many more for each byte that has come.
        /// </summary>
        private const long FreeCells = 1 << 18, CellsForByte = 64;

        public static readonly Comparison<Row> ById = (a, b) => a.Id.CompareTo(b.Id);

        private readonly Schema schema;
        private readonly List<Layout> layouts = new();
        private readonly Dictionary<long, Row> slots = new();
        private readonly Dictionary<long, Row> rows = new();
        private long allowance = FreeCells;
        private bool sorted = true;

        public World(Schema schema, long player)
        {
            this.schema = schema;
            Player = player;
        }

        public long Player { get; }
        public Snapshot Newest { get; } = new();
        public Happenings Happenings { get; } = new();

        /// <summary>Bit i says that the step i + 1 before the newest was applied too.</summary>
        public uint Earlier { get; private set; }

        /// <summary>The rows that the newest snapshot had a record of or that coasted in it, by rising id.</summary>
        public List<Row> Active { get; } = new();

        /// <summary>The rows that this player owns, guesses included, until their removal has been told.</summary>
        public LinkedList<Row> Owned { get; } = new();

        /// <summary>How many numbers the rows may add to their keys and courses in a step, without the server sending any.</summary>
        public long Motion { get; private set; }

        /// <summary>Every row that an id resolves to.</summary>
        public Dictionary<long, Row>.ValueCollection Rows => rows.Values;

        public Layout Layout(long kind)
        {
            var table = schema.Tables[kind];
            while (layouts.Count <= table.Kind)
            {
                layouts.Add(new Layout(schema.Tables[layouts.Count]));
            }
            return layouts[table.Kind];
        }

        /// <summary>Starts or stops telling a table's changes of smooth fields. The first old values that are told are the newest now.</summary>
        public void TellMoves(Layout layout, bool tells)
        {
            if (tells && !layout.TellsMoves)
            {
                foreach (var row in rows.Values.Where(row => row.Layout == layout))
                {
                    layout.Gather(row.State, layout.Parts);
                    layout.Scatter(layout.Parts, row.Told);
                }
            }
            layout.TellsMoves = tells;
        }

        public Row? Find(long id) => rows.TryGetValue(id, out var row) ? row : null;

        public Row NewRow(long id, Layout layout)
        {
            allowance -= layout.Cells.Length + layout.Fields.Length;
            Motion += layout.CourseWidth + layout.Parts.Length;
            return allowance >= 0 ? new Row(id, layout) : throw new MalformedException("a snapshot has far more fields than bytes");
        }

        /// <summary>Lets a row's id resolve.</summary>
        public void Add(Row row)
        {
            rows[row.Id] = row;
            Own(row, row.Meta.Owner == Player);
        }

        /// <summary>Forgets a row that has gone. Its id may already belong to its return.</summary>
        public void Forget(Row row)
        {
            if (Find(row.Id) == row)
            {
                rows.Remove(row.Id);
            }
            Own(row, false);
            if (row.Id > 0)
            {
                allowance += row.State.Length + row.Changed.Length;
                Motion -= row.Layout.CourseWidth + row.Layout.Parts.Length;
            }
        }

        /// <summary>Applies a snapshot, unless it is to be dropped.</summary>
        public bool Apply(ReadOnlySpan<byte> body)
        {
            var from = new Reader(body);
            var header = new Header(ref from);
            var gap = header.Step - Newest.Header.Step;
            if (gap <= 0 || (header.Follows && (gap != 1 || Newest.Header.Step == 0)))
            {
                return false;
            }
            Earlier = gap > 32 || Newest.Header.Step == 0 ? 0 : (uint)(((ulong)Earlier << 1 | 1) << (int)(gap - 1));
            Newest.Begin(header);
            allowance += CellsForByte * body.Length;

            var bits = new BitReader(from.Bytes());
            var records = new Records(this, header, bits, from);
            ReadRecords(ref records, thinned: false);
            ReadRecords(ref records, thinned: true);
            ReadSlots(ref records.Bits, removals: false);
            ReadSlots(ref records.Bits, removals: true);
            Move(header.Step);
            ReadEvents(ref records.Bytes);
            if (records.Bytes.Left > 0)
            {
                ReadOrigins(ref records.Bytes);
            }
            return true;
        }

        private void ReadRecords(ref Records records, bool thinned)
        {
            var step = Newest.Header.Step;
            long slot = -1;
            for (var count = records.Bits.Golomb(); count > 0; count--)
            {
                slot += 1 + records.Bits.Golomb();
                if (slots.TryGetValue(slot, out var had) && had.Recorded == step)
                {
                    throw new MalformedException("a snapshot has two records for a slot");
                }
                var row = records.Read(had);
                row.Recorded = step;
                row.Thinned = thinned;
                if (had == null)
                {
                    slots.Add(slot, row);
                    Spawn(row);
                }
                else
                {
                    Own(row, row.Meta.Owner == Player);
                }
                Activate(row);
            }
        }

        private void Spawn(Row row)
        {
            row.Last = row.Meta;
            Add(row);
            Newest.Spawns.Add(row);
        }

        private void Own(Row row, bool owned)
        {
            if (owned)
            {
                row.OwnedAt ??= Owned.AddLast(row);
            }
            else if (row.OwnedAt != null)
            {
                Owned.Remove(row.OwnedAt);
                row.OwnedAt = null;
            }
        }

        private void Activate(Row row)
        {
            if (!row.Active)
            {
                sorted &= Active.Count == 0 || Active[^1].Id < row.Id;
                row.Active = true;
                Active.Add(row);
            }
        }

        private void ReadSlots(ref BitReader bits, bool removals)
        {
            long slot = -1;
            for (var count = bits.Golomb(); count > 0; count--)
            {
                slot += 1 + bits.Golomb();
                if (!slots.TryGetValue(slot, out var row))
                {
                    continue;
                }
                if (row.Recorded == Newest.Header.Step)
                {
                    throw new MalformedException("a slot is in two lists of a snapshot");
                }
                row.Coasting = false;
                if (removals)
                {
                    slots.Remove(slot);
                    row.Removed = Newest.Header.Step;
                    Newest.Removals.Add(row);
                }
            }
        }

        /// <summary>Has the rows that were recorded or that coast follow their courses, and lets the others rest.</summary>
        private void Move(long step)
        {
            var kept = 0;
            for (var index = 0; index < Active.Count; index++)
            {
                var row = Active[index];
                row.Active = row.Recorded == step || row.Coasting;
                if (!row.Active)
                {
                    continue;
                }
                row.Coasting = Courses.Follow(row, step);
                if (row.Coasting)
                {
                    row.History.Reserve();
                }
                if (kept++ != index)
                {
                    Active[kept - 1] = row;
                }
            }
            Active.RemoveRange(kept, Active.Count - kept);
            if (!sorted)
            {
                Active.Sort(ById);
                sorted = true;
            }
        }

        private void ReadEvents(ref Reader from)
        {
            for (var count = from.Count(); count > 0; count--)
            {
                var skipped = Newest.Header.Step - from.Counter() <= Newest.Previous;
                var happening = Happenings.Rent(schema.Events[from.Counter()]);
                happening.From = from.Counter();
                happening.Reply = from.Counter();
                var ghost = from.Bytes();
                Values.Read(ref from, happening.Kind.Body, happening.Cells, 0);
                happening.Skipped = skipped;
                Newest.Events.Add(happening);
                if (!skipped && !ghost.IsEmpty)
                {
                    ReadGhost(ghost);
                }
            }
        }

        private void ReadGhost(ReadOnlySpan<byte> ghost)
        {
            var step = Newest.Header.Step;
            var there = Find(new Reader(ghost).Counter());
            if (there != null && (there.Live || there.Removed == step))
            {
                return;
            }
            var row = new Records(this, Newest.Header, default, new Reader(ghost)).ReadWhole(null);
            Courses.Follow(row, step);
            row.Recorded = step;
            row.Removed = step;
            Spawn(row);
            Newest.Removals.Add(row);
        }

        private void ReadOrigins(ref Reader from)
        {
            Newest.Skew = from.Signed();
            for (var count = from.Count(); count > 0; count--)
            {
                var input = from.Counter();
                if (Find(from.Counter()) is { Keyed: 0 } row && row.Recorded == Newest.Header.Step)
                {
                    Newest.Origins.Add((row, input));
                }
            }
            for (var count = from.Count(); count > 0; count--)
            {
                var input = from.Counter();
                var index = from.Counter();
                if (index >= Newest.Events.Count)
                {
                    throw new MalformedException("an origin names no event");
                }
                Newest.Events[(int)index].Origin = input;
            }
        }
    }
}
