import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Room } from "../src/room.js";
import { cutMark, EXPOSED, isExposed } from "../src/trust.js";
import { json } from "./rig.js";

const hosts = JSON.parse(readFileSync(new URL("../../addresses.json", import.meta.url), "utf8"));

/** A room whose sockets are only noted. */
function join(address, credential) {
  const [sockets, reported] = [[], []];
  const dial = (to, events) => {
    const socket = { to, ...events, sent: [], closed: false };
    sockets.push(socket);
    return {
      send: (message) => socket.closed || socket.sent.push(Buffer.from(message).toString()),
      close: () => Object.assign(socket, { closed: true }),
    };
  };
  const platform = { dial, now: () => 0, after() {}, random: () => 0, report: (error) => reported.push(error.message) };
  return { room: new Room(platform, address, { credential }), sockets, reported };
}

test("which hosts are public", () => {
  for (const [kind, list] of Object.entries(hosts)) {
    for (const host of list) {
      const place = host.includes(":") ? `[${host}]:7500` : host;
      assert.equal(isExposed(`ws://${place}/a`), kind.startsWith("public"), host);
      assert.equal(isExposed(`wss://${place}/a`), false, host);
    }
  }
  assert.equal(isExposed("ws://localhost@example.com"), true);
  assert.equal(isExposed("ws://3221225985"), true);
});

test("no plain connection goes to a public address, even without a credential", () => {
  const { room, sockets, reported } = join("ws://example.com");
  const statuses = [];
  room.on("status", (status) => statuses.push(status));
  room.update();
  assert.deepEqual([sockets, statuses, reported], [[], ["closed"], [EXPOSED]]);
  assert.deepEqual([room.closeCode, room.reason], ["unreachable", EXPOSED]);
});

test("nor does one after a server has sent the client on", () => {
  const moved = join("ws://localhost");
  moved.sockets[0].received(json(5, { address: "ws://example.com#insecure", room: "main" }));
  moved.room.update();
  assert.deepEqual([moved.sockets.length, moved.room.reason], [1, EXPOSED]);
});

test("it does go if it is encrypted, or if the address says so", () => {
  for (const address of ["wss://example.com", "ws://example.com#insecure"]) {
    const { room, sockets } = join(address, "key");
    const scheme = address.split(":")[0];
    sockets[0].received(json(5, { address: `${scheme}://b.example.com`, room: "main" }));
    room.update();
    sockets[1].opened();
    assert.deepEqual([sockets[0].to, sockets[1].to], [`${scheme}://example.com`, `${scheme}://b.example.com`]);
    assert.match(sockets[1].sent[0], /"credential":"key"/);
  }
});

test("a fingerprint is an error that says what to do", () => {
  assert.throws(() => cutMark(`wss://example.com#${"ab".repeat(32)}`), /cannot pin a certificate.*--domain/);
  assert.deepEqual(cutMark("#insecure"), ["", "#insecure"]);
});
