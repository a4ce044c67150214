using System;

namespace Deemster.Wire
{
    /// <summary>
    /// The items of a list, a map or an array, as an immutable AVL tree with short arrays for leaves. A changed list shares all but one
    /// path with the old one. In one array, a patch of three bytes would cost a copy of millions of items.
    /// </summary>
    internal sealed class Items
    {
        private const int MaxLeaf = 64;

        private readonly Cell[][]? leaf;
        private readonly int height;

        private Items(Cell[][] leaf) => (this.leaf, Count) = (leaf, leaf.Length);

        private Items(Items left, Items right)
        {
            (Left, Right) = (left, right);
            Count = left.Count + right.Count;
            height = Math.Max(left.height, right.height) + 1;
        }

        public int Count { get; }

        /// <summary>Its two parts. A leaf has neither.</summary>
        public Items? Left { get; }
        public Items? Right { get; }

        /// <summary>The items as the game last read them, so that an unchanged part is converted once.</summary>
        public object? Converted { get; set; }

        public Cell[] this[int index] => leaf != null ? leaf[index] : index < Left!.Count ? Left[index] : Right![index - Left.Count];

        /// <summary>It may keep the array.</summary>
        public static Items Of(Cell[][] all) => all.Length <= MaxLeaf ? new Items(all) : Copy(all);

        /// <summary>The list with other items in the place of a run of them.</summary>
        public Items Splice(int at, int removed, Cell[][] added)
        {
            if (removed == Count)
            {
                return Of(added);
            }
            if (leaf != null)
            {
                var all = new Cell[Count - removed + added.Length][];
                Array.Copy(leaf, all, at);
                added.CopyTo(all, at);
                Array.Copy(leaf, at + removed, all, at + added.Length, Count - at - removed);
                return Of(all);
            }
            var middle = Left!.Count;
            if (at >= middle)
            {
                return Join(Left, Right!.Splice(at - middle, removed, added));
            }
            var right = at + removed <= middle ? Right! : Right!.Splice(0, at + removed - middle, Array.Empty<Cell[]>());
            return Join(Left.Splice(at, Math.Min(removed, middle - at), added), right);
        }

        private static Items Copy(ReadOnlySpan<Cell[]> all) =>
            all.Length <= MaxLeaf ? new Items(all.ToArray()) : new Items(Copy(all[..(all.Length / 2)]), Copy(all[(all.Length / 2)..]));

        private static Items Join(Items left, Items right)
        {
            if (left.Count == 0 || right.Count == 0)
            {
                return left.Count == 0 ? right : left;
            }
            if (left.height > right.height + 1)
            {
                return Balance(left.Left!, Join(left.Right!, right));
            }
            if (right.height > left.height + 1)
            {
                return Balance(Join(left, right.Left!), right.Right!);
            }
            var merges = left.leaf != null && right.leaf != null && left.Count + right.Count <= MaxLeaf / 2;
            return merges ? left.Splice(left.Count, 0, right.leaf!) : new Items(left, right);
        }

        /// <summary>Joins two trees whose heights differ by at most two.</summary>
        private static Items Balance(Items left, Items right)
        {
            if (left.height > right.height + 1)
            {
                var (outer, inner) = (left.Left!, left.Right!);
                return outer.height >= inner.height
                    ? new Items(outer, new Items(inner, right))
                    : new Items(new Items(outer, inner.Left!), new Items(inner.Right!, right));
            }
            if (right.height > left.height + 1)
            {
                var (outer, inner) = (right.Right!, right.Left!);
                return outer.height >= inner.height
                    ? new Items(new Items(left, inner), outer)
                    : new Items(new Items(left, inner.Left!), new Items(inner.Right!, outer));
            }
            return new Items(left, right);
        }
    }
}
