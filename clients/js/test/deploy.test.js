import assert from "node:assert/strict";
import { test } from "node:test";
import { json, Rig, welcome } from "./rig.js";

const stopping = json(4, { code: "stopping", reason: "the server is stopping" });
const [pawn] = welcome.tables;
const [x, aim] = pawn.fields;

/** Returns a rig whose page has used the first schema, and has then come back to a changed one. */
function deployed(use, changes) {
  const rig = new Rig();
  rig.tick({ step: 1, x: 1 });
  use(rig.room);
  rig.receive(stopping);
  rig.sleep(2);
  rig.room.update();
  rig.greet({ ...welcome, ...changes });
  return rig;
}

test("a client that is put off tries at uneven intervals, and gives up after four graces", () => {
  const rig = new Rig();
  const [began, attempts] = [rig.time, []];
  rig.receive(stopping);
  while (rig.room.status === "reconnecting" && rig.time < began + 60) {
    const before = rig.socket;
    rig.run(1);
    if (rig.socket === before) continue;
    attempts.push(rig.time);
    rig.socket.ended();
  }
  const waits = attempts.map((at, i) => at - (attempts[i - 1] ?? began));
  assert.ok(new Set(waits).size > 3 && waits.every((wait) => wait >= 0.5 && wait < 2.1), String(waits));
  assert.ok(Math.abs(rig.time - began - 4 * welcome.grace - 1) <= 1.1, String(rig.time - began));
  assert.equal(rig.room.closeCode, "stopping");
});

test("a client that keeps trying outlasts any outage at a slow pace, also before its first welcome", () => {
  const busy = json(4, { code: "busy" });
  for (const greeting of [null, welcome]) {
    for (const fail of [(rig) => rig.socket.ended(), (rig) => rig.receive(stopping), (rig) => rig.receive(busy)]) {
      const rig = new Rig(greeting, { keepTrying: true });
      const attempts = [];
      while (attempts.length < 30 && rig.room.status !== "closed") {
        const before = rig.socket;
        fail(rig);
        while (rig.socket === before && rig.room.status !== "closed") rig.run(1);
        attempts.push(rig.time);
      }
      assert.equal(rig.room.status, greeting ? "reconnecting" : "connecting");
      const waits = attempts.slice(-10).map((at, i) => at - attempts.at(i - 11));
      assert.ok(Math.max(...waits) > 2.1 && waits.every((wait) => wait >= 0.5 && wait < 4.6), String(waits));
      rig.greet(welcome);
      assert.equal(rig.room.status, "connected");
      rig.receive(json(4, { code: "kicked" }));
      assert.equal(rig.room.closeCode, "kicked");
    }
  }
});

test("a first connection that is put off closes with that code", () => {
  const rig = new Rig(null);
  rig.receive(stopping);
  assert.deepEqual([rig.room.closeCode, rig.room.reason], ["stopping", "the server is stopping"]);
});

test("only the code decides whether a client tries again", () => {
  for (const [code, status] of Object.entries({ busy: "reconnecting", kicked: "closed", unheard_of: "closed" })) {
    const rig = new Rig();
    rig.receive(json(4, { code, reason: "the server is stopping" }));
    assert.deepEqual([rig.room.status, rig.room.closeCode], [status, status === "closed" ? code : null]);
  }
});

test("a page is held only to what it has used", () => {
  const retyped = { tables: [{ ...pawn, fields: [x, { name: "aim", type: { kind: "string" } }] }] };
  const say = (room) => room.ask("Say", { text: "hi" });
  const read = (room) => room.entity(1).state.x;
  const cases = [
    [say, retyped, null],
    [read, retyped, "outdated"],
    [say, { tables: [] }, null],
    [read, { tables: [] }, "outdated"],
    [read, { requests: [] }, null],
    [say, { requests: [] }, "outdated"],
    [say, { requests: [{ name: "Say", fields: [] }] }, "outdated"],
  ];
  for (const [use, changes, code] of cases) {
    assert.equal(deployed(use, changes).room.closeCode, code, `${use.name} with ${JSON.stringify(changes)}`);
  }
});

test("a field that has gone is missed once it is read or copied", () => {
  const renamed = { tables: [{ ...pawn, fields: [x, { ...aim, name: "turn" }] }] };
  for (const use of [(state) => state.aim, (state) => ({ ...state })]) {
    const rig = deployed((room) => room.entity(1).state.x, renamed);
    rig.tick({ step: 1, x: 2 });
    const { state } = rig.room.entity(1);
    assert.deepEqual([state.x, rig.room.status], [2, "connected"]);
    use(state);
    assert.match(`${rig.room.closeCode}: ${rig.room.reason}`, /^outdated: .*"aim"/);
  }
});
