namespace Deemster
{
    /// <summary>Why a session is over.</summary>
    public sealed class CloseReason
    {
        internal CloseReason(string code, string reason)
        {
            Code = code;
            Reason = reason;
        }

        /// <summary>The cause, for programs. Compare it with the constants of <see cref="CloseCode"/>.</summary>
        public string Code { get; }

        /// <summary>The cause, for people.</summary>
        public string Reason { get; }

        /// <summary>Gives the reason and the code, for a log.</summary>
        public override string ToString() => $"{Reason} ({Code})";
    }
}
