using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Control;
using Deemster.Wire;

namespace Deemster.Tests
{
    internal static class VectorTests
    {
        [Test]
        private static void ValuesAreReadAndWritten()
        {
            foreach (var vector in Vectors.Of("values"))
            {
                var field = Vectors.FieldOf(vector);
                var cells = Decode(field, vector["hex"]);
                Vectors.Compare(field, cells, 0, vector["value"], 0, "value");
                var written = new Writer();
                Values.Write(written, field, cells, 0);
                Check.Equal(Rig.ToHex(written.Written), vector["hex"].Text, field.Name);
            }
        }

        [Test]
        private static void MalformedValuesAreRefused()
        {
            foreach (var vector in Vectors.Of("malformed"))
            {
                Check.Throws<MalformedException>(() => Decode(Vectors.FieldOf(vector), vector["hex"]), vector["hex"].Text);
            }
        }

        [Test]
        private static void PatchesGiveTheNewValueAndLeaveTheOld()
        {
            foreach (var vector in Vectors.Of("patches"))
            {
                var field = Vectors.FieldOf(vector);
                var old = Decode(field, vector["old"]);
                var cells = (Cell[])old.Clone();
                void Patch()
                {
                    var from = new Reader(Vectors.Bytes(vector["hex"]));
                    Patches.Read(ref from, field, cells, 0, known: 2);
                    from.End();
                }
                if (!vector["value"].Exists)
                {
                    Check.Throws<MalformedException>(Patch, vector["hex"].Text);
                    continue;
                }
                Patch();
                Vectors.Compare(field, cells, 0, vector["value"], 0, vector["hex"].Text);
                Check.True(Values.Equal(field, old, 0, Decode(field, vector["old"]), 0), "the old value is as it was");
            }
        }

        [Test]
        private static void FramesAreWritten()
        {
            foreach (var vector in Vectors.Of("frames"))
            {
                long Number(Json json, string key) => (long)json[key].Number;
                var frame = new Writer();
                Messages.Frame(frame, Number(vector, "frame"), Number(vector, "step"), (uint)Number(vector, "earlier"), Number(vector, "behind"));
                Messages.Inputs(frame, vector["inputs"].Items.Count, Number(vector, "first_input"));
                foreach (var input in vector["inputs"].Items)
                {
                    Messages.Input(frame, Number(input, "kind"), Number(input, "seen"), Vectors.Bytes(input["value"]));
                }
                frame.Unsigned(vector["reports"].Items.Count);
                foreach (var report in vector["reports"].Items)
                {
                    long Of(string key) => Number(report, key);
                    Messages.Report(frame, Of("entity"), Of("token"), Of("field"), Of("age"), Of("jump"), Vectors.Bytes(report["value"]));
                }
                frame.Unsigned(vector["requests"].Items.Count);
                foreach (var request in vector["requests"].Items)
                {
                    long Of(string key) => Number(request, key);
                    Messages.Request(frame, Of("number"), Of("kind"), Of("seen"), Of("input"), Of("frame"), Of("to"), Vectors.Bytes(request["value"]));
                }
                Check.Equal(Rig.ToHex(frame.Written), vector["hex"].Text);
            }
        }

        [Test]
        private static void SessionsGiveTheirCallsAndEntities()
        {
            foreach (var vector in Vectors.Of("sessions"))
            {
                var stage = new Stage(Vectors.Print(vector["welcome"]));
                var recorder = new Recorder(stage.Room);
                int index = 0;
                foreach (var snapshot in vector["snapshots"].Items)
                {
                    string what = $"{vector["name"].Text}, snapshot {index++}";
                    stage.Receive(Vectors.Bytes(snapshot["hex"]));
                    stage.Room.Update(2 * index);
                    stage.Room.Update(2 * index + 1);
                    Check.Equal(stage.Room.CloseReason, null, what);
                    Check.Sequence(recorder.Take(), snapshot["calls"].Items.Select(call => call.Text), what);
                    CompareEntities(stage.Room, snapshot["entities"].Items, what);
                }
            }
        }

