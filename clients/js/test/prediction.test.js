import assert from "node:assert/strict";
import { test } from "node:test";
import { RATE, Rig, STEP, snapshot } from "./rig.js";

/** Returns a rig whose player is at 0, and holds an input that moves it by 1 in each step. */
function moving() {
  const rig = new Rig();
  rig.corrections = [];
  rig.room.on("correction", (_, distance) => rig.corrections.push(distance));
  rig.room.predict("Move", (state, input, dt) => {
    state.x += input.speed * dt;
  });
  rig.tick({ step: 10, x: 0, owner: 2 });
  rig.room.input("Move", { speed: RATE + 0.4 }); // the field's step rounds it
  return [rig, rig.room.mine("Pawn")];
}

test("a key moves the player before a step has passed", () => {
  const [rig, me] = moving();
  rig.run(0.25);
  assert.deepEqual([me.shown.x, me.state.x], [0.25, 0]);
});

test("letting go in the middle of a step does not snap back", () => {
  const [rig, me] = moving();
  rig.run(0.75);
  rig.room.input("Move", { speed: 0 });
  rig.run(0.01);
  assert.ok(me.shown.x > 0.7, me.shown.x);
  rig.run(0.3 / STEP);
  assert.ok(me.shown.x < 0.01, me.shown.x);
});

test("a right prediction is never corrected", () => {
  const [rig, me] = moving();
  rig.run(5);
  for (let input = 1; input < 20; input++) {
    rig.tick({ step: 15 + input, input, x: input, owner: 2 });
    assert.equal(me.shown.x, input + 5);
  }
  assert.deepEqual(rig.corrections, []);
});

test("a wrong one is replayed from the server's value, and the difference fades", () => {
  const [rig, me] = moving();
  rig.run(5);
  rig.room.input("Move", null);
  rig.receive(snapshot({ step: 15, input: 2, x: 0, owner: 2 }));
  assert.deepEqual([rig.corrections, me.shown.x], [[2], 5]);
  rig.run(0.1 / STEP);
  assert.ok(me.shown.x > 3 && me.shown.x < 3.1, me.shown.x);
});

test("a frame carries the newest twelve unanswered inputs", () => {
  const [rig] = moving();
  const carried = () => rig.frames.at(-1).inputs.map((input) => input.number);
  rig.run(14);
  assert.deepEqual(carried(), [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]);
  rig.tick({ step: 25, input: 13 });
  assert.deepEqual(carried(), [14, 15]);
});

test("no input is numbered during a pause", () => {
  const [rig, me] = moving();
  rig.tick({ step: 11, flags: 1, paused: 1 });
  rig.run(3.5);
  assert.deepEqual([rig.frames.at(-1).inputs, me.shown.x], [[], 0]);
});

test("an entity that is given away is no longer predicted", () => {
  const [rig, me] = moving();
  rig.run(3);
  rig.tick({ step: 14, x: 0, owner: 3 });
  assert.deepEqual([me.hasInputAuthority, me.shown.x], [false, 0]);
});

test("a broken step is reported, and leaves the server's values", () => {
  const [rig, me] = moving();
  rig.room.predict("Move", (state, input) => {
    state.x += input.sped;
  });
  rig.run(1.5);
  assert.equal(me.shown.x, 0);
  assert.match(rig.errors[0].message, /left x with something that is no number/);
});
