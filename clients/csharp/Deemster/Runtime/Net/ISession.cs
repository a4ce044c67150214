using System;
using Deemster.Wire;

namespace Deemster.Net
{
    /// <summary>
    /// What a connection tells of the server. Each call may run game code, which may send, leave or end the session. A
    /// <see cref="MalformedException"/> from one ends the session with the code <c>protocol</c>.
    /// </summary>
    internal interface ISession
    {
        /// <summary>A WELCOME has come. It is a further one if this connection has had its first already.</summary>
        void Welcome(Json welcome, bool further);

        /// <summary>A snapshot has come, after the connection's WELCOME. It has no type byte, and lasts until the call returns.</summary>
        void Snapshot(ReadOnlySpan<byte> body);

        /// <summary>The status has changed. For a WELCOME, this comes after <see cref="Welcome"/> has returned.</summary>
        void StatusChanged();
    }
}
