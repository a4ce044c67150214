// Plays the measured game: it walks by the D key or by a script, and shoots where it sees the target.
const SPEED = 5;

export const figures = { keyFrames: [], corrections: [], shots: [] };
let [key, wasDown, before] = [0, 0, 0];
let script = null;

room.predict("Move", (state, input, dt) => {
  state.pos.x += input.dir.x * SPEED * dt;
  state.pos.y += input.dir.y * SPEED * dt;
});
room.on("correction", (_, distance) => figures.corrections.push(distance));
window.onkeydown = window.onkeyup = (event) => {
  key = event.type === "keydown" ? 1 : 0;
};

window.beforeUpdate = () => {
  before = me().shown.pos.x;
  room.input("Move", { dir: script?.() ?? { x: key, y: 0 } });
};
window.afterUpdate = () => {
  if (key && !wasDown) figures.keyFrames.push(me().shown.pos.x - before);
  wasDown = key;
};

/** Turns five times a second, and shoots in every fourth frame. */
export function roam() {
  let frames = 0;
  script = () => {
    const [target] = room.all("Target");
    if (++frames % 4 === 0) {
      room.ask("Shoot", { on: target, at: target.shown.pos }).then(({ value }) => figures.shots.push(value));
    }
    const angle = 2.4 * Math.floor(room.now * 5);
    return { x: Math.cos(angle), y: Math.sin(angle) };
  };
}
