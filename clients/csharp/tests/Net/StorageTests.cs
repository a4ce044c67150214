using System;
using System.IO;
using System.Linq;
using Deemster.Net;

namespace Deemster.Tests.Net
{
    internal static class StorageTests
    {
        private const string Fresh = "{'version':2,'room':'lobby'}";

        [Test]
        public static void ARestartedGameSendsItsSeatUntilItIsWelcomed() => InFolder(folder =>
        {
            Scripted first = Start(folder).Admit("one");
            first.Connection.Abandon();
            Check.True(!first.Last.SaidBye);
            Check.Equal(first.Last.Graceful, true, "so that its last requests and reports arrive");
            Check.Equal(Start(folder, "ws://other").Last.Hello, Fresh, "at another server");

            Scripted second = Start(folder);
            Check.Equal(second.Last.Hello, "{'version':2,'room':'lobby','back':{'key':'key-one','room':'match/X','choice':'lobby'}}");
            second.Say(Message.Move, "{}").NextAttempt();
            Check.True(second.Last.Hello.Contains("key-one"));
            second.Admit("two").Cut();
            second.NextAttempt();
            Check.True(!second.Last.Hello.Contains("back"));
            second.Connection.Leave();
            Check.Equal(Start(folder).Last.Hello, Fresh, "after leaving");
        });

        [Test]
        public static void RunningClientsNeverShareASeat() => InFolder(folder =>
        {
            Scripted one = Start(folder).Admit("one");
            Scripted two = Start(folder).Admit("two");
            Check.Equal(two.Last.Hello, Fresh);
            one.Connection.Abandon();
            two.Connection.Abandon();
            Scripted[] next = { Start(folder), Start(folder), Start(folder) };
            Check.Equal(next.Count(script => script.Last.Hello.Contains("key-one")), 1);
            Check.Equal(next.Count(script => script.Last.Hello.Contains("key-two")), 1);
            Check.Equal(next[2].Last.Hello, Fresh);
        });

        [Test]
        public static void OnlySomeEndingsKeepTheSeat()
        {
            foreach ((string code, int kept) in new[] { ("unreachable", 1), ("busy", 1), ("kicked", 0), ("replaced", 0) })
            {
                InFolder(folder =>
                {
                    Start(folder).Admit().Connection.Abandon();
                    Start(folder).Say(Message.Close, $"{{'code':'{code}'}}");
                    Check.Equal(Files(folder).Length, kept, code);
                });
            }
        }

        [Test]
        public static void AGameThatStoresNothingLeavesAsItQuits()
        {
            Scripted script = new Scripted().Admit();
            script.Connection.Abandon();
            Check.True(script.Last.SaidBye);
        }

        [Test]
        public static void BrokenStorageStopsNobodyFromPlaying() => InFolder(folder =>
        {
            Start(folder).Admit().Connection.Abandon();
            string file = Files(folder).Single();
            File.WriteAllText(file, "{\"key\":");
            Check.Equal(Start(folder).Last.Hello, Fresh);
            Check.Equal(Start(folder: file).Admit().Connection.Status, Status.Connected);
        });

        [Test]
        public static void AGuestKeyIsKeptForEachGameAndProfile() => InFolder(folder =>
        {
            string key = GuestKey.Get("game", folder: folder);
            string file = Files(folder).Single();
            Check.True(key.Length == 64 && GuestKey.Get("game", folder: folder) == key);
            Check.True(GuestKey.Get("game", "../second", folder) != key && GuestKey.Get("other", folder: folder) != key);
            Check.Equal(Files(folder).Length, 3);
            File.WriteAllText(file, "short");
            Check.Throws<IOException>(() => GuestKey.Get("game", folder: folder));
            Check.Equal(File.ReadAllText(file), "short");
        });

        [Test]
        public static void OnAndroidAGuestKeyNeedsNoFolderForTemporaryFiles() => InFolder(folder =>
        {
            string? temporary = Environment.GetEnvironmentVariable("TMPDIR");
            Environment.SetEnvironmentVariable("TMPDIR", Path.Combine(folder, "missing"));
            Environment.SetEnvironmentVariable("ANDROID_DATA", "/data");
            try
            {
                Check.Equal(GuestKey.Get("game", folder: folder), File.ReadAllText(Files(folder).Single()));
            }
            finally
            {
                Environment.SetEnvironmentVariable("TMPDIR", temporary);
                Environment.SetEnvironmentVariable("ANDROID_DATA", null);
            }
        });

        private static Scripted Start(string folder, string address = "ws://a") =>
            new Scripted(address, new RoomOptions { Folder = folder, Choice = "lobby" });

        private static string[] Files(string folder) => Directory.GetFiles(folder, "*", SearchOption.AllDirectories);

        private static void InFolder(Action<string> test)
        {
            DirectoryInfo folder = Directory.CreateDirectory(Path.Combine(Path.GetTempPath(), Path.GetRandomFileName()));
            try
            {
                test(folder.FullName);
            }
            finally
            {
                folder.Delete(recursive: true);
            }
        }
    }
}
