// The frame loop: hold the input, update the room, act, and draw.

import { showChat } from "./chat.js";
import { aim } from "./combat.js";
import { direction, mouse, perform } from "./controls.js";
import { drawEffects } from "./effects.js";
import { drawFighters } from "./fighters.js";
import { fighting, match, player, room, scenery } from "./game.js";
import { showHud } from "./hud.js";
import { bounds, drawLevel } from "./level.js";
import { showLink } from "./link.js";
import { showMarket } from "./market.js";
import { step } from "./movement.js";
import { begin } from "./paint.js";
import { showRoster } from "./roster.js";

/** What the step needs besides its row. It is read once a frame, since the step runs for every replayed input. */
let ground = { walls: scenery("wall"), free: false };

room.predict("Steer", (fighter, input, dt) => {
  step(fighter, ground.free ? input.direction : { x: 0, y: 0 }, dt, ground.walls);
});

requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  ground = { walls: scenery("wall"), free: fighting() };
  room.input("Steer", { direction: direction() });
  room.update();

  const [me, state] = [player(room.peer), match()];
  if (!me || !state) return;
  const line = aim(me, begin(bounds(), mouse));
  if (room.status === "connected") perform(me, line);
  drawLevel();
  drawFighters(me, line);
  drawEffects();
  showHud(me, state);
  showRoster(me, state);
  showMarket(me);
  showChat();
  showLink();
});
