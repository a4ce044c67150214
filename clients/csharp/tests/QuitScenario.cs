namespace Deemster.Tests
{
    /// <summary>A game that counts its runs in its player's row, just before it quits.</summary>
    internal static class QuitScenario
    {
        [Scenario]
        private static void ReportsAndQuits(string address, string folder, int earlierRuns)
        {
            using var room = new Room(address, new RoomOptions { Folder = folder });
            var quitters = room.Table<Quitter>();
            Check.Until(() => quitters.Mine != null, room.Update, "it has its row");
            Check.Equal(quitters.Mine!.State.Runs, earlierRuns);
            quitters.Mine.Report(new Quitter { Runs = earlierRuns + 1 });
        }

        private struct Quitter : IRow
        {
            public int Runs;

            public readonly string Name => "Quitter";

            public void Map(Mapper map) => map["runs"].Value(ref Runs);
        }
    }
}
