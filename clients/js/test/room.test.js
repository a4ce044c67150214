import assert from "node:assert/strict";
import { test } from "node:test";
import { listURL, socketURL } from "../src/browser.js";
import { Lag } from "../src/lag.js";
import { generator, json, RATE, Rig, STEP, snapshot, unhex, welcome } from "./rig.js";

test("mistakes are named at once", () => {
  const rig = new Rig();
  rig.tick({ step: 1, x: 0, owner: 2 });
  const { room } = rig;
  const me = room.mine("Pawn");
  for (const [mistake, message] of [
    [() => room.ask("Sey"), 'the game has no request "Sey"; it has Move, Say'],
    [() => room.ask("Say", { txet: "" }), 'Say has no field "txet"; it has text'],
    [() => room.ask("Say", { text: 1 }), "Say.text must be a string, not 1"],
    [() => room.ask("Say", {}, { to: 3 }), 'Say is not relayed, so it takes no "to"'],
    [() => room.ask("Move"), "Move is an input: use room.input"],
    [() => room.input("Say", {}), 'the game has no input "Say"; it has Move'],
    [() => room.input("Move", { speed: Number.NaN }), "Move.speed must be a finite number, not NaN"],
    [() => room.all("Pwan"), 'the game has no table "Pwan"; it has Pawn'],
    [() => me.set("x", 1), "Pawn.x is driven by inputs: use room.input"],
    [() => me.set("aim", "1"), 'Pawn.aim must be a finite number, not "1"'],
    [() => room.on("spawned", () => {}), /no callback "spawned"/],
    [() => room.simulate({ delay: 150 }), /seconds from 0 to 2, not 150/],
    [() => room.simulate({ loss: 5 }), /from 0 to 1, not 5/],
    [() => new Rig(null).room.ask("Say"), /before the room's status is "connected"/],
  ]) {
    assert.throws(mistake, { message });
  }
});

test("a request may fill half of the largest message, and no more", () => {
  const rig = new Rig();
  const before = rig.socket.sent.length;
  assert.throws(() => rig.room.ask("Say", { text: "x".repeat(999) }), {
    message: "Say is 1001 bytes, and the server takes at most 1000",
  });
  rig.room.ask("Say", { text: "x".repeat(998) });
  const numbers = rig.socket.sent.slice(before).map((message) => message[1]);
  assert.deepEqual(numbers, [1]);
});

test("a request beyond those that are pending fails at once", async () => {
  const rig = new Rig();
  const [first] = Array.from({ length: 4096 }, () => rig.room.ask("Say"));
  const sent = rig.socket.sent.length;
  const beyond = rig.room.ask("Say");
  assert.equal(rig.socket.sent.length, sent);
  assert.equal((await beyond).code, "rate");

  rig.show(snapshot({ step: 1, request: 1 }));
  assert.equal((await first).ok, true);
  const next = rig.room.ask("Say");
  rig.room.close();
  assert.equal((await next).code, "closed");
});

test("an input that was named before WELCOME is checked then", () => {
  const rig = new Rig(null);
  rig.room.input("Mvoe", {});
  assert.equal(rig.room.peer, null);
  rig.greet(welcome);
  assert.deepEqual([rig.room.status, rig.room.closeCode], ["closed", "outdated"]);
  assert.match(rig.errors[0].message, /no input "Mvoe"/);
});

test("a callback that throws or updates breaks nothing, and the same state calls nothing twice", () => {
  const [rig, calls] = [new Rig(), []];
  rig.room.on("change", () => {
    rig.room.update();
    throw new Error("oops");
  });
  const off = rig.room.on("change", (_, ...args) => calls.push(args));
  for (const [step, x] of [0, 1, 1].entries()) rig.tick({ step: step + 1, x });
  off();
  rig.tick({ step: 4, x: 2 });
  rig.run(1);
  assert.deepEqual([calls, rig.errors.length], [[["x", 1, 0]], 2]);
});

test("five silent seconds replace the connection, and pending requests go again", async () => {
  const rig = new Rig();
  const asked = rig.room.ask("Say", { text: "hi" });
  const request = rig.socket.sent.at(-1);
  rig.run(5 * RATE + 1);
  assert.deepEqual([rig.room.status, rig.sockets.map((socket) => socket.closed)], ["reconnecting", [true, false]]);
  rig.greet({ ...welcome, resumed: true });
  assert.deepEqual(rig.socket.sent, [json(1, { version: 2, resume: "first" }), request]);
  rig.tick({ step: 200, request: 1 });
  assert.deepEqual(await asked, { ok: true, value: null, code: null });
});

test("the room closes when the grace period has passed with no server", async () => {
  const rig = new Rig();
  const [asked, start] = [rig.room.ask("Say"), rig.time];
  while (rig.room.status !== "closed" && rig.time < start + 10) {
    rig.socket.ended();
    rig.run(1);
  }
  assert.equal(rig.room.reason, "lost the connection to ws://test");
  assert.ok(rig.time - start >= welcome.grace && rig.sockets.length <= 2 * welcome.grace + 2);
  assert.equal((await asked).code, "closed");
});

test("each HELLO has the credential, and a WAIT outlasts silence and grace", () => {
  const rig = new Rig(null);
  rig.room.credential = "old";
  const wait = () => {
    rig.socket.opened();
    for (let second = 0; second < 25; second++) {
      rig.sleep(1);
      rig.receive(Uint8Array.of(3));
    }
  };
  wait();
  rig.receive(json(1, welcome));
  rig.room.credential = "new";
  rig.socket.ended();
  rig.room.update();
  wait();
  rig.receive(json(1, { ...welcome, resumed: true }));
  assert.equal(rig.room.status, "connected");
  assert.deepEqual(
    rig.sockets.map((socket) => socket.sent[0]),
    [json(1, { version: 2, credential: "old" }), json(1, { version: 2, resume: "first", credential: "new" })],
  );
  assert.throws(() => Object.assign(rig.room, { credential: Promise.resolve("token") }), /must be a string/);
});

test("a deferred request is judged, and settled only when that is over", async () => {
  const [rig, settled] = [new Rig(), []];
  rig.room.on("event", (name) => settled.push(name));
  for (const number of [1, 2, 3, 4]) rig.room.ask("Say").then(({ code }) => settled.push(`${number} ${code}`));
  const begun = [1, 2, 4].map((number) => [number, false]);
  rig.tick({ step: 1, request: 4, deferrals: [...begun, [2, true]] });
  await null;
  assert.deepEqual([settled.splice(0), rig.frames.at(-1).requests], [["2 null", "3 null"], []]);
  rig.run(5 * RATE + 1);
  rig.greet({ ...welcome, resumed: true });
  assert.equal(rig.socket.sent.filter((message) => message[0] === 3).length, 0);
  rig.tick({ step: 200, request: 4, deferrals: [[4, true]] });
  rig.room.close();
  await null;
  assert.deepEqual(settled, ["4 null", "1 closed"]);
});

test("a hidden tab runs on messages alone, and holds no input", () => {
  const rig = new Rig();
  rig.room.input("Move", { speed: 1 });
  for (let step = 1; step <= 20 * RATE; step++) {
    rig.time += STEP;
    rig.socket.received(snapshot({ step }));
  }
  assert.deepEqual([rig.room.status, rig.sockets.length], ["connected", 1]);
  assert.deepEqual([rig.frames.at(-1).step, rig.frames.at(-1).inputs], [20 * RATE, []]);
});

test("leaving says BYE, even through a simulated delay", () => {
  const rig = new Rig();
  rig.room.simulate({ delay: 1, loss: 0.5 });
  rig.room.close();
  assert.deepEqual([rig.socket.sent.at(-1), rig.socket.closed], [Uint8Array.of(4), true]);
});

test("what was written goes out before BYE", () => {
  const rig = new Rig();
  rig.tick({ step: 1, x: 0, owner: 2 });
  rig.room.mine("Pawn").set("aim", 1);
  rig.room.close();
  assert.deepEqual([rig.frames.at(-1).reports.length, rig.socket.sent.at(-1)], [1, Uint8Array.of(4)]);
});

test("a snapshot may come in parts, which have to add up", () => {
  const whole = snapshot({ step: 1, x: 5 });
  const rig = new Rig();
  rig.receive(Uint8Array.of(7, whole.length - 3, ...whole.subarray(0, 3)));
  rig.socket.ended(); // the next connection starts afresh
  rig.run(RATE);
  rig.greet({ ...welcome, resumed: true });
  for (const [at, byte] of whole.entries()) rig.receive(Uint8Array.of(7, whole.length - 1 - at, byte));
  assert.equal(rig.room.all("Pawn")[0].state.x, 5);

  for (const parts of [["0700"], ["07ffffffff7f02"], ["070202", "070001"]]) {
    const other = new Rig();
    for (const part of parts) other.receive(unhex(part));
    assert.match(other.room.reason, /PART/);
  }
});

test("simulated loss drops unreliable messages, and holds reliable ones back in order", () => {
  const arrivals = (sort) => {
    const [lag, out] = [new Lag(generator(3)), []];
    for (let i = 0; i < 2000; i++) lag.put(i, sort, i / 8, { delay: 0.25, loss: 0.1 });
    for (let next = lag.take(Infinity); next; next = lag.take(Infinity)) out.push(next);
    assert.ok(out.every(({ item }, i) => i === 0 || item > out[i - 1].item));
    return out.map(({ item, due }) => due - item / 8);
  };
  const [unreliable, reliable] = [arrivals("unreliable"), arrivals("reliable")];
  assert.ok(Math.abs(unreliable.length - 1800) < 50 && unreliable.every((delay) => delay === 0.125));
  assert.equal(reliable.length, 2000);
  assert.ok(reliable.filter((delay) => delay > 0.375).length > 150);
});

test("an address defaults to the page's host, and follows its security", () => {
  const page = { protocol: "https:", host: "game.example:8443" };
  assert.equal(socketURL(undefined, page), "wss://game.example:8443");
  assert.equal(socketURL("localhost:7000", undefined), "ws://localhost:7000");
  assert.equal(socketURL("http://localhost/play", page), "ws://localhost/play");
  assert.throws(() => socketURL(undefined, { protocol: "file:", host: "" }), /needs an address/);
  assert.throws(() => socketURL("udp://localhost", page), /is not host:port/);
});

test("the default address has the prefix under which the page's host served the client", () => {
  const page = { protocol: "https:", host: "game.example" };
  for (const [script, want] of [
    ["https://game.example/a/b/deemster/browser.js", "wss://game.example/a/b/"],
    ["https://game.example/deemster/browser.js", "wss://game.example"],
    ["https://game.example/assets/bundle.js", "wss://game.example"],
    ["https://cdn.example/a/deemster/browser.js", "wss://game.example"],
  ]) {
    assert.equal(socketURL(null, page, script), want);
    assert.equal(socketURL("other.example", page, script), "wss://other.example");
  }
});

test("rooms are listed below the address's path", () => {
  assert.equal(listURL("ws://host:7000", "").href, "http://host:7000/deemster/rooms");
  for (const path of ["/game", "/game/", "/game/?a=/b#c", "/game/rooms/match/friday"]) {
    assert.equal(listURL(`wss://host${path}`, "a&b").href, "https://host/game/deemster/rooms?kind=a%26b");
    assert.equal(listURL(`wss://host${path}`, "match", { kind: "duel" }).search, "?kind=match&kind=duel");
  }
});
