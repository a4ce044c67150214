namespace Deemster
{
    /// <summary>Where a room's connection stands.</summary>
    public enum Status
    {
        /// <summary>The player has yet to be let in. It may be logging in, or waiting in a queue.</summary>
        Connecting,

        /// <summary>The player is in the room.</summary>
        Connected,

        /// <summary>The connection was lost, the server restarts or the player travels. The client gets back in by itself.</summary>
        Reconnecting,

        /// <summary>The session is over, and its <see cref="CloseReason"/> says why.</summary>
        Closed,
    }
}
