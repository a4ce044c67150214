// Like the Godot client, the page moves its own player and asks to shoot. The server does the rest.

/** @import { Entity } from "/deemster/deemster.js" */
import { connect, showRefusals, showStatus } from "/deemster/deemster.js";
import { direction, onShoot } from "./controls.js";
import { draw, HEIGHT, RADIUS, WIDTH } from "./draw.js";

const SPEED = 300;

export const room = connect(null, { game: "shooter", keepTrying: true });
showStatus(room);
showRefusals(room, { cooldown: "The gun is still reloading." });

room.on("spawn", (entity) => {
  const isNew = entity.hasInputAuthority && entity.state.position.y === 0; // after a reload it has a place already
  if (isNew) entity.set("position", { x: 200 + 750 * Math.random(), y: 560 });
});
onShoot(() => room.status === "connected" && room.ask("Shoot"));

let before = 0;
requestAnimationFrame(function frame(now) {
  const dt = Math.min((now - before) / 1000, 0.1);
  before = now;
  room.update();
  const me = room.mine("Player");
  if (me && room.status === "connected") move(me, dt);
  draw(room);
  requestAnimationFrame(frame);
});

/**
 * Builds on `shown`, which is this page's last report, or the server's copy if the speed limit held it back.
 * @param {Entity} me
 * @param {number} dt
 */
function move(me, dt) {
  const [{ position }, { x, y }] = [me.shown, direction()];
  me.set("position", {
    x: Math.min(Math.max(position.x + x * SPEED * dt, RADIUS), WIDTH - RADIUS),
    y: Math.min(Math.max(position.y + y * SPEED * dt, RADIUS), HEIGHT - RADIUS),
  });
}
