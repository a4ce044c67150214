// The keys, and the buttons that stand in for them on a touch screen.

/** The keys of Godot's ui_accept. */
const SHOOT = ["Space", "Enter", "NumpadEnter"];

/** @type {Set<string>} */
const held = new Set();
let shoot = () => {};

/** @param {() => void} callback runs once for each press */
export function onShoot(callback) {
  shoot = callback;
}

/** Where the arrows point, as a vector of length 1 or 0. */
export function direction() {
  const x = Number(held.has("ArrowRight")) - Number(held.has("ArrowLeft"));
  const y = Number(held.has("ArrowDown")) - Number(held.has("ArrowUp"));
  const length = Math.hypot(x, y) || 1;
  return { x: x / length, y: y / length };
}

/** @param {string} code */
function press(code) {
  if (SHOOT.includes(code) && !held.has(code)) shoot();
  held.add(code);
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.metaKey || !(SHOOT.includes(event.code) || event.code.startsWith("Arrow"))) return;
  event.preventDefault();
  press(event.code);
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());

for (const button of document.querySelectorAll("button")) {
  button.onpointerdown = () => press(button.value);
  button.onpointerup = button.onpointerleave = () => held.delete(button.value);
}
