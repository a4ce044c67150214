using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;

namespace Deemster.Core
{
    /// <summary>Runs the game's code. What that throws is kept for later, so that it cannot leave the client half-way.</summary>
    internal sealed class Callbacks
    {
        private readonly List<Exception> thrown = new();

        /// <summary>Whether the session is over, so that the game hears no more of it.</summary>
        public bool Muted { get; set; }

        public void Run<T>(Action<T>? callback, T value) => Call(callback, value, (action, one) => action(one));

        public void Run<T1, T2>(Action<T1, T2>? callback, T1 a, T2 b) => Call(callback, (a, b), (action, two) => action(two.a, two.b));

        public void Run<T1, T2, T3>(Action<T1, T2, T3>? callback, T1 a, T2 b, T3 c) =>
            Call(callback, (a, b, c), (action, three) => action(three.a, three.b, three.c));

        public void Keep(Exception exception) => thrown.Add(exception);

        /// <summary>Throws what has been kept.</summary>
        public void Rethrow()
        {
            if (thrown.Count > 0)
            {
                var exception = thrown.Count == 1 ? thrown[0] : new AggregateException(thrown);
                thrown.Clear();
                ExceptionDispatchInfo.Capture(exception).Throw();
            }
        }

        private void Call<TCallback, TValues>(TCallback? callback, TValues values, Action<TCallback, TValues> call) where TCallback : Delegate
        {
            if (callback == null || Muted)
            {
                return;
            }
            try
            {
                call(callback, values);
            }
            catch (Exception exception)
            {
                Keep(exception);
            }
        }
    }
}
