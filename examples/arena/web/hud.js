// The score, this player's gauges and cooldowns, and what has gone wrong.

/** @import { Values } from "/deemster/deemster.js" */
/** @import { Player } from "./game.js" */
import { showRefusals, showStatus } from "/deemster/deemster.js";
import { firing } from "./combat.js";
import { byId, capital, write } from "./dom.js";
import { left, mine, now, options, room } from "./game.js";

showStatus(room);
showRefusals(room, {
  dead: "Too late: that fighter is down.",
  full: "The bag is full.",
  missed: "The server says that you missed.",
  phase: "Too late: the match has begun or ended.",
  resource: "You lack the gold, mana or stamina for that.",
  target: "That player is not there any more.",
  unequipped: "That weapon is not in your hand.",
});

/**
 * @param {Player} me
 * @param {Values} match
 */
export function showHud(me, match) {
  for (const team of [0, 1]) {
    write(`score-${team}`, match.score[team]);
    fill(`progress-${team}`, match.score[team] / match.goal);
  }
  const seconds = Math.ceil(left(match.clock));
  const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  write("clock", match.phase === "playing" ? time : "Arena");
  write("goal", `first to ${match.goal}`);
  byId("banner").hidden = me.health.hp > 0 || match.phase !== "playing";
  write("banner", `Back in ${Math.max(Math.ceil(left(me.health.respawn)), 1)}`);

  const [energy, abilities] = [mine("Energy"), mine("Abilities")];
  if (!energy || !abilities) return;
  for (const [id, value] of Object.entries({ hp: me.health.hp, stamina: energy.stamina, mana: energy.mana })) {
    write(id, value);
    fill(`${id}-bar`, value / 100);
  }
  write("weapon", capital(me.loadout.weapon || "no weapon"));
  const waits = {
    reload: firing.readyAt - now(),
    dash: left(me.fighter.shown.dash),
    dart: left(me.fighter.shown.throw),
    heal: left(abilities.heal),
  };
  for (const [id, wait] of Object.entries(waits)) slot(id, wait <= 0, "ready", `${wait.toFixed(1)} s`);
  slot("assist", options.assist, "on", "off");
}

/** @type {(id: string, share: number) => void} */
function fill(id, share) {
  byId(id).style.width = `${100 * Math.min(share, 1)}%`;
}

/** @type {(id: string, lit: boolean, yes: string, no: string) => void} */
function slot(id, lit, yes, no) {
  write(id, lit ? yes : no);
  byId(id).classList.toggle("health", lit);
}
