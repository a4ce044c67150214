using System;
using System.Collections.Generic;
using System.Linq;

namespace Deemster.Tests
{
    internal static class ObjectScenarios
    {
        [Scenario]
        private static void VisitsAYard(string address, double x, double y, double z, double w)
        {
            using var first = new Visitor(address, "first");
            var turned = first.Crate.ShownRotation;
            Check.Near(turned.X * x + turned.Y * y + turned.Z * z + turned.W * w, 1, 1e-9, "the server's reading of the Euler angles");
            ReadsAndWrites(first);
            SeesWhatItsTeamMay(first);
            FollowsAChangedFile(first);
            using (var second = new Visitor("ws://" + address, "second", first))
            {
                SeesAnotherPlayer(second, first.Body.Id);
                RidesTheCrate(second);
            }
            HoldsControls(first);
            LosesTheCrateChannelByChannel(first);
        }

        private static void ReadsAndWrites(Visitor v)
        {
            Check.Equal(v.Crate.State["my prop"], new Variant[] { 1, "two" });
            Check.Equal((v.Crate.Type, v.Crate.ShownPosition, v.Crate.IsMine), ("crate", new Vec3(5, 0, 5), false));
            Check.Equal((v.Body.IsMine, v.Body.ShownRotation), (true, Quat.Identity));
            v.Until(() => v.Body.State["gold"] == 7);
            Check.True(!v.Act("fly").Ok);
            Check.Throws<ArgumentException>(() => v.Objects.Act("go", new Dictionary<string, Variant> { ["on"] = "crate" }));

            Check.True(v.Body.Report("aim", 2) && v.Body.Report("mood", new Dictionary<string, Variant> { ["joy"] = 1 }));
            Check.Equal((v.Body.Shown["aim"], v.Body.State["aim"]), (2.0, 0.0));
            Check.Throws<ArgumentException>(() => v.Body.Report("aim", "up"));
            Check.True(!v.Body.Report("gold", 8) && !v.Body.Report("nothing", 8) && !v.Crate.Report("label", "mine"));
            v.Until(() => v.Body.State["aim"] == 2.0 && v.Body.State["mood"]["joy"] == 1);
        }

        private static void SeesWhatItsTeamMay(Visitor v)
        {
            Check.True(!v.Crate.State.Has("code") && !v.Crate.State.Names.Contains("code") && v.Crate.State.Names.Contains("label"));
            v.Write(v.Body, "team", "red");
            v.Hears("code null 42");
            v.Write(v.Body, "team", "blue");
            v.Hears("code 42 null");
            Check.True(v.Crate.State.Has("code"));
        }

        private static void FollowsAChangedFile(Visitor v)
        {
            Rig.Say("add a property");
            v.Until(() => v.Crate.State.Has("added"));
            var written = new List<Variant>();
            using (v.Objects.On("crate", "written", (_, args) => written.Add(args["name"])))
            {
                v.Write(v.Body, "gold", 9);
                v.Write(v.Crate, "added", 3);
                v.Hears("added null 3", "written {\"name\": \"added\"}");
            }
            v.Write(v.Crate, "added", 4);
            v.Hears("added 3 4", "written {\"name\": \"added\"}");
            Check.Sequence(written, new Variant[] { "added" });
        }

        private static void SeesAnotherPlayer(Visitor v, string id)
        {
            v.Until(() => v.Objects.Find(id)?.Shown["aim"] == 2.0);
            var other = v.Objects.Find(id)!;
            Check.True(!other.State.Has("gold") && !other.Report("aim", 1) && !other.IsMine);
            Check.Equal(v.Objects.Count, 3);
        }

        private static void RidesTheCrate(Visitor v)
        {
            var jumped = new List<(string, Vec3)>();
            v.Objects.Jumped += body => jumped.Add((body.ParentId, body.ShownPosition));
            Check.True(v.Act("ride", on: v.Crate).Ok);
            v.Until(() => v.Body.ParentId == "crate");
            Check.Sequence(jumped, new[] { ("crate", new Vec3(0, 1, 0)) });
        }

