using System;
using System.Collections.Generic;

namespace Deemster.Wire
{
    /// <summary>Reads the changes of a field that holds items.</summary>
    internal static class Patches
    {
        private const int MaxPatches = 1024;
        private const long LastEdit = 4;

        /// <summary>Edits with no more items than this between them make one splice, which takes less memory than one for each.</summary>
        private const int MaxGap = 16;

        private enum Edit
        {
            Change, Insert, Remove, Splice,
        }

        /// <summary>Changes a value in place. It has already had the patches that are at least <c>known</c> steps old.</summary>
        /// <returns>False if the whole value has come in the place of patches.</returns>
        public static bool Read(ref Reader from, Field field, Cell[] value, int at, long known)
        {
            var count = from.Counter();
            if (count > MaxPatches)
            {
                throw new MalformedException("a field has too many patches");
            }
            if (count == 0)
            {
                Values.Read(ref from, field, value, at);
                return false;
            }
            for (; count > 0; count--)
            {
                var age = from.Counter();
                var patch = new Reader(from.Bytes());
                if (age < known)
                {
                    Patch(ref patch, field, value, at, inItem: false);
                    patch.End();
                }
            }
            return true;
        }

        private static void Patch(ref Reader from, Field field, Cell[] value, int at, bool inItem)
        {
            if (field.Kind is Kind.List or Kind.Array || (field.Kind == Kind.Map && !inItem))
            {
                if (field.Width == 0)
                {
                    throw new MalformedException("a patch changes an array that holds nothing");
                }
                value[at].Object = Edited(ref from, field, field.ItemsOf(value[at]));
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
                    Patch(ref from, member, value, at + member.Offset, inItem);
                }
            }
        }

        private static Items Edited(ref Reader from, Field field, Items old)
        {
            // The old items from start to used have yet to be replaced by the run, in the edited list.
            var edited = old;
            var run = new List<Cell[]>();
            int start = 0, used = 0;
            for (var last = false; !last;)
            {
                var head = from.Counter();
                var edit = (Edit)(head & 3);
                last = (head & LastEdit) != 0;
                var next = Pass(old, used, head >> 3);
                if (next - used > MaxGap)
                {
                    edited = Replace(edited, start + edited.Count - old.Count, used - start, run);
                    start = used = next;
                }
                while (used < next)
                {
                    run.Add(old[used++]);
                }
                if (edit == Edit.Change)
                {
                    used = Pass(old, used, 1);
                    var item = (Cell[])old[used - 1].Clone();
                    Patch(ref from, field.Item!, item, 0, inItem: true);
                    run.Add(item);
                    continue;
                }
                if (field.Kind == Kind.Array)
                {
                    throw new MalformedException("a patch changes the length of an array");
                }
                var removed = edit == Edit.Splice ? from.Counter() : edit == Edit.Remove ? 1 : 0;
                var added = edit == Edit.Splice ? from.Counter() : edit == Edit.Insert ? 1 : 0;
                used = Pass(old, used, removed);
                for (; added > 0; added--)
                {
                    run.Add(Values.ReadItem(ref from, field.Item!));
                }
            }
            return Replace(edited, start + edited.Count - old.Count, used - start, run);
        }

        /// <summary>Puts a run in the place of some items, and empties it.</summary>
        private static Items Replace(Items items, int at, int removed, List<Cell[]> run)
        {
            var replaced = removed + run.Count == 0 ? items : items.Splice(at, removed, run.ToArray());
            run.Clear();
            return replaced;
        }

        /// <summary>The place that is so many old items further on.</summary>
        private static int Pass(Items old, int used, long count) =>
            count <= old.Count - used ? used + (int)count : throw new MalformedException("a patch needs more items than the list has");
    }
}
