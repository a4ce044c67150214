using System;
using System.Collections.Generic;
using Deemster.Wire;

namespace Deemster.Replica
{
    /// <summary>Who hears what is not about one table.</summary>
    internal interface IAudience
    {
        /// <summary>Whether a callback has closed the room. The tables then stay as the game was last told.</summary>
        bool HasLeft { get; }

        /// <summary>Rows have changed what they show.</summary>
        void Redrawn();

        void Deliver(Happening happening);

        /// <summary>The outcomes that came up to a step are due.</summary>
        void Settle(long step);
    }

    /// <summary>Turns snapshots into moments, and tells each when it is due.</summary>
    internal sealed class Teller
    {
        private const int MaxWaitSeconds = 2;

        /// <summary>
        /// A snapshot of a few bytes may move every row, and each that waits keeps that. So a heavy one waits for
        /// only as many steps as come to this many numbers, though always for enough to draw by.
        /// </summary>
        private const long MaxKept = 1 << 22, MinStepsOfMotion = 128;

        private readonly World world;
        private readonly IAudience audience;
        private readonly int tickRate;
        private readonly Queue<Moment> waiting = new();
        private readonly Stack<Moment> spare = new();

        /// <summary>The part of the newest snapshot that concerns the player's own entities, and does not wait.</summary>
        private readonly Moment prompt = new();
        private bool hurry;
        private int waitingEvents, waitingNotable;

        public Teller(World world, IAudience audience, int tickRate)
        {
            this.world = world;
            this.audience = audience;
            this.tickRate = tickRate;
        }

        private long Oldest
        {
            get
            {
                var ofMotion = Math.Max(MaxKept / (world.Motion + 1), MinStepsOfMotion);
                return world.Newest.Header.Step - Math.Min(MaxWaitSeconds * tickRate, ofMotion);
            }
        }

        /// <summary>Makes the keys and the moments of the newest snapshot. It runs no game code.</summary>
        public void Take(double shown)
        {
            var snapshot = world.Newest;
            var later = spare.TryPop(out var moment) ? moment : new Moment();
            later.Step = prompt.Step = snapshot.Header.Step;
            hurry = Hurries(snapshot);
            TakeRows(snapshot, later, Math.Max(shown, Oldest));
            TakeEvents(snapshot, later);
            snapshot.Removals.Sort(World.ById);
            for (var index = snapshot.Removals.Count - 1; index >= 0; index--)
            {
                var row = snapshot.Removals[index];
                (row.Guessed && !hurry ? prompt : later).Removals.Add(row);
            }
            if (later.Empty)
            {
                spare.Push(later);
                return;
            }
            waiting.Enqueue(later);
            Count(later, 1);
        }

        /// <summary>Tells what does not wait of the snapshot that was just taken.</summary>
        public void TellPrompt()
        {
            TellUpTo(hurry ? long.MaxValue : Oldest - 1);
            Tell(prompt, settle: false);
            SettleIfCalm();
        }

        /// <summary>Tells the moments up to a step.</summary>
        public void TellUpTo(long step)
        {
            while (waiting.TryPeek(out var moment) && moment.Step <= step)
            {
                waiting.Dequeue();
                Count(moment, -1);
                Tell(moment, settle: true);
                spare.Push(moment);
            }
            audience.Settle(step);
        }

        /// <summary>Tells a moment now, and clears it.</summary>
        public void Tell(Moment moment, bool settle)
        {
            if (moment.Empty || audience.HasLeft)
            {
                return;
            }
            foreach (var row in moment.Spawns)
            {
                row.Appeared = true;
                row.Layout.Watcher?.Add(row);
            }
            moment.Show();
            audience.Redrawn();
            foreach (var row in moment.Spawns)
            {
                if (audience.HasLeft)
                {
                    TakeOff(row);
                    continue;
                }
                row.Layout.Watcher?.Spawned(row);
            }
            moment.Announce();
            foreach (var happening in moment.Events)
            {
                audience.Deliver(happening);
                world.Happenings.Return(happening);
            }
            if (settle)
            {
                audience.Settle(moment.Step);
            }
            foreach (var row in moment.Removals)
            {
                Remove(row);
            }
            moment.Clear();
        }

