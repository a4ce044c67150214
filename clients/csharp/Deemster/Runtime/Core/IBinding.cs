namespace Deemster.Core
{
    /// <summary>Something of the game's that has to be found again in the schema of each room that the player joins.</summary>
    internal interface IBinding
    {
        void Bind(Session session);
    }
}
