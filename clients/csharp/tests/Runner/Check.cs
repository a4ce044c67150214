using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Deemster.Tests
{
    /// <summary>Assertions. Each takes what it got, then what it wants, then a few words on what that is.</summary>
    internal static class Check
    {
        /// <summary>Bounds every wait. It is only ever used up by a test that fails.</summary>
        private static readonly TimeSpan Patience = TimeSpan.FromSeconds(60);

        public static void True([DoesNotReturnIf(false)] bool condition, string what = "", [CallerLineNumber] int line = 0)
        {
            if (!condition)
            {
                throw new CheckException(line, what, "not so");
            }
        }

        public static void Equal<T>(T got, T want, string what = "", [CallerLineNumber] int line = 0)
        {
            if (!EqualityComparer<T>.Default.Equals(got, want))
            {
                throw new CheckException(line, what, $"got {got}, want {want}");
            }
        }

        public static void Near(double got, double want, double within, string what = "", [CallerLineNumber] int line = 0)
        {
            if (!(Math.Abs(got - want) <= within))
            {
                throw new CheckException(line, what, $"got {got}, want {want} within {within}");
            }
        }

        public static void Sequence<T>(IEnumerable<T> got, IEnumerable<T> want, string what = "", [CallerLineNumber] int line = 0)
        {
            var have = got.ToList();
            var need = want.ToList();
            if (!have.SequenceEqual(need))
            {
                throw new CheckException(line, what, $"got [{string.Join(", ", have)}], want [{string.Join(", ", need)}]");
            }
        }

        public static T Throws<T>(Action action, string what = "", [CallerLineNumber] int line = 0) where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                return error;
            }
            throw new CheckException(line, what, $"no {typeof(T).Name} was thrown");
        }

        /// <summary>Calls <paramref name="step"/>, such as a room's Update, every few milliseconds until the condition holds.</summary>
        public static void Until(Func<bool> condition, Action step, string what = "", [CallerLineNumber] int line = 0)
        {
            var watch = Stopwatch.StartNew();
            while (!condition())
            {
                if (watch.Elapsed > Patience)
                {
                    throw new CheckException(line, what, "gave up waiting");
                }
                Thread.Sleep(2);
                step();
            }
        }

        /// <summary>The bytes that the action allocates on this thread.</summary>
        public static long Allocated(Action action)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            action();
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }
    }

    internal sealed class CheckException : Exception
    {
        public CheckException(int line, string what, string fault) : base($"line {line}: {what}{(what == "" ? "" : ": ")}{fault}") { }
    }
}
