using System.Collections.Generic;
using Deemster.Gateway;

namespace Deemster
{
    /// <summary>An object's newest or shown properties, as they are when they are read. Reading one allocates nothing.</summary>
    public readonly struct Properties
    {
        private readonly WorldObject? of;
        private readonly bool shown;

        internal Properties(WorldObject of, bool shown) => (this.of, this.shown) = (of, shown);

        /// <summary>The names of those that a channel has brought.</summary>
        public IEnumerable<string> Names => of?.Facets.Names ?? System.Array.Empty<string>();

        /// <summary>A property's value. It is null if the player has never seen it, or if it is unset and has no type.</summary>
        public Variant this[string name]
        {
            get
            {
                if (of == null)
                {
                    return default;
                }
                lock (of.Gate)
                {
                    if (shown && of.Predicted is { } row && BodySteps.Predicted(row.Layout.Table.Body, name) is { } field)
                    {
                        return Property.Read(field, of.Session.Show(row), field.Offset);
                    }
                    return of.Facets.Find(name) is not { } property ? default : shown ? property.Shown(of.Session) : property.Newest;
                }
            }
        }

        /// <summary>Whether a channel has brought a property.</summary>
        public bool Has(string name) => of?.Facets.Find(name) != null;
    }
}
