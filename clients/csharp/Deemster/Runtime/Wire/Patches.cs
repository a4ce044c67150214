using System;
using System.Collections.Generic;

namespace Deemster.Wire
{
    /// <summary>Reads the changes of a field that holds items.</summary>
    internal static class Patches
    {
        private const int MaxPatches = 1024;
        private const long LastEdit = 4;

        private enum Edit
        {
            Change, Insert, Remove, Splice,
        }

        /// <summary>Changes a value in place. It has already had the patches that are at least <c>known</c> steps old.</summary>
        /// <returns>How many items it has copied.</returns>
        public static long Read(ref Reader from, Field field, Cell[] value, int at, long known)
        {
            long copied = 0;
            var count = from.Counter();
            if (count > MaxPatches)
            {
                throw new MalformedException("a field has too many patches");
            }
            if (count == 0)
            {
                Values.Read(ref from, field, value, at);
            }
            for (; count > 0; count--)
            {
                var age = from.Counter();
                var patch = new Reader(from.Bytes());
                if (age < known)
                {
                    Patch(ref patch, field, value, at, inItem: false, ref copied);
                    patch.End();
                }
            }
            return copied;
        }

        private static void Patch(ref Reader from, Field field, Cell[] value, int at, bool inItem, ref long copied)
        {
            if (field.Kind is Kind.List or Kind.Array || (field.Kind == Kind.Map && !inItem))
            {
                if (field.Width == 0)
                {
                    throw new MalformedException("a patch changes an array that holds nothing");
                }
                value[at].Object = Edited(ref from, field, field.ItemsOf(value[at]).All, ref copied);
                return;
            }
            if (field.Kind != Kind.Struct || field.As != "" || field.Step > 0)
            {
                Values.Read(ref from, field, value, at);
                return;
            }
            var changed = from.Take((field.Fields.Length + 7) / 8);
            foreach (var member in field.Fields)
            {
                if ((changed[member.Index / 8] >> (member.Index % 8) & 1) != 0)
                {
                    Patch(ref from, member, value, at + member.Offset, inItem, ref copied);
                }
            }
        }

        private static Items Edited(ref Reader from, Field field, Cell[][] old, ref long copied)
        {
            copied += old.Length;
            var items = new List<Cell[]>(old.Length + 1);
            var used = 0;
            for (var last = false; !last;)
            {
                var head = from.Counter();
                var edit = (Edit)(head & 3);
                last = (head & LastEdit) != 0;
                items.AddRange(Use(old, ref used, head >> 3));
                if (edit == Edit.Change)
                {
                    var item = (Cell[])Use(old, ref used, 1)[0].Clone();
                    Patch(ref from, field.Item!, item, 0, inItem: true, ref copied);
                    items.Add(item);
                    continue;
                }
                if (field.Kind == Kind.Array)
                {
                    throw new MalformedException("a patch changes the length of an array");
                }
                var removed = edit == Edit.Splice ? from.Counter() : edit == Edit.Remove ? 1 : 0;
                var added = edit == Edit.Splice ? from.Counter() : edit == Edit.Insert ? 1 : 0;
                Use(old, ref used, removed);
                for (; added > 0; added--)
                {
                    items.Add(Values.ReadItem(ref from, field.Item!));
                }
            }
            items.AddRange(Use(old, ref used, old.Length - used));
            return new Items(items.ToArray());
        }

        private static ArraySegment<Cell[]> Use(Cell[][] old, ref int used, long count)
        {
            if (count > old.Length - used)
            {
                throw new MalformedException("a patch needs more items than the list has");
            }
            used += (int)count;
            return new ArraySegment<Cell[]>(old, used - (int)count, (int)count);
        }
    }
}
