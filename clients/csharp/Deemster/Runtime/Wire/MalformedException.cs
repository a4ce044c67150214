using System;

namespace Deemster.Wire
{
    /// <summary>The server has sent what the protocol does not allow. The session ends with the code <c>protocol</c>.</summary>
    internal sealed class MalformedException : Exception
    {
        public MalformedException(string message) : base(message) { }
    }
}