        private static void HoldsControls(Visitor v)
        {
            var controls = new Dictionary<string, Variant>();
            bool Holds()
            {
                try
                {
                    v.Body.Hold(controls);
                    return true;
                }
                catch (InvalidOperationException)
                {
                    return false;
                }
            }
            Check.True(!Holds());
            Rig.Say("add an input");
            v.Until(Holds);
            Check.Throws<ArgumentException>(() => v.Body.Hold(new() { ["wlak"] = 1 }));
            Check.Throws<ArgumentException>(() => v.Body.Hold(new() { ["walk"] = new string('x', 1024) }));
            Check.Throws<InvalidOperationException>(() => v.Crate.Hold(controls));

            controls["walk"] = new Vec2(1, 0);
            foreach (var (jump, height) in new[] { (true, 1), (false, 1), (true, 2) })
            {
                controls["jump"] = jump;
                var goal = v.Body.State["position"].AsVec3().X + 0.3;
                v.Until(() => Holds() && v.Body.State["position"].AsVec3() is var at && at.X >= goal && at.Y >= height);
            }
            Check.Equal(v.Body.State["position"].AsVec3().Y, 2, "two presses");
            DrawsWithoutAllocating(v, controls);
            PredictsItsBody(v, controls);

            v.Room.ReleaseInput();
            Check.True(v.Act("go", new() { ["to"] = default(Vec3) }).Ok);
            Rig.Say("remove the input");
            controls.Clear();
            v.Until(() => !Holds());
        }

        /// <summary>The worker stalls, so that the gateway answers inputs well before the body includes them.</summary>
        private static void PredictsItsBody(Visitor v, Dictionary<string, Variant> controls)
        {
            var corrections = new List<double>();
            var (jumpsHeard, aim) = (0, 0.0);
            v.Objects.Corrected += (body, distance) => corrections.Add(body == v.Body ? distance : -1);
            void Step(PredictedBody body, Variant held, double delta)
            {
                var jumps = held["jump"].AsBool();
                body.Position += new Vec3(held["walk"].AsVec2().X / 16, jumps ? 1 : 0, 0);
                jumpsHeard += jumps && !body.IsReplay ? 1 : 0;
                aim = body["aim"].AsDouble();
                Check.Throws<ArgumentException>(() => body["aim"] = 1);
            }
            void Hold(double walk, bool jump, Func<bool> until)
            {
                (controls["walk"], controls["jump"]) = (new Vec2(walk, 0), jump);
                v.Body.Hold(controls);
                v.Until(until);
            }
            Vec3 Newest() => v.Body.State["position"].AsVec3();
            void Rest()
            {
                Hold(0, false, () => true);
                Check.True(v.Act("write", new() { ["name"] = "gold", ["value"] = 1 }, v.Body).Ok);
                v.Until(() => (v.Body.ShownPosition - Newest()).Length < 0.02); // A facet's position is rounded.;
            }
            Rest();
            v.Objects.Predict(Step);
            Rest();

            var start = Newest();
            var inputs = v.Room.Session!.Inputs;
            Rig.Say("stall");
            Rig.Hear(v.Room.Update);
            var fifth = inputs.Last + 5;
            Hold(1, true, () => v.Room.Session.World.Newest.Header.Input >= fifth && v.Body.ShownPosition.X > start.X + 0.25);
            Check.Near((Newest() - start).Length, 0, 0.05, "the worker has run none of it");
            Check.True(v.Body.ShownPosition.Y > start.Y + 0.5, "the jump shows");
            Check.Equal(Check.Allocated(() => _ = v.Body.ShownPosition), 0);
            Rig.Say("go on");
            Rest();
            Check.Equal((jumpsHeard, aim), (1, 2.0));

            var pushed = Newest() + new Vec3(0, 0, 2);
            Check.True(v.Act("go", new() { ["to"] = pushed }).Ok);
            Rest();
            Check.Near(corrections.Last(), 2, 0.05);
            v.Objects.Predict(null);
        }

