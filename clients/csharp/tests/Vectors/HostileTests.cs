using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Wire;

namespace Deemster.Tests
{
    /// <summary>Whatever a server sends, the room plays on or closes. It throws nothing, and takes no memory out of proportion.</summary>
    internal static class HostileTests
    {
        /// <summary>More than any of the vectors' sessions takes whole.</summary>
        private const long MaxAllocated = 4 << 20;

        /// <summary>DEEMSTER_FUZZ sets how many mutations each test tries.</summary>
        private static readonly int Rounds = int.TryParse(Environment.GetEnvironmentVariable("DEEMSTER_FUZZ"), out int rounds) ? rounds : 300;

        private static readonly string[] Extremes = { "0", "-1", "0.5", "1e-320", "4097", "1048576", "2147483647", "1e308" };

        [Test]
        private static void MutatedSnapshotsCloseTheRoomAtWorst()
        {
            var recordings = Recordings();
            int closed = 0;
            for (int seed = 0; seed < Rounds; seed++)
            {
                var random = new Random(seed);
                var (welcome, snapshots) = recordings[seed % recordings.Count];
                var mutated = snapshots.Take(random.Next(2, 40)).ToArray();
                int first = Math.Max(mutated.Length - random.Next(1, 6), 0);
                mutated[first] = Mutate(mutated[first], random);
                closed += Play(welcome, mutated, $"seed {seed}") == null ? 0 : 1;
            }
            Check.True(closed > Rounds / 10 && closed < Rounds, $"{closed} of {Rounds} were refused");
        }

        [Test]
        private static void MutatedWelcomesCloseTheRoomAtWorst()
        {
            var recordings = Recordings();
            var words = "bool int uint float32 string cooldown ref struct array list map variant owner predict Quaternion step smooth press"
                .Split(' ').Select(word => $"\"{word}\"").Concat(Extremes).Concat(new[] { "true", "null", "[]", "{}" }).ToArray();
            int closed = 0;
            for (int seed = 0; seed < Rounds; seed++)
            {
                var random = new Random(seed);
                var (welcome, snapshots) = recordings[seed % recordings.Count];
                var tokens = System.Text.RegularExpressions.Regex.Split(welcome, "([][{}:,])").Where(token => token != "").ToArray();
                var values = Enumerable.Range(0, tokens.Length).Where(index => !"[]{}:,".Contains(tokens[index])).ToArray();
                tokens[values[random.Next(values.Length)]] = words[random.Next(words.Length)];
                closed += Play(string.Concat(tokens), snapshots.Take(8), $"seed {seed}") == null ? 0 : 1;
            }
            Check.True(closed > Rounds / 10 && closed < Rounds, $"{closed} of {Rounds} were refused");
        }

        [Test]
        private static void ClaimsOfHugeThingsAreRefusedBeforeTheyAreMade()
        {
            const string ints = "{\"kind\":\"list\",\"item\":{\"kind\":\"int\"}}";
            const string million = "{\"kind\":\"array\",\"length\":1000000,\"item\":{\"kind\":\"int\"}}";
            string billions = $"{{\"kind\":\"array\",\"length\":1000000,\"item\":{million}}}";
            Check.Equal(Play(OneTable(ints, 1, ""), new[] { Wholes(1, "ffffffff07") }, "a long list"), CloseCode.Protocol);
            Check.Equal(Play(OneTable(million, 1, ""), new[] { Wholes(1, "00") }, "a long array"), CloseCode.Protocol);
            Check.Equal(Play(OneTable(billions, 1, ""), Array.Empty<byte[]>(), "arrays of arrays"), CloseCode.Protocol);
            Check.Equal(Play(OneTable(ints, 1, ""), new[] { Wholes(1, "0102") }, "a short list"), null);

            string hidden = OneTable(ints, 4000, ",\"see\":\"owner\"");
            Check.Equal(Play(hidden, new[] { Wholes(2000, "") }, "rows of hidden fields", 64 << 20), CloseCode.Protocol);
        }

