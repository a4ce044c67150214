namespace Deemster
{
    /// <summary>A value of any of Godot's types. The default is null.</summary>
    public readonly partial struct Variant
    {
        internal Variant(byte[]? bytes)
        {
            Bytes = bytes;
        }

        /// <summary>What Godot's var_to_bytes gives, or null for null.</summary>
        internal byte[]? Bytes { get; }
    }
}