        private static void DrawsWithoutAllocating(Visitor v, Dictionary<string, Variant> controls)
        {
            var sum = 0.0;
            Action draw = () =>
            {
                foreach (var one in v.Objects)
                {
                    sum += one.ShownPosition.X + one.ShownRotation.W + one.State["gold"].AsLong() + one.Shown["mood"]["joy"].AsLong();
                }
                foreach (var crate in v.Objects.OfType("crate", one => one.Shown))
                {
                    sum += crate["added"].AsLong();
                }
                controls["walk"] = new Vec2(1, 0);
                v.Objects.Mine!.Hold(controls);
                v.Body.Report("aim", 2);
            };
            draw();
            Check.Equal(Check.Allocated(draw), 0);
            Check.True(sum > 0);
        }

        private static void LosesTheCrateChannelByChannel(Visitor v)
        {
            void Go(double x)
            {
                Check.True(v.Act("go", new() { ["to"] = new Vec3(x, 0, 0) }).Ok);
                v.Until(() => v.Body.ShownPosition.X == x);
            }
            Go(100);
            v.Until(() => v.Crate.Facets.Count == 1);
            Check.Equal((v.Crate.Exists, v.Crate.State["label"], v.Crate.Shown["label"]), (true, "near", "near"));
            Go(250);
            v.Hears("removed");
            Check.Equal((v.Crate.Exists, v.Objects.Find("crate"), v.Crate.ShownPosition), (false, null, new Vec3(5, 0, 5)));
            Go(100);
            v.Hears("spawned");
            Check.True(v.Objects.Find("crate") is { } again && again != v.Crate && !again.State.Has("label"));
            Go(0);
            v.Hears("label null \"near\"");
        }

        /// <summary>A player in the yard, who notes what it is told of the crate.</summary>
        private sealed class Visitor : IDisposable
        {
            private readonly List<string> heard = new();
            private readonly Visitor? beside;

            public Visitor(string address, string name, Visitor? beside = null)
            {
                this.beside = beside;
                Room = new Room(address, new RoomOptions { Credential = "a guest key of some length " + name, ComeBack = false });
                Objects.Spawned += of => Note(of, "spawned");
                Objects.Removed += of => Note(of, "removed");
                Objects.Changed += (of, property, value, old) => Note(of, $"{property} {old} {value}");
                Objects.Emitted += (of, emitted, args) => Note(of, $"{emitted} {args}");
                Until(() => Objects.Mine != null && Objects.Find("crate")?.Facets.Count == 2);
                (Body, Crate) = (Objects.Mine!, Objects.Find("crate")!);
                Check.Equal(heard.Count(line => line == "spawned"), 1);
                heard.Clear();
            }

            public Room Room { get; }
            public WorldObjects Objects => Room.Objects;
            public WorldObject Body { get; }
            public WorldObject Crate { get; }

            public void Until(Func<bool> holds) => Check.Until(holds, () =>
            {
                beside?.Room.Update();
                Room.Update();
                Check.True(Room.Status != Status.Closed, $"{Room.CloseReason}");
            });

            /// <summary>Waits for the next lines, and wants no others.</summary>
            public void Hears(params string[] lines)
            {
                Until(() => heard.Count >= lines.Length);
                Check.Sequence(heard.OrderBy(line => line, StringComparer.Ordinal), lines);
                heard.Clear();
            }

            public Reply Act(string action, Dictionary<string, Variant>? args = null, WorldObject? on = null)
            {
                var reply = Objects.Act(action, args, on);
                Until(() => reply.IsCompleted);
                return reply.Result;
            }

            public void Write(WorldObject on, string name, Variant value) =>
                Check.True(Act("write", new() { ["name"] = name, ["value"] = value }, on).Ok);

            public void Dispose() => Room.Close();

            private void Note(WorldObject of, string line)
            {
                if (of.Id == "crate")
                {
                    heard.Add(line);
                }
            }
        }
    }
}