        [Test]
        private static void TimelinesDrawTheSameMoments()
        {
            foreach (var vector in Vectors.Of("timelines"))
            {
                var stage = new Stage(Vectors.Print(vector["welcome"]));
                var room = stage.Room;
                var recorder = new Recorder(room);
                room.FixedDelay = TimeSpan.FromSeconds(vector["fixed_delay"].Number);
                foreach (var update in vector["updates"].Items)
                {
                    string what = Play(stage, vector, update);
                    Check.Sequence(recorder.Take(), update["calls"].Items.Select(call => call.Text), what);
                    Check.Near(room.Session!.Timeline.Shown, update["step"].Number, 2e-6, what);
                    Check.Near(room.Delay.TotalSeconds, update["delay"].Number, 2e-6, what);
                    if (!update["shown"].Exists)
                    {
                        continue;
                    }
                    var rows = room.Session.World.Rows.Where(row => row.Appeared).ToList();
                    Check.Equal(rows.Count, update["shown"].Members.Count, what);
                    foreach (var row in rows)
                    {
                        Vectors.Compare(row.Layout.Table.Body, room.Session.Show(row), 0, update["shown"][$"{row.Id}"], 2e-6, $"{what}, {row.Id}");
                    }
                }
            }
        }

        [Test]
        private static void PredictionsShowEachShotOnce()
        {
            foreach (var vector in Vectors.Of("predictions"))
            {
                var stage = new Stage(Vectors.Print(vector["welcome"]));
                var calls = new List<string>();
                var bullets = Gunnery.Predict(stage.Room);
                bullets.Spawned += _ => calls.Add("spawn");
                bullets.Removed += _ => calls.Add("remove");
                stage.Room.On<Gunnery.Bang>(_ => calls.Add("event Bang"));
                stage.Room.On<Gunnery.Thud>(_ => calls.Add("event Thud"));
                foreach (var update in vector["updates"].Items)
                {
                    calls.Clear();
                    stage.Sent.Clear();
                    if (update["input"] is { Exists: true } input)
                    {
                        stage.Room.Input(new Gunnery.Trigger { Speed = input["speed"].Number, Fire = input["fire"].Bool });
                    }
                    string what = Play(stage, vector, update);
                    Check.Sequence(calls, update["calls"].Items.Select(call => call.Text), what);
                    Check.Equal(bullets.Count, update["bullets"].Items.Count, what);
                    foreach (var (bullet, want) in bullets.Zip(update["bullets"].Items, (bullet, want) => (bullet, want)))
                    {
                        Check.Near(bullet.Shown.X, want["x"].Number, 0.25, what);
                        Check.Equal(bullet.IsPredicted, want["predicted"].Bool, what);
                    }
                    if (update["frame"].Exists)
                    {
                        Check.Equal(Rig.ToHex(stage.Sent.Single()), update["frame"].Text, what);
                    }
                }
            }
        }

        private static Cell[] Decode(Field field, Json hex)
        {
            var cells = new Cell[field.Width];
            var from = new Reader(Vectors.Bytes(hex));
            Values.Read(ref from, field, cells, 0);
            from.End();
            return cells;
        }

        private static string Play(Stage stage, Json vector, Json update)
        {
            foreach (var hex in update["receive"].Items)
            {
                stage.Receive(Vectors.Bytes(hex));
            }
            stage.Room.Update(update["time"].Number);
            string what = $"{vector["name"].Text} at {update["time"].Raw}";
            Check.Equal(stage.Room.CloseReason, null, what);
            return what;
        }

        private static void CompareEntities(Room room, IReadOnlyList<Json> entities, string what)
        {
            Check.Equal(room.Session!.World.Rows.Count, entities.Count, what);
            foreach (var want in entities)
            {
                var entity = room.Find(new EntityRef((long)want["id"].Number));
                Check.True(entity is { Exists: true }, what);
                Check.Equal(entity.Row.Layout.Table.Name, want["table"].Text, what);
                Check.Sequence(
                    new double[] { entity.Owner.Number, entity.Holder.Number, entity.Token, entity.Parent.Number },
                    new[] { want["owner"].Number, want["holder"].Number, want["token"].Number, want["parent"].Number },
                    what);
                Vectors.Compare(entity.Row.Layout.Table.Body, entity.Row.State, 0, want["state"], 0, $"{what}, {entity}");
            }
        }
    }
}
