namespace Deemster
{
    /// <summary>The values of <see cref="CloseReason.Code"/>. A newer server may give others.</summary>
    public static class CloseCode
    {
        /// <summary>The client has left.</summary>
        public const string Left = "left";

        /// <summary>The game or an operator has sent the player away.</summary>
        public const string Kicked = "kicked";

        /// <summary>The player or its address is banned.</summary>
        public const string Banned = "banned";

        /// <summary>The player has logged in elsewhere, or has come back in another client.</summary>
        public const string Replaced = "replaced";

        /// <summary>The player travels or its room is on another server, and the client cannot follow by itself.</summary>
        public const string Moved = "moved";

        /// <summary>The room has come to its end.</summary>
        public const string Ended = "ended";

        /// <summary>The game has refused the player or what it came with. A join hook's code is the reason.</summary>
        public const string Refused = "refused";

        /// <summary>The login has failed.</summary>
        public const string Login = "login";

        /// <summary>The client and the server speak different versions of the protocol.</summary>
        public const string Version = "version";

        /// <summary>The server runs another game.</summary>
        public const string WrongGame = "wrong_game";

        /// <summary>The client relies on something that the game's schema no longer has in that form.</summary>
        public const string Outdated = "outdated";

        /// <summary>The server admits no client of this kind.</summary>
        public const string Unsupported = "unsupported";

        /// <summary>The choice or the ticket leads to no room.</summary>
        public const string NoRoom = "no_room";

        /// <summary>The room has no free seat.</summary>
        public const string Full = "full";

        /// <summary>The room can only be travelled to.</summary>
        public const string TravelOnly = "travel_only";

        /// <summary>The player has founded as many rooms as the game allows.</summary>
        public const string RoomLimit = "room_limit";

        /// <summary>The player's save does not fit the game.</summary>
        public const string BadSave = "bad_save";

        /// <summary>The client has sent too much.</summary>
        public const string Flood = "flood";

        /// <summary>The client has fallen too far behind, or has taken too long to speak.</summary>
        public const string TooSlow = "too_slow";

        /// <summary>One side has sent what the protocol does not allow.</summary>
        public const string Protocol = "protocol";

        /// <summary>The server is stopping.</summary>
        public const string Stopping = "stopping";

        /// <summary>The room or the player's save cannot be had now.</summary>
        public const string Unavailable = "unavailable";

        /// <summary>The server has reached a limit on connections, rooms or tries.</summary>
        public const string Busy = "busy";

        /// <summary>The client's first connection has failed.</summary>
        public const string Unreachable = "unreachable";

        /// <summary>The connection was lost, and did not come back in time.</summary>
        public const string Lost = "lost";

        /// <summary>Whether the cause may pass, so that it is worth trying again.</summary>
        internal static bool IsPassing(string code) => code == Stopping || code == Unavailable || code == Busy;
    }
}
