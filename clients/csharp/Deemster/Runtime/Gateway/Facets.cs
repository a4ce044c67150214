using System.Collections.Generic;
using System.Linq;
using Deemster.Replica;
using Deemster.Wire;

namespace Deemster.Gateway
{
    internal readonly struct Change
    {
        public Change(WorldObject of, string property, Variant value, Variant old) =>
            (Object, Property, Value, Old) = (of, property, value, old);

        public WorldObject Object { get; }
        public string Property { get; }
        public Variant Value { get; }
        public Variant Old { get; }
    }

    /// <summary>The entities that one object has, one for each channel in range, and which of them gives each property.</summary>
    internal sealed class Facets
    {
        private readonly WorldObject owner;
        private readonly List<Row> rows = new();
        private readonly Dictionary<string, Property> properties = new();

        public Facets(WorldObject owner) => this.owner = owner;

        public int Count => rows.Count;
        public IEnumerable<string> Names => properties.Where(pair => pair.Value.Seen).Select(pair => pair.Key);

        public Property? Find(string name) => properties.TryGetValue(name, out var property) && property.Seen ? property : null;

        public void Add(Row row, Queue<Change>? changes)
        {
            rows.Add(row);
            for (var index = 1; index < row.Layout.Fields.Length; index++)
            {
                Offer(row, row.Layout.Fields[index], changes);
            }
        }

        /// <summary>Takes a facet that no longer appears. Any other that has one of its properties takes that over.</summary>
        public void Remove(Row row, Queue<Change> changes)
        {
            rows.Remove(row);
            for (var index = 1; index < row.Layout.Fields.Length; index++)
            {
                var name = row.Layout.Fields[index].Name;
                if (properties[name].Facet != row)
                {
                    continue;
                }
                foreach (var other in rows)
                {
                    if (other.Layout.Table.Body.Find(name) is { Index: > 0 } field)
                    {
                        Offer(other, field, changes);
                    }
                }
            }
        }

        /// <summary>Of two facets that are there, the one with the higher id gives a property.</summary>
        private void Offer(Row row, Field field, Queue<Change>? changes)
        {
            if (properties.TryGetValue(field.Name, out var old) && old.Facet.Appeared && old.Facet.Id >= row.Id)
            {
                return;
            }
            var seen = old?.Seen == true;
            var property = properties[field.Name] = new Property(row, field, seen);
            var before = seen ? old!.Told : default;
            if (property.Seen && property.Told != before)
            {
                changes?.Enqueue(new Change(owner, field.Name, property.Told, before));
            }
        }
    }
}
