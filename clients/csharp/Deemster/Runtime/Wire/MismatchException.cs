using System;

namespace Deemster.Wire
{
    /// <summary>One of the game's types does not fit the server's schema. The session ends with the code <c>outdated</c>.</summary>
    internal sealed class MismatchException : Exception
    {
        public MismatchException(string message) : base(message) { }
    }
}
