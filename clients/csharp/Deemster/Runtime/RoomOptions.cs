using System;
using System.Collections.Generic;

namespace Deemster
{
    /// <summary>How to join a room. All of it is optional. A room reads it once, as it is made.</summary>
    public sealed class RoomOptions
    {
        /// <summary>The game's name. If it is set, a server of another game is refused with <see cref="CloseCode.WrongGame"/>.</summary>
        public string? Game { get; set; }

        /// <summary>
        /// The room to join: a kind such as <c>match</c>, a name such as <c>match/friday</c>, <c>match/new</c>, <c>code/K7QX2M</c> or
        /// <c>queue/duel</c>. Without it, the player goes where it last was, or to the default room.
        /// </summary>
        public string? Choice { get; set; }

        /// <summary>
        /// The room's properties and the player's arguments, each a bool, a number or a string:
        /// <c>Options = { ["map"] = "cave", ["level"] = 3 }</c>.
        /// </summary>
        public IDictionary<string, object> Options { get; } = new Dictionary<string, object>();

        /// <summary>What to log in with, as the server asks: a <see cref="GuestKey"/>, or a token such as a JWT.</summary>
        public string? Credential { get; set; }

        /// <summary>
        /// Whether to wait for a server that is away, stopping or busy, however long that takes. Without it, the room closes if its first
        /// try fails, or an outage outlasts the server's grace.
        /// </summary>
        public bool KeepTrying { get; set; }

        /// <summary>
        /// Whether a game that has quit or crashed gets its player back if it starts again within the server's grace. For that, a
        /// secret key is kept in <see cref="Folder"/>. Without it nothing is stored, and a player leaves as its room is disposed of.
        /// Turn it off in a WebGL build. It is on by default.
        /// </summary>
        public bool ComeBack { get; set; } = true;

        /// <summary>
        /// Where the key for <see cref="ComeBack"/> is kept, such as Unity's <c>Application.persistentDataPath</c>. By default it is
        /// <c>deemster</c> in the user's folder for local application data.
        /// </summary>
        public string? Folder { get; set; }

        /// <summary>
        /// Starts a connection to an address, in the place of the built-in ENet and WebSocket. A WebGL build needs one. It is called
        /// for each attempt, with an address that ends in <c>#</c> and a fingerprint if the game has pinned a certificate.
        /// </summary>
        public Func<string, ITransport>? Transport { get; set; }

        /// <summary>Adds this to the round trip, up to ten seconds, to try a game on a bad link.</summary>
        public TimeSpan SimulatedDelay { get; set; }

        /// <summary>Loses this share of the unreliable messages each way, from 0 to 1, to try a game on a bad link.</summary>
        public double SimulatedLoss { get; set; }
    }
}
