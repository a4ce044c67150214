/** @import { Room } from "./game.js" */
import { CloseCode, connect, guestKey, showStatus } from "deemster";
import { direction, listen } from "./controls.js";
import { addHole, draw, ISLAND, pointed, say } from "./draw.js";

const SPEED = 6;
/** @type {Record<string, string>} */
const REFUSALS = { range: "The server says: too far away", cooldown: "The server says: not so fast" };

// Each profile is a guest with a save of its own, so one browser can hold several players.
const profile = Number(new URLSearchParams(location.search).get("player")) || 1;
const credential = guestKey(`mygame-${profile}`);

// "deemster gen" writes Room, in game.d.ts, from the Go types.
export const room = /** @type {Room} */ (connect(null, { game: "mygame", credential, keepTrying: true }));
showStatus(room);

room.on("status", () => {
  if (room.closeCode === CloseCode.REPLACED) location.replace(`?player=${profile + 1}`); // a new window has this guest
});

// The same as walk in game.go. If the two differ, the server wins.
room.predict("Move", (me, { dir }, dt) => {
  const scale = (SPEED * dt) / Math.max(1, Math.hypot(dir.x, dir.y));
  me.pos.x = Math.min(Math.max(me.pos.x + dir.x * scale, 0), ISLAND.x);
  me.pos.y = Math.min(Math.max(me.pos.y + dir.y * scale, 0), ISLAND.y);
});

room.on("event", (name, dug) => {
  if (name !== "Dug") return;
  addHole(dug);
  if (dug.found) say(dug.by === room.peer ? "You found it! Another is buried…" : `Player ${dug.by} found it!`);
});

listen(async (click) => {
  const me = room.mine("Hunter");
  if (!me || room.status !== "connected") return;
  const answer = await room.ask("Dig", { at: click ? pointed(click) : me.shown.pos });
  if (!answer.ok) say(REFUSALS[answer.code] ?? answer.code);
});

requestAnimationFrame(function frame() {
  room.input("Move", { dir: direction() });
  room.update();
  draw(room);
  requestAnimationFrame(frame);
});
