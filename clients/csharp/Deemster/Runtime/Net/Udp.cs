using System.Net.Sockets;

namespace Deemster.Net
{
    internal static class Udp
    {
        /// <summary>Opens a socket that shares its port with no other. By default, Mono's would.</summary>
        public static Socket Open(AddressFamily family)
        {
            var socket = new Socket(family, SocketType.Dgram, ProtocolType.Udp);
            socket.SetSocketOption(SocketOptionLevel.Socket, SocketOptionName.ReuseAddress, false);
            return socket;
        }
    }
}
