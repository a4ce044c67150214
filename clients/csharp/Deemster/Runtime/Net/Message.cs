namespace Deemster.Net
{
    /// <summary>The types of message that a connection deals with itself, and the protocol's limits.</summary>
    internal static class Message
    {
        public const int Version = 2;
        public const int MaxBytes = 16 << 20;

        public const byte Hello = 1;
        public const byte Bye = 4;

        public const byte Welcome = 1;
        public const byte Snapshot = 2;
        public const byte Wait = 3;
        public const byte Close = 4;
        public const byte Move = 5;
        public const byte Servers = 6;
        public const byte Part = 7;
    }
}
