import assert from "node:assert/strict";
import { test } from "node:test";
import { Clock, Pacer } from "../src/clock.js";
import { generator, RATE, Rig, STEP, snapshot } from "./rig.js";

const at = (step) => ({ step, paused: false, pausedSteps: 0, frame: 0 });

test("jitter is smoothed, and what is shown never goes back", () => {
  const [clock, random] = [new Clock({ rate: 30, delay: 3 }), generator(7)];
  for (let step = 1, shown = 0; step < 1000; step++) {
    const time = 50 + (step + random()) / 30;
    clock.sample(at(step), time);
    clock.advance(time);
    assert.ok(clock.shown >= shown);
    shown = clock.shown;
    if (step > 50) assert.ok(Math.abs((time - 50) * 30 - 3.5 - shown) < 0.25, `step ${step} shows ${shown}`);
  }
});

test("the clock jumps to a sample that is half a second off", () => {
  const clock = new Clock({ rate: 30, delay: 3 });
  clock.sample(at(100), 0);
  clock.advance(0.9);
  clock.sample(at(101), 1);
  clock.advance(1);
  assert.equal(clock.shown, 98);
});

test("the room's clock stands during a pause, and leaves it out afterwards", () => {
  const rig = new Rig();
  rig.tick({ step: 64 });
  rig.tick({ step: 65, flags: 1, paused: 1 });
  rig.run(9);
  assert.deepEqual([rig.room.paused, rig.room.now], [true, 2]);
  rig.tick({ step: 75, paused: 10 });
  assert.deepEqual([rig.room.paused, rig.room.now], [false, 2 + STEP]);
});

test("the round trip ends at the first snapshot that names the frame", () => {
  const rig = new Rig();
  assert.equal(rig.room.roundTrip, null);
  rig.run(4);
  rig.tick({ step: 1, frame: 1 });
  rig.tick({ step: 2, frame: 1 });
  assert.equal(rig.room.roundTrip, 4 * STEP);
});

test("steps slow down on request, and a stall is made up by a quarter second", () => {
  const pacer = new Pacer(RATE);
  assert.equal(pacer.advance(10), RATE / 4);
  pacer.slow = true;
  assert.equal(
    Array.from({ length: 101 }, () => pacer.advance(STEP)).reduce((a, b) => a + b),
    90,
  );
});

test("frames acknowledge the snapshots that were applied", () => {
  const rig = new Rig();
  const acknowledged = (...steps) => {
    for (const step of steps) rig.receive(snapshot({ step }));
    rig.run(1);
    return [rig.frames.at(-1).step, rig.frames.at(-1).earlier];
  };
  assert.deepEqual(acknowledged(5, 6, 9, 8), [9, 0b1100]);
  assert.deepEqual(acknowledged(41), [41, 2 ** 31]);
  assert.deepEqual(acknowledged(74), [74, 0]);
});
