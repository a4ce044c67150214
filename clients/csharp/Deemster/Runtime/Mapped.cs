namespace Deemster
{
    /// <summary>A struct of the game's. <c>deemster gen --cs</c> writes these, and they are short enough to write by hand.</summary>
    public interface IMapped
    {
        /// <summary>
        /// Ties each member to a field of the server's, as in <c>map["score"].Value(ref Score)</c>. It serves both for reading
        /// and for sending. A field that it leaves out is not read, and is sent as zero.
        /// </summary>
        void Map(Mapper map);
    }

    /// <summary>A struct that the server has declared under a name.</summary>
    public interface INamed : IMapped
    {
        /// <summary>The name of the type in the server's rules.</summary>
        string Name { get; }
    }

    /// <summary>A row of a table.</summary>
    public interface IRow : INamed { }

    /// <summary>A request, for <see cref="Room.Ask"/>.</summary>
    public interface IRequest : INamed { }

    /// <summary>A request that has an answer, for <see cref="Room.Query"/>.</summary>
    public interface IQuery<TAnswer> : INamed where TAnswer : struct, IMapped { }

    /// <summary>An input, for <see cref="Room.Input"/>.</summary>
    public interface IInput : INamed { }

    /// <summary>An event, for <see cref="Room.On{T}(System.Action{T})"/>.</summary>
    public interface IEvent : INamed { }
}
