using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Deemster.Tests
{
    /// <summary>A room whose server is the test: it is handed messages, and keeps those that it sends.</summary>
    internal sealed class Stage : ITransport
    {
        private readonly Queue<byte[]> inbox = new();

        public Stage() => Room = new Room("127.0.0.1:7500", new RoomOptions { ComeBack = false, Transport = _ => this });

        public Stage(string welcome) : this() => Welcome(welcome);

        public Room Room { get; }
        public List<byte[]> Sent { get; } = new();

        /// <summary>Whether to keep what is sent, which allocates.</summary>
        public bool Keeps { get; set; } = true;
        public string? Failure { get; set; }
        public bool IsOpen => true;

        public void Welcome(string json) => Receive(Encoding.UTF8.GetBytes(json).Prepend((byte)1).ToArray());

        public void Receive(byte[] message) => inbox.Enqueue(message);

        public void Update(double now) { }

        public bool TryReceive(out ReadOnlySpan<byte> message)
        {
            bool has = inbox.TryDequeue(out var next);
            message = next;
            return has;
        }

        public void Send(ReadOnlySpan<byte> message, bool reliable)
        {
            if (Keeps)
            {
                Sent.Add(message.ToArray());
            }
        }

        public void Flush() { }

        public void Close(bool graceful) => Failure = null;
    }
}
