using System.Collections;
using System.Collections.Generic;

namespace Deemster.Wire
{
    /// <summary>One list after another. The game gets a long list as a tree of these, in the shape of its <see cref="Items"/>.</summary>
    internal sealed class JoinedList<T> : IReadOnlyList<T>
    {
        private readonly IReadOnlyList<T> left, right;
        private readonly int middle;

        public JoinedList(IReadOnlyList<T> left, IReadOnlyList<T> right)
        {
            (this.left, this.right, middle) = (left, right, left.Count);
            Count = middle + right.Count;
        }

        public int Count { get; }

        public T this[int index] => index < middle ? left[index] : right[index - middle];

        public IEnumerator<T> GetEnumerator()
        {
            for (var index = 0; index < Count; index++)
            {
                yield return this[index];
            }
        }

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
