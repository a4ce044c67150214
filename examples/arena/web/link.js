// The control that makes the connection worse, and the readout of what that does.

import { firing } from "./combat.js";
import { byId, write } from "./dom.js";
import { now, options, room } from "./game.js";

/** Smaller corrections, in pixels, come from rounding to the fields' step. */
const NOTICEABLE = 0.5;
const WINDOW = 5;

/** @type {number[]} When each recent correction came. */
let corrections = [];
let [hits, rewound] = [0, 0];

function apply() {
  const [delay, loss] = [byId("delay").valueAsNumber, byId("loss").valueAsNumber];
  room.simulate({ delay: delay / 1000, loss: loss / 100 });
  write("delay-text", `${delay} ms`);
  write("loss-text", `${loss}%`);
  options.predict = byId("predict").checked;
  options.ghost = byId("ghost").checked;
}
byId("link").addEventListener("input", apply);
apply();

room.on("correction", (_, distance) => distance > NOTICEABLE && corrections.push(now()));
room.on("event", (name, hit) => {
  if (name === "Hit" && hit.attacker === room.peer) [hits, rewound] = [hits + 1, hit.rewound];
});

export function showLink() {
  corrections = corrections.filter((time) => time > now() - WINDOW);
  write("round-trip", room.roundTrip === null ? "–" : `${5 * Math.round(200 * room.roundTrip)} ms`);
  write("corrections", options.predict ? `${corrections.length} in ${WINDOW} s` : "–");
  write("shots", firing.shots > 0 ? `${hits} of ${firing.shots}` : "–");
  write("rewound", hits > 0 ? `${Math.round(rewound)} px` : "–");
}
