using System.Collections.Generic;

namespace Deemster.Net.Enet
{
    /// <summary>Puts the commands that come on one channel in order, and makes messages of them.</summary>
    internal sealed class IncomingChannel
    {
        /// <summary>A reliable command that is further ahead is neither kept nor acknowledged, so it comes again.</summary>
        private const int MaxAhead = 4096;

        private readonly MessageQueue messages;
        private readonly Dictionary<int, byte[]> early = new Dictionary<int, byte[]>();
        private readonly Reassembly reliable = new Reassembly();

        /// <summary>There are several, since the fragments of one message may overtake those of the last.</summary>
        private readonly Reassembly[] unreliable = { new Reassembly(), new Reassembly(), new Reassembly(), new Reassembly() };
        private ushort lastReliable;
        private ushort lastUnreliable;

        public IncomingChannel(MessageQueue messages)
        {
            this.messages = messages;
        }

        /// <summary>Takes a reliable command, and gives whether to acknowledge it.</summary>
        public bool AddReliable(Command command)
        {
            int ahead = (short)(command.Number - lastReliable);
            if (ahead > MaxAhead)
            {
                return false;
            }
            if (ahead > 1)
            {
                early[command.Number] = command.Bytes.ToArray();
            }
            else if (ahead == 1)
            {
                Deliver(command);
                while (early.Remove((ushort)(lastReliable + 1), out byte[]? next))
                {
                    Deliver(new Command(next));
                }
            }
            return true;
        }

        /// <summary>Takes an unreliable command. It counts as lost if it is stale, or has overtaken a reliable one.</summary>
        public void AddUnreliable(Command command)
        {
            ushort number = command.U16(4);
            if (command.Number != lastReliable || number <= lastUnreliable)
            {
                return;
            }
            if (command.Type == Command.Unreliable)
            {
                messages.Add(command.Data);
                lastUnreliable = number;
                return;
            }
            Reassembly message = unreliable[number % unreliable.Length];
            if (number >= message.Number && message.Add(command, messages))
            {
                lastUnreliable = number;
            }
        }

        private void Deliver(Command command)
        {
            lastReliable = command.Number;
            lastUnreliable = 0;
            foreach (Reassembly message in unreliable)
            {
                message.Clear();
            }
            if (command.Type == Command.Reliable)
            {
                messages.Add(command.Data);
            }
            else
            {
                reliable.Add(command, messages);
            }
        }
    }
}
