namespace Deemster
{
    /// <summary>How a request has ended.</summary>
    public readonly struct Reply
    {
        /// <summary>The code of a refusal whose reason the server does not tell.</summary>
        public const string Refused = "refused";

        /// <summary>The code of a silent or an unreliable request, which may have run or not.</summary>
        public const string Unknown = "unknown";

        /// <summary>The code of a request whose session ended first. It may have run or not.</summary>
        public const string Closed = "closed";

        /// <summary>The code of a request that was not sent, as too many were pending. A server may also refuse with it.</summary>
        public const string Rate = "rate";

        internal Reply(string? code) => (Ok, Code) = (code == null, code);

        /// <summary>Whether the server has accepted the request.</summary>
        public bool Ok { get; }

        /// <summary>Why it is not <see cref="Ok"/>: one of the constants here, or the game's own code if it tells its refusals.</summary>
        public string? Code { get; }

        /// <inheritdoc/>
        public override string ToString() => Code ?? "ok";
    }

    /// <summary>How a query has ended.</summary>
    public readonly struct Reply<T>
    {
        internal Reply(string? code, T value) => (Ok, Code, Value) = (code == null, code, value);

        /// <summary>Whether the server has answered.</summary>
        public bool Ok { get; }

        /// <summary>Why it has not, as for <see cref="Reply.Code"/>.</summary>
        public string? Code { get; }

        /// <summary>The answer, if there is one.</summary>
        public T Value { get; }

        /// <inheritdoc/>
        public override string ToString() => Code ?? "ok";
    }
}