        private static string OneTable(string type, int fields, string tags) =>
            "{\"version\":2,\"peer\":2,\"tick_rate\":30,\"max_message\":4096,\"tables\":[{\"name\":\"T\",\"fields\":["
            + string.Join(",", Enumerable.Repeat($"{{\"name\":\"f\",\"type\":{type}{tags}}}", fields)) + "]}]}";

        /// <summary>A first snapshot of whole records in view 0, whose fields are these bytes.</summary>
        private static byte[] Wholes(int count, string fields)
        {
            int width = (int)Math.Log(count + 1.5, 2);
            string number = new string('0', width) + "1" + string.Concat(Enumerable.Range(0, width).Select(bit => (count + 1) >> bit & 1));
            string bits = number + string.Concat(Enumerable.Repeat("1000", count)) + "111";
            var stream = new byte[(bits.Length + 7) / 8];
            for (int bit = 0; bit < bits.Length; bit++)
            {
                stream[bit / 8] |= (byte)((bits[bit] - '0') << (bit % 8));
            }
            var snapshot = new Writer();
            snapshot.Raw(Rig.FromHex("0201000000000000"));
            snapshot.Bytes(stream);
            for (int id = 1; id <= count; id++)
            {
                snapshot.Unsigned(id);
                snapshot.Raw(Rig.FromHex("00000000000000" + fields));
            }
            snapshot.Byte(0);
            return snapshot.Written.ToArray();
        }

        private static List<(string Welcome, byte[][] Snapshots)> Recordings()
        {
            IEnumerable<Json> Hexes(Json vector) => vector["snapshots"].Items.Select(snapshot => snapshot["hex"])
                .Concat(vector["updates"].Items.SelectMany(update => update["receive"].Items));
            return Vectors.Of("sessions").Concat(Vectors.Of("timelines")).Concat(Enumerable.Repeat(Vectors.Of("predictions")[0], 3))
                .Select(vector => (Vectors.Print(vector["welcome"]), Hexes(vector).Select(Vectors.Bytes).ToArray())).ToList();
        }

        private static byte[] Mutate(byte[] message, Random random)
        {
            var bytes = message.ToList();
            for (int edits = random.Next(1, 4); edits > 0 && bytes.Count > 1; edits--)
            {
                int at = random.Next(1, bytes.Count);
                switch (random.Next(5))
                {
                    case 0:
                        bytes.RemoveRange(at, random.Next(1, bytes.Count - at + 1));
                        break;
                    case 1:
                        bytes.InsertRange(at, Enumerable.Repeat((byte)0xff, random.Next(1, 10)));
                        break;
                    case 2:
                        bytes[at] = (byte)random.Next(256);
                        break;
                    default:
                        bytes[at] ^= (byte)(1 << random.Next(8));
                        break;
                }
            }
            return bytes.ToArray();
        }

        /// <summary>Plays, drawing everything in each frame, and returns the code that the room has closed with.</summary>
        private static string? Play(string welcome, IEnumerable<byte[]> snapshots, string what, long maxAllocated = MaxAllocated)
        {
            var stage = new Stage(welcome) { Keeps = false };
            var room = stage.Room;
            bool shoots = welcome.Contains("Gunner");
            var bullets = shoots ? Gunnery.Predict(room) : null;
            void PlayAll()
            {
                int frame = 0;
                room.Update(0);
                foreach (var snapshot in snapshots)
                {
                    stage.Receive(snapshot);
                    if (shoots)
                    {
                        room.Input(new Gunnery.Trigger { Speed = 4, Fire = frame % 3 == 2 });
                    }
                    room.Update(++frame / 30.0);
                    _ = (room.Now, room.Delay, room.RoundTrip, bullets?.Sum(bullet => bullet.Shown.X));
                    room.Session?.World.Rows.ToList().ForEach(row => room.Session.Show(row));
                }
            }
            try
            {
                long allocated = Check.Allocated(PlayAll);
                Check.True(allocated < maxAllocated, $"{allocated} bytes were allocated");
            }
            catch (Exception error)
            {
                throw new InvalidOperationException(what, error);
            }
            return room.CloseReason?.Code;
        }
    }
}
