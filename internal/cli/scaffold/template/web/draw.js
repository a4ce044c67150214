// The picture, in metres from the island's corner.

/** @import { Entity, Events, Room } from "./game.js" */

export const ISLAND = { x: 22, y: 11 };
const VIEW = { x: -2, y: -1.8, width: 26, height: 15 };
const COLOURS = ["#f2a007", "#18a57a", "#7b5ce6", "#e8467c", "#2b8ae6"];
const HINTS = ["Freezing", "Cold", "Warm", "Hot", "Dig here!"];
const HINT_COLOURS = ["#4a78c2", "#2aa5c4", "#e6a012", "#f0671c", "#e0203a"];
const HINT_FROM = [0, 25, 55, 78, 93];
const HELP = matchMedia("(pointer: coarse)").matches
  ? "Drag anywhere to walk. Tap to dig."
  : "Walk with WASD or the arrows, or drag. Dig with Space, or click nearby.";
const HOLE_SECONDS = 20;
const PALMS = [
  { x: 0.3, y: 0.4 },
  { x: 2.4, y: -0.1 },
  { x: 21.6, y: 0.3 },
  { x: 21.8, y: 8.6 },
  { x: 20.2, y: 10.7 },
  { x: 0.4, y: 10.4 },
];

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const scores = /** @type {HTMLElement} */ (document.getElementById("scores"));
const message = /** @type {HTMLElement} */ (document.getElementById("message"));
const seconds = () => performance.now() / 1000;

/** @type {(Events["Dug"] & {since: number})[]} */
let holes = [];
let pixels = 1; // in a metre
let zoom = 1; // of labels, which stay legible on a phone
let news = { text: "", until: 0 };

/** @param {Events["Dug"]} dug */
export function addHole(dug) {
  holes = [...holes.filter(({ since }) => seconds() - since < HOLE_SECONDS), { ...dug, since: seconds() }];
}

/** @param {string} text */
export function say(text) {
  news = { text, until: seconds() + 2.5 };
}

/** @param {MouseEvent} click */
export function pointed({ clientX, clientY }) {
  const { left, top, width } = canvas.getBoundingClientRect();
  const metres = VIEW.width / width;
  return { x: VIEW.x + (clientX - left) * metres, y: VIEW.y + (clientY - top) * metres };
}

/** @param {Room} room */
export function draw(room) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  pixels = width / VIEW.width;
  zoom = Math.max(1, 750 / canvas.clientWidth);
  if (canvas.width !== width) Object.assign(canvas, { width, height: VIEW.height * pixels });
  pen.reset();
  pen.scale(pixels, pixels);
  pen.translate(-VIEW.x, -VIEW.y);
  const shore = (/** @type {number} */ by, /** @type {string} */ colour) =>
    box(-by, -by, ISLAND.x + 2 * by, ISLAND.y + 2 * by, by + 0.4, colour);
  shore(1.35 + 0.08 * Math.sin(seconds() * 1.5), "#2a8fa3");
  shore(0.95 + 0.05 * Math.sin(seconds() * 1.5 + 1), "#a8e0dc");
  shore(0.75, "#f3dfa8");
  for (let i = 1; i < 90; i++)
    disc((i * 7.548) % ISLAND.x, (i * i * 2.618) % ISLAND.y, 0.04 + (i % 3) * 0.025, "#e2c98a");
  PALMS.forEach(drawPalm);
  holes.forEach(drawHole);

  const me = room.mine("Hunter");
  if (me) drawDetector(me, room.now);
  for (const hunter of room.all("Hunter").sort((a, b) => a.shown.pos.y - b.shown.pos.y)) drawHunter(hunter);
  showScores(room);
  const line = seconds() < news.until ? news.text : HELP;
  if (message.textContent !== line) message.textContent = line;
}

/** @param {Room} room */
function showScores(room) {
  const best = room.all("Hunter").sort((a, b) => b.state.score - a.state.score);
  const items = best.slice(0, 5).map((hunter) => {
    const item = document.createElement("li");
    item.textContent = `${nameOf(hunter)}: ${hunter.state.score}`;
    item.style.background = colourOf(hunter);
    return item;
  });
  if (scores.textContent !== items.map((item) => item.textContent).join("")) scores.replaceChildren(...items);
}

