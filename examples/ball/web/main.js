/**
 * @import { Entity } from "/deemster/deemster.js"
 * @import { Vector } from "./physics.js"
 */
import { connect, showRefusals, showStatus } from "/deemster/deemster.js";
import { drag, roll } from "./physics.js";

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

export const room = connect(null, { game: "ball", keepTrying: true });
showStatus(room);
showRefusals(room, { cooldown: "A new holder keeps the ball for half a second.", authority: "Somebody was quicker." });

const theBall = () => room.all("Ball").at(0);
/** @type {Vector | null} Where the pointer is, while it grips the ball. */
let hand = null;
/** @type {string[]} */
let trail = [];

element("ball").onpointerdown = (event) => {
  element("ball").setPointerCapture(event.pointerId);
  hand = onCourt(event);
  theBall()?.claim();
};
element("ball").onpointermove = (event) => {
  hand &&= onCourt(event);
};
element("ball").onlostpointercapture = () => {
  hand = null;
};
element("pass").onclick = (click) => {
  if (click.detail > 1) return; // a double click would undo itself
  if (theBall()?.hasStateAuthority) theBall()?.release();
  else theBall()?.claim();
};
// A hidden tab gets no frames, so the ball would stand still for everyone.
document.onvisibilitychange = () => document.hidden && theBall()?.release();

room.on("spawn", (ball) => showHolder(ball, ball.holder, ball.token));
room.on("authority", showHolder);
room.on("arrive", () => element("handovers").replaceChildren());

let before = 0;
requestAnimationFrame(function frame(now) {
  const dt = Math.min((now - before) / 1000, 0.1);
  before = now;
  room.update();
  const ball = theBall();
  if (ball?.hasStateAuthority && room.status === "connected") simulate(ball, dt);
  if (ball) draw(ball);
  requestAnimationFrame(frame);
});

/**
 * Builds on `shown`, which is this page's last report, or the server's value if that was overruled.
 * @param {Entity} ball
 * @param {number} dt
 */
function simulate(ball, dt) {
  const { position, velocity } = ball.shown;
  const next = hand ? drag(position, hand, dt) : roll({ position, velocity }, dt);
  ball.set("position", next.position);
  ball.set("velocity", next.velocity);
}

/** @param {Entity} ball */
function draw(ball) {
  const { x, y } = ball.shown.position;
  trail = [...trail.slice(-30), `${x},${y}`];
  element("ball").setAttribute("transform", `translate(${x} ${y})`);
  element("trail").setAttribute("points", trail.join(" "));
  const safe = !ball.hasStateAuthority && room.now < ball.state.safe;
  element("pass").toggleAttribute("disabled", safe || room.status !== "connected");
}

/** @type {(ball: Entity, holder: number, token: number) => void} */
function showHolder(_, holder, token) {
  const isMine = holder === room.peer;
  const [kind, name] = isMine ? ["you", "You"] : holder ? ["other", `Player ${holder}`] : ["server", "The server"];
  document.body.dataset.holder = kind;
  element("holder").textContent = name;
  element("token").textContent = String(token);
  element("pass").textContent = isMine ? "Give it to the server" : "Take the ball";

  const line = document.createElement("li");
  line.value = token;
  line.dataset.holder = kind;
  line.textContent = name;
  element("handovers").prepend(line);
  element("handovers").children[6]?.remove();
}

/** @param {PointerEvent} event */
function onCourt({ clientX, clientY }) {
  const { left, top, width } = element("court").getBoundingClientRect();
  return { x: ((clientX - left) / width) * 600, y: ((clientY - top) / width) * 600 };
}
