using System;

namespace Deemster.Tests
{
    internal static class RunnerTests
    {
        [Test]
        private static void EachCheckCanFail()
        {
            Check.Throws<CheckException>(() => Check.True(false));
            Check.Throws<CheckException>(() => Check.Equal(1, 2));
            Check.Throws<CheckException>(() => Check.Near(double.NaN, 1, 1));
            Check.Throws<CheckException>(() => Check.Sequence(new[] { 1 }, new[] { 1, 2 }));
            Check.Throws<CheckException>(() => Check.Throws<FormatException>(() => { }));
            Check.True(Check.Allocated(() => GC.KeepAlive(new byte[100])) >= 100, "an array is counted");
        }

        [Scenario]
        private static void AddsWhatItHears(double first)
        {
            Rig.Say("runtime", Rig.IsMono ? "mono" : "dotnet");
            Rig.Say("sum", first + Rig.Hear(() => { }).Length);
        }
    }
}
