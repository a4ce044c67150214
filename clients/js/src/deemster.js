// The browser client for Deemster game servers.

import { browserPlatform, fetchRooms, socketURL } from "./browser.js";
import { Memory } from "./memory.js";
import { Room as RoomClass } from "./room.js";
import { cutMark } from "./trust.js";

export { guestKey } from "./browser.js";
export { CloseCode } from "./closing.js";
export { showRefusals, showStatus } from "./notices.js";
export { asGodot } from "./variant.js";

/**
 * @typedef {import("./room.js").Room} Room
 * @typedef {import("./browser.js").Listing} Listing
 * @typedef {import("./messages.js").Options} Options
 * @typedef {import("./entity.js").Entity} Entity
 * @typedef {import("./objects.js").Objects} Objects
 * @typedef {import("./objects.js").GameObject} GameObject
 * @typedef {import("./callbacks.js").Status} Status
 * @typedef {import("./callbacks.js").Handlers} Handlers
 * @typedef {import("./requests.js").Outcome} Outcome
 * @typedef {import("./prediction.js").Step} Step
 * @typedef {import("./prediction.js").Tick} Tick
 * @typedef {import("./prediction.js").TickStep} TickStep
 * @typedef {import("./values.js").Values} Values
 */

/**
 * Starts to join a game, and returns at once. After a reload within the server's grace it is the same player in the same room.
 * @param {string | URL | null} [address] "host:port", or a ws:// or wss:// URL. The default is the page's own host,
 *   with the path under which a proxy there served this client. A public address has to be wss://,
 *   or to end in "#insecure".
 * @param {{game?: string, choice?: string, options?: Options, credential?: string, comeBack?: boolean,
 *   keepTrying?: boolean}} [settings] With `game`, a server
 *   that runs another game turns the client away. `choice` is the room: a kind ("match"), a name ("match/friday"), a new one
 *   ("match/new") or a code ("code/K7QX2M"). `credential` is what to log in with: `guestKey()` or a JWT, as the server asks.
 *   `options` has properties that the room is to have, and arguments for each join. With `comeBack: false` nothing is stored, and
 *   closing or reloading the page leaves the game. With `keepTrying` it waits for a server that is away, however long that takes.
 * @returns {Room}
 */
export function connect(address, { game, choice, options, credential, comeBack = true, keepTrying } = {}) {
  const [place, mark] = cutMark(address);
  const url = socketURL(place, globalThis.location);
  const open = new AbortController();
  /** @type {(name: "pagehide" | "pageshow", work: (event: PageTransitionEvent) => void) => void} */
  const listen = (name, work) => globalThis.addEventListener?.(name, work, { signal: open.signal });
  const memory = comeBack && globalThis.document ? new Memory(url) : undefined;
  const beforeUnload = (/** @type {() => void} */ work) => {
    globalThis.addEventListener?.("beforeunload", work, { signal: open.signal }); // Firefox cuts the socket before "pagehide"
    listen("pagehide", work);
  };
  const room = new RoomClass({ ...browserPlatform(), memory, beforeUnload }, url + mark, {
    game,
    choice,
    options,
    credential,
    keepTrying,
  });
  listen("pagehide", ({ persisted }) => (memory ? memory.mark(true) : persisted || room.close()));
  listen("pageshow", () => memory?.mark(false));
  room.on("status", (status) => status === "closed" && open.abort());
  return room;
}

/**
 * Lists the open rooms, on all servers of a cluster. Each `name` is a choice for `connect`. It rejects if the server
 * does not give the list within ten seconds.
 * @param {string | URL | null} [address] As for `connect`.
 * @param {{kind?: string, where?: Options}} [filter] With `kind`, only rooms of that kind, and with `where` too, only
 *   those with these properties.
 * @returns {Promise<Listing[]>}
 */
export async function listRooms(address, { kind = "", where } = {}) {
  return fetchRooms(socketURL(cutMark(address)[0], globalThis.location), kind, where);
}