/** @param {{x: number, y: number}} palm */
function drawPalm({ x, y }) {
  disc(x + 0.2, y + 0.3, 1.05, "#00000014");
  for (let leaf = 0; leaf < 8; leaf++) {
    const angle = x + (leaf * Math.PI) / 4 + 0.05 * Math.sin(seconds() + y);
    pen.beginPath();
    pen.ellipse(x + 0.62 * Math.cos(angle), y + 0.62 * Math.sin(angle), 0.65, 0.22, angle, 0, 2 * Math.PI);
    pen.fillStyle = leaf % 2 ? "#4cae5c" : "#2f8f4e";
    pen.fill();
  }
  disc(x, y, 0.2, "#8a5a2b");
}

/** @param {typeof holes[number]} hole */
function drawHole({ at: { x, y }, found, since }) {
  const age = seconds() - since;
  pen.globalAlpha = Math.max(0, Math.min(1, (HOLE_SECONDS - age) / 5));
  disc(x, y, 0.55, "#d9b877");
  disc(x, y, 0.38, "#9a7444");
  if (found) {
    box(x - 0.5, y - 0.5, 1, 0.75, 0.15, "#6b3d1c");
    box(x - 0.5, y - 0.24, 1, 0.12, 0, "#ffcb2e");
    disc(x, y - 0.16, 0.14, "#ffcb2e");
  }
  for (let i = 0; i < 12 && age < 0.8; i++) {
    const far = (found ? 3 : 1.2) * Math.sqrt(age);
    disc(x + far * Math.cos(i * 0.52), y + far * Math.sin(i * 0.52), 0.25 * (0.8 - age), found ? "#ffb400" : "#b8935a");
  }
  pen.globalAlpha = 1;
}

/**
 * Only this player's own hunter has a warmth. Everyone else's reads as zero.
 * @param {Entity<"Hunter">} me
 * @param {number} now
 */
function drawDetector(me, now) {
  const { pos, warmth, shovel } = me.shown;
  const level = HINT_FROM.findLastIndex((least) => warmth >= least);
  disc(pos.x, pos.y, 1.15, `${HINT_COLOURS[level]}30`);
  pen.beginPath();
  pen.arc(pos.x, pos.y, 1.15, -Math.PI / 2, (warmth / 50 - 0.5) * Math.PI);
  Object.assign(pen, { strokeStyle: HINT_COLOURS[level], lineWidth: 0.16, lineCap: "round" }).stroke();
  const y = Math.min(pos.y + 1.35, VIEW.y + VIEW.height - 0.66 * zoom);
  box(pos.x - 1.4 * zoom, y, 2.8 * zoom, 0.66 * zoom, 0.33 * zoom, HINT_COLOURS[level]);
  text(now < shovel ? "Digging…" : HINTS[level], pos.x, y + 0.35 * zoom, 0.42 * zoom, "white");
}

/** @param {Entity<"Hunter">} hunter */
function drawHunter(hunter) {
  const { x, y } = hunter.shown.pos;
  disc(x + 0.06, y + 0.14, 0.52, "#00000026");
  disc(x, y, 0.5, colourOf(hunter));
  for (const side of [-0.17, 0.17]) {
    disc(x + side, y, 0.13, "white");
    disc(x + side, y + 0.03, 0.065, "#2a2230");
  }
  box(x - 0.36, y - 0.7, 0.72, 0.45, 0.18, "#8a5a2b");
  box(x - 0.62, y - 0.36, 1.24, 0.15, 0.07, "#6b3d1c");
  if (!hunter.hasInputAuthority) text(nameOf(hunter), x, y + 0.7 + 0.25 * zoom, 0.4 * zoom, "#6b3d1c");
}

/** @param {Entity<"Hunter">} hunter */
const nameOf = (hunter) => (hunter.hasInputAuthority ? "You" : `Player ${hunter.owner}`);

/** @param {Entity<"Hunter">} hunter */
const colourOf = (hunter) => COLOURS[hunter.owner % COLOURS.length];

/** @type {(x: number, y: number, width: number, height: number, corner: number, colour: string) => void} */
function box(x, y, width, height, corner, colour) {
  pen.beginPath();
  pen.roundRect(x, y, width, height, corner);
  pen.fillStyle = colour;
  pen.fill();
}

/** @type {(x: number, y: number, radius: number, colour: string) => void} */
function disc(x, y, radius, colour) {
  box(x - radius, y - radius, 2 * radius, 2 * radius, radius, colour);
}

/** @type {(words: string, x: number, y: number, size: number, colour: string) => void} */
function text(words, x, y, size, colour) {
  pen.save();
  pen.scale(1 / pixels, 1 / pixels); // browsers do not set type that is under a pixel high
  pen.font = `600 ${size * pixels}px system-ui, sans-serif`;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: colour });
  pen.fillText(words, x * pixels, y * pixels);
  pen.restore();
}
