using System;

namespace Deemster
{
    /// <summary>
    /// One connection to a server, which carries whole messages. The room polls it from its own thread, so it needs no other, and no
    /// call may block. <see cref="RoomOptions.Transport"/> takes one, such as a browser's WebSocket with the subprotocol
    /// <c>deemster</c> and binary messages.
    /// </summary>
    public interface ITransport
    {
        /// <summary>
        /// Why the connection has ended or could not be made, for people. It is null until then. The room reads it each time that
        /// <see cref="TryReceive"/> has given false, so set it only once no message is waiting.
        /// </summary>
        string? Failure { get; }

        /// <summary>Whether the connection has been made. The room sends nothing before that.</summary>
        bool IsOpen { get; }

        /// <summary>Is called in each of the room's updates, before it receives. The time is in seconds, from any start.</summary>
        void Update(double now);

        /// <summary>Gives the next message that has come, if there is one. Its bytes have to last until the next such call.</summary>
        bool TryReceive(out ReadOnlySpan<byte> message);

        /// <summary>Sends a message, or keeps a copy for <see cref="Flush"/>. One that is not reliable may be lost.</summary>
        void Send(ReadOnlySpan<byte> message, bool reliable);

        /// <summary>Sends whatever is being kept.</summary>
        void Flush();

        /// <summary>
        /// Ends the connection. It is the room's last call, and comes after a failure too. If it is graceful, the reliable messages that
        /// were sent should still be delivered, since they have the player's last requests and reports.
        /// </summary>
        void Close(bool graceful);
    }
}
