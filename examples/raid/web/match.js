/** @import { Entity, Values } from "/deemster/deemster.js" */
/** @typedef {{x: number, y: number}} Point */
import { ask, byId, clock, room, write } from "./page.js";

// These are as in field.go.
const HALF_WIDTH = 12;
const HALF_HEIGHT = 8;
const SPEED = 5;
const ZAP_REACH = 3;
const PAD_RADIUS = 1.5;
const PADS = [
  { x: -10, y: 0 },
  { x: 10, y: 0 },
];

const COLOURS = ["#ff7373", "#63b0ff"];
const PIXELS_PER_METRE = 40;

const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("field"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const keys = new Set();
/** @type {Point | null} where a finger or the mouse holds the field */
let held = null;
/** @type {{from: Point, to: Point, until: number}[]} */
let bolts = [];
let cheating = false;

/**
 * @param {number} value
 * @param {number} most
 */
const clamp = (value, most) => Math.min(Math.max(value, -most), most);

room.predict("Move", ({ pos }, { dir }, dt) => {
  const scale = (SPEED * dt) / Math.max(1, Math.hypot(dir.x, dir.y));
  pos.x = clamp(pos.x + dir.x * scale, HALF_WIDTH);
  pos.y = clamp(pos.y + dir.y * scale, HALF_HEIGHT);
});
room.on("event", (name, { from, to }) => name === "Zapped" && bolts.push({ from, to, until: performance.now() + 200 }));
room.on("arrive", () => room.input("Move", null));

addEventListener("keydown", (event) => {
  keys.add(event.code);
  if (event.code !== "Space" || byId("match").hidden) return;
  event.preventDefault();
  if (!event.repeat) zap();
});
addEventListener("keyup", (event) => keys.delete(event.code));
addEventListener("blur", () => keys.clear());
canvas.onpointerdown = canvas.onpointermove = canvas.onpointerup = canvas.onpointerleave = hold;
byId("zap").onclick = zap;
byId("give-up").onclick = () => ask("GiveUp");
byId("cheat").onclick = () => {
  cheating = true;
};

/** @param {PointerEvent} event */
function hold({ type, buttons, offsetX, offsetY }) {
  const metres = canvas.width / canvas.clientWidth / PIXELS_PER_METRE;
  const at = { x: (offsetX - canvas.clientWidth / 2) * metres, y: (offsetY - canvas.clientHeight / 2) * metres };
  held = buttons && type !== "pointerleave" ? at : null;
}

/** @param {Point} from */
function direction(from) {
  if (cheating) return { x: 5, y: 0 };
  if (held) {
    const way = { x: held.x - from.x, y: held.y - from.y };
    const length = Math.max(1, Math.hypot(way.x, way.y));
    return { x: clamp(way.x / length, 1), y: clamp(way.y / length, 1) };
  }
  const down = (/** @type {string} */ key) => Number(keys.has(key));
  return { x: down("KeyD") - down("KeyA"), y: down("KeyS") - down("KeyW") };
}

function zap() {
  const me = room.mine("Raider")?.shown;
  if (!me) return;
  const distance = (/** @type {Entity} */ { shown }) => Math.hypot(shown.pos.x - me.pos.x, shown.pos.y - me.pos.y);
  const enemies = room.all("Raider").filter(({ shown }) => shown.team !== me.team);
  ask("Zap", { target: enemies.sort((a, b) => distance(a) - distance(b))[0]?.id ?? 0 });
}

/**
 * @param {Point} at
 * @param {number} radius
 * @param {string} colour
 */
function disc({ x, y }, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

/**
 * @param {string} text
 * @param {Point} at
 * @param {string} colour
 */
function label(text, { x, y }, colour) {
  pen.save();
  pen.translate(x, y);
  pen.scale(1 / PIXELS_PER_METRE, 1 / PIXELS_PER_METRE);
  Object.assign(pen, { fillStyle: colour, font: "bold 22px system-ui", textAlign: "center", textBaseline: "middle" });
  pen.fillText(text, 0, 0);
  pen.restore();
}

function drawField() {
  pen.reset();
  pen.setTransform(PIXELS_PER_METRE, 0, 0, PIXELS_PER_METRE, canvas.width / 2, canvas.height / 2);
  for (const [team, pad] of PADS.entries()) disc(pad, PAD_RADIUS, `${COLOURS[team]}40`);
  for (const { shown } of room.all("Crate")) {
    pen.fillStyle = "#ffcf5c";
    pen.fillRect(shown.pos.x - 0.4, shown.pos.y - 0.4, 0.8, 0.8);
    label(String(shown.scrap), shown.pos, "#11131a");
  }
  const names = new Map(room.all("Account").map(({ owner, state }) => [owner, state.name]));
  for (const { owner, shown } of room.all("Raider")) {
    if (owner === room.peer) disc(shown.pos, ZAP_REACH, "#ffffff0c");
    disc(shown.pos, 0.5, COLOURS[shown.team]);
    label(shown.bag ? String(shown.bag) : "", shown.pos, "#11131a");
    label(owner === room.peer ? "You" : (names.get(owner) ?? ""), { x: shown.pos.x, y: shown.pos.y - 0.9 }, "#e8ebf3");
  }
  bolts = bolts.filter(({ until }) => until > performance.now());
  for (const { from, to } of bolts) {
    Object.assign(pen, { strokeStyle: "#ffffff", lineWidth: 0.12 });
    pen.stroke(new Path2D(`M ${from.x} ${from.y} L ${to.x} ${to.y}`));
  }
}

/**
 * @param {Values} round
 * @param {number} team
 */
function situation({ phase, left, scores }, team) {
  if (phase === "gathering") return "Waiting for the others";
  if (phase === "playing") return clock(left - room.now);
  return ["You lose", "A draw", "You win"][1 + Math.sign(scores[team] - scores[1 - team])];
}

export function drawMatch() {
  const me = room.mine("Raider")?.shown;
  const round = room.all("Round")[0]?.state;
  if (!me || !round) return;
  room.input("Move", { dir: direction(me.pos) });
  drawField();
  write("score-0", String(round.scores[0]));
  write("score-1", String(round.scores[1]));
  write("phase", situation(round, me.team));
}
