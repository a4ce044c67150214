using System;
using Deemster.Wire;

namespace Deemster.Core
{
    /// <summary>Turns cells into the game's structs and back, and remembers the first of those that does not fit the server's schema.</summary>
    internal sealed class Converter
    {
        private Cell[] blank = Array.Empty<Cell>();

        /// <summary>Why the client is outdated, or null.</summary>
        public string? Mismatch { get; private set; }

        public static string NameOf<T>() where T : struct, INamed => default(T).Name;

        /// <summary>Finds the declaration that has a struct's name.</summary>
        public Declaration? Find<T>(Declarations declarations) where T : struct, INamed => Find(declarations, NameOf<T>());

        public Declaration? Find(Declarations declarations, string name)
        {
            var found = declarations.Find(name);
            if (found == null)
            {
                Refuse($"the game has no {declarations.Noun} {name}");
            }
            return found;
        }

        /// <summary>Whether all of a struct fits, down to the items of its lists.</summary>
        public bool Fits<T>(Declaration declaration) where T : struct, IMapped
        {
            var value = default(T);
            return Map(ref value, new Mapper(declaration.Body, new Cell[declaration.Body.Width], 0, Mapper.Direction.Check));
        }

        public T Read<T>(Field body, Cell[] cells) where T : struct, IMapped
        {
            Read(body, cells, out T value);
            return value;
        }

        public void Read<T>(Field body, Cell[] cells, out T value) where T : struct, IMapped
        {
            value = default;
            Map(ref value, new Mapper(body, cells, 0, Mapper.Direction.ToGame));
        }

        /// <summary>Writes the fields that a struct has over those in the cells, and says whether it fits.</summary>
        public bool Write<T>(Field body, Cell[] cells, T value) where T : struct, IMapped =>
            Map(ref value, new Mapper(body, cells, 0, Mapper.Direction.ToWire));

        /// <summary>A struct's cells, with zero for what it lacks, or null if it does not fit. They last until the next call.</summary>
        public Cell[]? Cells<T>(Field body, T value) where T : struct, IMapped
        {
            if (blank.Length < body.Width)
            {
                blank = new Cell[body.Width];
            }
            Array.Clear(blank, 0, body.Width);
            return Write(body, blank, value) ? blank : null;
        }

        public void Refuse(string reason) => Mismatch ??= reason;

        private bool Map<T>(ref T value, Mapper mapper) where T : struct, IMapped
        {
            try
            {
                value.Map(mapper);
                return true;
            }
            catch (MismatchException mismatch)
            {
                Refuse(mismatch.Message);
                return false;
            }
        }
    }
}
