// The connection, and what both screens share. Players' words always become text, never markup.

/** @import { Values } from "/deemster/deemster.js" */
import { connect, guestKey, showStatus } from "/deemster/deemster.js";

/** @type {Record<string, string>} */
const REASONS = {
  bad_name: "A name has 2 to 16 letters, digits and _.",
  bounds: "That value is not allowed.",
  nameless: "Both you and any mate need a name first.",
  claimed: "You have had today's reward.",
  resource: "You cannot afford that.",
  cooldown: "That is not ready yet.",
  not_crafting: "Nothing is being crafted.",
  busy: "One of you is in a party or a queue already.",
  not_invited: "That invitation is no longer open.",
  queued: "You are searching already.",
  too_late: "A match has been found already.",
  not_playing: "The match is not running.",
  range: "No enemy is in reach.",
  gone: "That player has gone.",
  rate: "Not so fast.",
  closed: "The connection was lost, so that may not have happened.",
};

export const profile = new URLSearchParams(location.search).get("profile") ?? "1";
export const room = connect(null, { game: "raid", credential: guestKey(profile), keepTrying: true });
showStatus(room);

// The second half of a double click would act again, or land on whatever has taken the place of the first button.
// Only Zap is there to be hammered, and the server limits that.
addEventListener(
  "click",
  (click) => {
    if (click.detail < 2 || click.target === byId("zap")) return;
    click.preventDefault();
    click.stopPropagation();
  },
  { capture: true },
);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * Shows why, if the answer is no.
 * @param {string} request
 * @param {Values} [value]
 */
export async function ask(request, value) {
  write("news", "");
  const outcome = await room.ask(request, value);
  if (outcome.code) write("news", REASONS[outcome.code] ?? `Refused: ${outcome.code}.`);
  return outcome;
}

/** @param {number} seconds */
export function clock(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
