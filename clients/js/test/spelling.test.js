import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Rig, welcome } from "./rig.js";

function playing(greeting = welcome) {
  const rig = new Rig(greeting);
  rig.tick({ step: 1, x: 1, owner: welcome.peer });
  return rig;
}

const complaints = (rig) => rig.errors.map((error) => error.message.split(". ")[0]);

test("a row names its fields once for each name that is mistyped, and the page plays on", () => {
  const rig = playing();
  const pawn = rig.room.entity(1);
  const read = [pawn.state.Aim, pawn.shown.Aim, pawn.shown.Score, pawn.state.highScore];
  assert.deepEqual(read, Array(4).fill(undefined));
  const wanted = ["Aim", "Score", "highScore"].map((name) => `the table Pawn has no field "${name}"; it has x, aim`);
  assert.deepEqual([complaints(rig), rig.room.status], [wanted, "connected"]);
});

test("a field in camelCase is a mistake even if it looks like a library's probe", () => {
  const rig = playing({
    ...welcome,
    events: [{ name: "Seen", fields: [{ name: "is_alive", type: { kind: "bool" } }] }],
  });
  rig.room.on("event", (_, value) => value.isAlive);
  rig.tick({ step: 2, deferrals: [[0, true]] });
  for (let step = 3; step < 12; step++) rig.tick({ step });
  assert.deepEqual(complaints(rig), ['the event Seen has no field "isAlive"; it has is_alive']);
});

test("a page that is stopped for a name is told the names that there are", () => {
  const rig = playing();
  assert.equal(rig.room.entity(1).state.score, undefined);
  assert.match(rig.room.reason, /"score".* it has x, aim$/);
  assert.deepEqual(complaints(rig), ['the table Pawn has no field "score"; it has x, aim']);
});

test("a step is told of a name that it has mistyped, and may keep names of its own", () => {
  const rig = playing();
  rig.room.predict("Move", (state, input) => {
    state.X = input.Speed;
    state.wasMoving = !state.wasMoving && !state.timer;
  });
  rig.tick({ step: 2, x: 1, owner: welcome.peer });
  rig.room.input("Move", { speed: 1 });
  rig.run(4);
  const wanted = [
    'the input Move has no field "Speed"; it has speed',
    'the table Pawn has no field "X"; it has x, aim',
  ];
  assert.deepEqual([complaints(rig), rig.room.status], [wanted, "connected"]);
});

test("an event and an answer name their fields for Go's spelling, and stay plain objects", async () => {
  const rig = playing({
    ...welcome,
    requests: [{ name: "Look", answer: "Seen", fields: [] }],
    events: [{ name: "Seen", fields: [{ name: "by_id", type: { kind: "bool" } }] }],
  });
  let event;
  rig.room.on("event", (_, value) => {
    event = value;
  });
  const outcome = rig.room.ask("Look");
  // The rig writes each of these as the first event, with its one bool.
  const deferrals = [0, 1].map((reply) => [reply, true]);
  rig.tick({ step: 2, request: 1, deferrals });
  for (let step = 3; step < 12; step++) rig.tick({ step, request: 1 });
  const { value } = await outcome;
  assert.deepEqual([event, value], [{ by_id: true }, { by_id: true }]);
  assert.deepEqual([event.text, event.ByID, value.byId], Array(3).fill(undefined));
  const wanted = ["ByID", "byId"].map((name) => `the event Seen has no field "${name}"; it has by_id`);
  assert.deepEqual(complaints(rig), wanted);
});

test("what the language and libraries look for on a row is no mistake", async () => {
  const rig = playing();
  const { state } = rig.room.entity(1);
  assert.equal(await state, state);
  assert.equal(JSON.stringify(state), '{"x":1,"aim":0}');
  assert.match(inspect(state), /\{ x: 1, aim: 0 \}$/);
  assert.deepEqual(
    [structuredClone(state), String(state), "Aim" in state],
    [{ x: 1, aim: 0 }, "[object Object]", false],
  );
  const probes = "$$typeof __v_isRef _isVue nodeType tagName asymmetricMatch isMobXAtom toJS length @@iterator";
  for (const probe of probes.split(" ")) assert.equal(state[probe], undefined);
  assert.deepEqual([rig.errors, rig.room.status], [[], "connected"]);
});
