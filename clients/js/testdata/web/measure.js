// Plays the measured game: it walks by the D key or by a script, and shoots where it sees the target.
const SPEED = 5;
/** In milliseconds, as in tally_test.go. */
const [STALL, SETTLE] = [100, 1000];

export const figures = { keyFrames: [], corrections: [] };
let [key, wasDown, before] = [0, 0, 0];
let script = null;
let [drawnAt, stalledAt] = [0, 0];

room.predict("Move", (state, input, dt) => {
  state.pos.x += input.dir.x * SPEED * dt;
  state.pos.y += input.dir.y * SPEED * dt;
});
room.on("correction", (_, distance) => figures.corrections.push(distance));
window.onkeydown = window.onkeyup = (event) => {
  key = event.type === "keydown" ? 1 : 0;
};

window.beforeUpdate = () => {
  const now = performance.now();
  if (now - drawnAt > STALL) stalledAt = now;
  drawnAt = now;
  before = me().shown.pos.x;
  room.input("Move", { dir: script?.() ?? { x: key, y: 0 } });
};
window.afterUpdate = () => {
  if (key && !wasDown) figures.keyFrames.push(me().shown.pos.x - before);
  wasDown = key;
};

/** Turns five times a second, and shoots in every second frame. */
export function roam() {
  let frames = 0;
  script = () => {
    const [target] = room.all("Target");
    if (++frames % 2 === 0) {
      const { pos, clock } = target.shown;
      room.ask("Shoot", { on: target, at: pos, clock, stalled: drawnAt - stalledAt < SETTLE });
    }
    const angle = 2.4 * Math.floor(room.now * 5);
    return { x: Math.cos(angle), y: Math.sin(angle) };
  };
}