        /// <summary>Outcomes wait only for moments that have more than movement.</summary>
        public void SettleIfCalm()
        {
            if (waitingNotable == 0)
            {
                audience.Settle(long.MaxValue);
            }
        }

        /// <summary>Removes every entity, as the player joins afresh.</summary>
        public void RemoveAll()
        {
            var all = new List<Row>(world.Rows);
            all.Sort(World.ById);
            all.Reverse();
            all.ForEach(Remove);
        }

        private static void TakeOff(Row row)
        {
            if (row.Appeared)
            {
                row.Appeared = false;
                row.Layout.Watcher?.Removed(row);
            }
        }

        private void Remove(Row row)
        {
            if (audience.HasLeft)
            {
                return;
            }
            TakeOff(row);
            if (!row.Live)
            {
                world.Forget(row);
            }
        }

        private void Count(Moment moment, int sign)
        {
            waitingEvents += sign * moment.Events.Count;
            waitingNotable += moment.Notable ? sign : 0;
        }

        private bool IsLocal(Row row) => row.IsLocal(row.Meta, world.Player);

        /// <summary>Whether the snapshot changes the player's own entities in a way that only makes sense with all before it.</summary>
        private bool Hurries(Snapshot snapshot)
        {
            var hurries = snapshot.Previous == 0;
            foreach (var row in snapshot.Spawns)
            {
                hurries |= IsLocal(row) && !row.Guessed;
            }
            foreach (var row in snapshot.Removals)
            {
                hurries |= IsLocal(row) && !row.Guessed;
            }
            var player = world.Player;
            foreach (var row in world.Active)
            {
                hurries |= (row.Meta.Owner == player) != (row.Last.Owner == player);
                hurries |= (row.Meta.Holder == player) != (row.Last.Holder == player);
                hurries |= IsLocal(row) && row.Keyed > 0 && (row.Broke(player) || ChangedRef(row));
            }
            return hurries;
        }

        private static bool ChangedRef(Row row)
        {
            foreach (var field in row.Layout.Fields)
            {
                if (field.HasRef && row.Changed[field.Index])
                {
                    return true;
                }
            }
            return false;
        }

        private void TakeRows(Snapshot snapshot, Moment later, double oldest)
        {
            snapshot.Spawns.Sort(World.ById);
            foreach (var row in snapshot.Spawns)
            {
                row.State.CopyTo(row.Told, 0);
                row.ToldParent = row.Meta.Parent;
                Array.Clear(row.Changed, 0, row.Changed.Length);
                if (!row.Guessed)
                {
                    later.Spawns.Add(row);
                }
            }
            foreach (var row in world.Active)
            {
                var broke = row.Broke(world.Player);
                Keys.Add(row, snapshot, broke, tickRate, oldest);
                (!hurry && IsLocal(row) ? prompt : later).Take(row, broke);
                row.Last = row.Meta;
            }
        }

        private void TakeEvents(Snapshot snapshot, Moment later)
        {
            foreach (var happening in snapshot.Events)
            {
                if (happening.Skipped)
                {
                    world.Happenings.Return(happening);
                    continue;
                }
                var first = waitingEvents == 0 && later.Events.Count == 0;
                (!hurry && first && IsPrompt(happening) ? prompt : later).Events.Add(happening);
            }
        }

        /// <summary>Whether an event concerns this player, and names nothing that has yet to appear.</summary>
        private bool IsPrompt(Happening happening)
        {
            var concerns = happening.Reply != 0;
            var first = true;
            foreach (var field in happening.Kind.Body.Fields)
            {
                if (field.Kind != Kind.Ref)
                {
                    continue;
                }
                var id = happening.Cells[field.Offset].Bits;
                var row = world.Find(id);
                if (id != 0 && row?.Appeared != true)
                {
                    return false;
                }
                concerns |= first && row != null && IsLocal(row);
                first = false;
            }
            return concerns;
        }
    }
}
