using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Core;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Tests
{
    /// <summary>Reads the shared vectors, and compares values with theirs.</summary>
    internal static class Vectors
    {
        private static readonly Json All = Json.Parse(Rig.ReadFile("clients/vectors.json"));

        public static IReadOnlyList<Json> Of(string key)
        {
            Check.True(All[key].Items.Count > 0, $"the vectors have {key}");
            return All[key].Items;
        }

        public static Field FieldOf(Json vector) =>
            new Field(Json.Parse(System.Text.Encoding.UTF8.GetBytes($"{{\"fields\": [{Print(vector["field"])}]}}"))).Fields[0];

        public static byte[] Bytes(Json hex) => Rig.FromHex(hex.Text);

        /// <summary>JSON's text again. The vectors' schemas have no string that needs an escape.</summary>
        public static string Print(Json json) => json.Kind switch
        {
            JsonKind.Object => "{" + string.Join(",", json.Members.Select(pair => $"\"{pair.Key}\":{Print(pair.Value)}")) + "}",
            JsonKind.Array => "[" + string.Join(",", json.Items.Select(Print)) + "]",
            JsonKind.Text => $"\"{json.Text}\"",
            JsonKind.Number => json.Raw,
            JsonKind.Bool => json.Bool ? "true" : "false",
            _ => "null",
        };

        public static void Compare(Field field, Cell[] cells, int at, Json want, double within, string what)
        {
            what = $"{what} {field.Name}";
            switch (field.Kind)
            {
                case Kind.Struct:
                    Check.Equal(field.Fields.Length, want.Members.Count, what);
                    foreach (var member in field.Fields)
                    {
                        Compare(member, cells, at + member.Offset, want[member.Name], within, what);
                    }
                    break;
                case Kind.List or Kind.Array or Kind.Map:
                    var items = field.ItemsOf(cells[at]);
                    Check.Equal(items.Count, want.Items.Count, what);
                    for (int index = 0; index < items.Count; index++)
                    {
                        Compare(field.Item!, items[index], 0, want.Items[index], within, what);
                    }
                    break;
                case Kind.Bool:
                    Check.Equal(cells[at].Bits != 0, want.Bool, what);
                    break;
                case Kind.String:
                    Check.Equal(cells[at].Text, want.Text, what);
                    break;
                case Kind.Variant:
                    Check.Equal(Rig.ToHex((byte[]?)cells[at].Object), want.Text, what);
                    break;
                case Kind.Float32 or Kind.Float64:
                    Check.Near(cells[at].Float, want.Number, field.Kind == Kind.Float32 ? Math.Max(within, 1e-5) : within, what);
                    break;
                case Kind.Duration or Kind.Cooldown:
                    Check.Near(cells[at].Bits / 1e6, want.Number, 1e-7, what);
                    break;
                default:
                    Check.Equal(cells[at].Bits, (long)want.Number, what);
                    break;
            }
        }
    }

    /// <summary>Notes every call of a room as the vectors name it, whatever its tables and events are.</summary>
    internal sealed class Recorder : IWatcher, IBinding
    {
        private readonly List<string> calls = new();

        public Recorder(Room room)
        {
            room.Bind(this);
            room.Delivered += happening => calls.Add($"event {happening.Kind.Name}");
        }

        public string[] Take()
        {
            var taken = calls.ToArray();
            calls.Clear();
            return taken;
        }

        public void Bind(Session session)
        {
            for (int kind = 0; kind < session.Schema.Tables.Count; kind++)
            {
                session.World.Layout(kind).Watcher = this;
            }
        }

        public void Add(Row row) { }

        public void Spawned(Row row) => calls.Add($"spawn {row.Id}");

        public void Jumped(Row row) => calls.Add($"jump {row.Id}");

        public void OwnerChanged(Row row, long old) => calls.Add($"owner {row.Id}");

        public void ParentChanged(Row row, long old) => calls.Add($"parent {row.Id}");

        public void Changed(Row row, Field field, Cell[] old, int at) => calls.Add($"change {row.Id} {field.Name}");

        public void Removed(Row row) => calls.Add($"remove {row.Id}");
    }
}
