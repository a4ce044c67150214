import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "./rig.js";

function owning() {
  const rig = new Rig();
  rig.tick({ step: 1, x: 0, owner: 2 });
  return [rig, rig.room.mine("Pawn")];
}

test("a report is shown at once, and repeated until a frame with it is answered", () => {
  const [rig, me] = owning();
  me.set("aim", 1.1);
  assert.equal(me.shown.aim, 1.1);
  rig.tick({ step: 2, frame: 1 });
  rig.tick({ step: 3, frame: 1 });
  rig.tick({ step: 4, frame: 2, x: 0, aim: 1, owner: 2 });
  assert.deepEqual(
    rig.frames.map((frame) => frame.reports.length),
    [0, 1, 1, 0],
  );
  assert.deepEqual([me.shown.aim, me.state.aim], [1.1, 1]);
});

test("an echo of an older report does not pull the value back, but another value does", () => {
  const [rig, me] = owning();
  for (const aim of [1, 2, 3]) {
    me.set("aim", aim);
    rig.run(1);
  }
  rig.tick({ step: 5, frame: 2, x: 0, aim: 1, owner: 2 });
  assert.equal(me.shown.aim, 3);
  rig.tick({ step: 6, frame: 3, x: 0, aim: 1.5, owner: 2 });
  assert.deepEqual([me.shown.aim, rig.frames.at(-1).reports], [1.5, []]);
});

test("reports end with the authority", () => {
  const [rig, me] = owning();
  me.set("aim", 1);
  rig.tick({ step: 2, x: 0, owner: 3 });
  assert.deepEqual([me.shown.aim, rig.frames.at(-1).reports], [0, []]);
  assert.throws(() => me.set("aim", 1), /Pawn.aim is written by its owner, and this client does not own entity 1/);
});

test("a request names the input and the report before it, and its repeats keep them", () => {
  const [rig, me] = owning();
  rig.room.ask("Say");
  rig.room.input("Move", { speed: 1 });
  me.set("aim", 1);
  rig.room.ask("Say");
  rig.run(2);
  me.set("aim", 1);
  rig.room.ask("Say");
  rig.tick({ step: 4, frame: 2, x: 0, aim: 1, owner: 2 });
  rig.room.ask("Say");
  me.set("aim", 2);
  rig.room.ask("Say");
  rig.run(2);
  assert.deepEqual(
    rig.frames.at(-1).requests.map(({ input, frame }) => `${input} ${frame}`),
    ["0 0", "0 2", "2 2", "3 0", "3 5"],
  );
});
