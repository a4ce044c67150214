using System.Collections.Generic;
using Deemster.Wire;

namespace Deemster.Gateway
{
    /// <summary>The properties of each type of object, for generated code to be checked against.</summary>
    internal sealed class Definitions
    {
        /// <summary>As the connection began, and now. Either will do, since a change of the files stops nobody who is connected.</summary>
        private Dictionary<string, Field> first = new(), newest = new();
        private readonly HashSet<object> compared = new();

        public void Take(Json objects, bool further)
        {
            newest = new Dictionary<string, Field>();
            foreach (var type in objects.Items)
            {
                newest[type["name"].Text] = new Field(type);
            }
            if (!further)
            {
                first = newest;
                compared.Clear();
            }
        }

        /// <summary>Says which of the properties a type lacks, or null.</summary>
        public string? Mismatch(string type, (string Name, VariantType Type)[] properties)
        {
            if (!compared.Add(properties) || Lacking(first, type, properties) == null)
            {
                return null;
            }
            return Lacking(newest, type, properties);
        }

        private static string? Lacking(Dictionary<string, Field> types, string type, (string Name, VariantType Type)[] properties)
        {
            foreach (var (name, expected) in properties)
            {
                var field = types.GetValueOrDefault(type)?.Find(name);
                if (field == null)
                {
                    return $"the game has no property {type}.{name}";
                }
                if (expected != VariantType.Nil && Property.TypeOf(field) != expected)
                {
                    return $"the property {type}.{name} is no longer of the type {expected}";
                }
            }
            return null;
        }
    }
}
