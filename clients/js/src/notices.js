// Ready-made notices for a page that has none of its own. They use only what any page could.

/** @import { Room } from "./room.js" */
import { CloseCode } from "./closing.js";

/** A travel or a quick resume is over sooner, and so shows nothing. */
const QUIET_MS = 800;
const REFUSAL_MS = 3000;

const COVER = "position: fixed; inset: 0; z-index: 1000; display: grid; padding: 12px; text-align: center";
const CARD = `max-width: 26em; padding: 0.6em 1.2em; border-radius: 10px; box-shadow: 0 4px 24px #0008; color: #fff;
  font: 16px/1.4 system-ui, sans-serif; white-space: pre-line; overflow-wrap: anywhere`;
const BUTTON = `display: block; margin: 1em auto 0; padding: 0.6em 1.4em; border: 0; border-radius: 8px; background: #fff;
  color: #111; font: inherit; font-weight: 600; cursor: pointer`;

/** What the library's own checks refuse with. */
const REASONS = {
  authority: "That is not yours.",
  bounds: "That value is not allowed.",
  cooldown: "That is not ready yet.",
  gone: "That is no longer there.",
  muted: "You are muted.",
  range: "That is too far away.",
  rate: "Not so fast.",
  resource: "You cannot afford that.",
  sight: "Something is in the way.",
};

/**
 * Returns a cover for the page, which is not yet on it, and the card that it holds.
 * @param {string} id
 * @param {string} coverStyle
 * @param {string} cardStyle
 */
function makeNotice(id, coverStyle, cardStyle) {
  const cover = Object.assign(document.createElement("div"), { id });
  const card = cover.appendChild(document.createElement("div"));
  card.setAttribute("role", "alert");
  cover.style.cssText = `${COVER}; ${coverStyle}`;
  card.style.cssText = `${CARD}; ${cardStyle}`;
  return { cover, card };
}

/** @param {Room} room */
function describe({ status, closeCode, reason }) {
  if (status === "connecting") return "Connecting to the server…";
  if (status === "reconnecting") return "The server is out of reach.\nTrying again…";
  if (closeCode === CloseCode.OUTDATED) return `The game has changed:\n${reason}`;
  if (closeCode === CloseCode.REFUSED) return `The game has turned you away:\n${reason}`;
  return `Disconnected:\n${reason}`;
}

/**
 * Covers the page while the room is not connected, and says why. Once the room has closed, a button reloads the page.
 * Nothing shows after the page's own `room.close()`.
 * @param {Room} room
 */
export function showStatus(room) {
  const { cover, card } = makeNotice(
    "deemster-status",
    "place-content: center; background: #0009",
    "padding: 1.2em 1.6em; background: #2b3248",
  );
  const again = Object.assign(document.createElement("button"), { type: "button", textContent: "Join again" });
  again.style.cssText = BUTTON;
  again.onclick = () => location.reload();

  let timer = 0;
  function show() {
    card.textContent = describe(room);
    if (room.status === "closed") card.append(again);
    document.documentElement.append(cover);
  }
  function follow() {
    clearTimeout(timer);
    if (room.status === "connected" || room.closeCode === CloseCode.LEFT) cover.remove();
    else if (room.status === "closed") show();
    else timer = setTimeout(show, QUIET_MS);
  }
  room.on("status", follow);
  follow();
}

/**
 * Says at the top of the page, for a moment, why a request was refused. The server tells that if it calls `TellRefusals`.
 * @param {Room} room
 * @param {Record<string, string>} [reasons] The words for each code. The library's usual codes have some already.
 */
export function showRefusals(room, reasons = {}) {
  const words = new Map(Object.entries({ ...REASONS, ...reasons }));
  const { cover, card } = makeNotice(
    "deemster-refusal",
    "place-content: start center; pointer-events: none",
    "background: #a5283c",
  );
  let timer = 0;
  room.on("event", (name, notice) => {
    if (name !== "Notice") return;
    card.textContent = words.get(notice.code) ?? `${notice.request} was refused: ${notice.code}`;
    document.documentElement.append(cover);
    clearTimeout(timer);
    timer = setTimeout(() => cover.remove(), REFUSAL_MS);
  });
}
