// Draws the room as the Godot project's scenes do.

/** @import { Entity, Room } from "/deemster/deemster.js" */

export const [WIDTH, HEIGHT, RADIUS] = [1152, 648, 32];
const MAX_HP = 30;

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const ARROW = new Path2D("M0 -22L17 17L0 8L-17 17z");

/** @param {Room} room */
export function draw(room) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  if (canvas.width !== width) [canvas.width, canvas.height] = [width, (width * HEIGHT) / WIDTH];
  pen.resetTransform();
  pen.clearRect(0, 0, canvas.width, canvas.height);

  const players = room.all("Player").sort((a, b) => Number(a.hasInputAuthority) - Number(b.hasInputAuthority));
  drawEach(room.all("Enemy"), enemy);
  drawEach(room.all("Bullet"), () => disc("#ffd166", 8));
  drawEach(players, player);
}

/**
 * @param {Entity[]} entities
 * @param {(entity: Entity) => void} paint draws one around the origin
 */
function drawEach(entities, paint) {
  const scale = canvas.width / WIDTH;
  for (const entity of entities) {
    const { x, y } = entity.shown.position;
    pen.setTransform(scale, 0, 0, scale, x * scale, y * scale);
    paint(entity);
  }
}

/** @param {Entity} entity */
function player({ hasInputAuthority: own }) {
  const [bright, dark] = own ? ["#4fd6a8", "#184032"] : ["#5b7bb8", "#1b2537"];
  disc(bright, RADIUS);
  disc(dark, RADIUS - 2);
  pen.fillStyle = bright;
  pen.fill(ARROW);
  if (!own) return;
  pen.font = "14px system-ui, sans-serif";
  pen.textAlign = "center";
  pen.fillText("You", 0, 49);
}

/** @param {Entity} entity */
function enemy({ shown }) {
  box("#e5566b", -32, -32, 64, 64);
  box("#3a1220", -20, -14, 12, 12);
  box("#3a1220", 8, -14, 12, 12);
  box("#3a1220", -20, 12, 40, 6);
  box("#2c3550", -32, -46, 64, 6);
  box("#8fe06a", -32, -46, (64 * shown.hp) / MAX_HP, 6);
}

/**
 * @param {string} colour
 * @param {[x: number, y: number, width: number, height: number]} rectangle
 */
function box(colour, ...rectangle) {
  pen.fillStyle = colour;
  pen.fillRect(...rectangle);
}

/**
 * @param {string} colour
 * @param {number} radius
 */
function disc(colour, radius) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(0, 0, radius, 0, 2 * Math.PI);
  pen.fill();
}
