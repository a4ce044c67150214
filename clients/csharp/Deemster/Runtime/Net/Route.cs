using System.Collections.Generic;
using System.Linq;
using Deemster.Wire;

namespace Deemster.Net
{
    /// <summary>Which address to try: after a loss, each of the cluster's servers, the game's own, the lost one, and round again.</summary>
    internal sealed class Route
    {
        private const int MaxServers = 64;

        private readonly Address given;
        private Address[] servers = System.Array.Empty<Address>();
        private Address lost;
        private int turn;

        public Route(Address given)
        {
            this.given = given;
            lost = given;
            Current = given;
            Round = new[] { given };
        }

        public Address Current { get; private set; }

        public bool HasAlternatives => Round.Count > 1;

        private IReadOnlyList<Address> Round { get; set; }

        /// <summary>Takes the addresses of a SERVERS, but for those that may not be followed.</summary>
        public void SetServers(IReadOnlyList<Json> named)
        {
            servers = named.Take(MaxServers).Select(address => Current.Follow(address.Text)).OfType<Address>().ToArray();
            Plan();
        }

        /// <summary>Makes an address the current one, and the one that counts as lost when it fails.</summary>
        public void Settle(Address address)
        {
            Current = address;
            lost = address;
            turn = 0;
            Plan();
        }

        public void Advance()
        {
            Current = Round[turn % Round.Count];
            turn++;
        }

        private void Plan() =>
            Round = servers.Append(given).Append(lost).GroupBy(address => address.ToString()).Select(alike => alike.First()).ToArray();
    }
}
