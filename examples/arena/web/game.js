// The connection, and the room's tables as the rest of the page reads them.

/** @import { Entity, Values } from "/deemster/deemster.js" */
/** @import { Box, Point } from "./geometry.js" */
import { connect } from "/deemster/deemster.js";

/**
 * @typedef {object} Player One player's public rows.
 * @property {number} peer
 * @property {Entity} fighter
 * @property {Point} position Where it is drawn.
 * @property {Values} member
 * @property {Values} health
 * @property {Values} loadout
 * @property {Values} record
 *
 * @typedef {{kind: string, price: number, damage: number, mana: number, stamina: number, reach: number, every: number}} Ware
 */

export const room = connect(null, { game: "arena", keepTrying: true });

/** Settles once the page runs the server's steps, from rules/, ahead of it. Until then it plays without. */
export const predicting = room.predictWasm("steps.wasm");

/** What the player has switched on. None of it reaches the server. */
export const options = { predict: true, ghost: false, assist: true };

/** @type {Ware[]} */
export let wares = [];

room.on("status", async (status) => {
  if (status === "connected") wares = (await room.ask("Browse")).value?.wares ?? wares;
});

/** Seconds on this page's own clock, for what is only drawn. */
export const now = () => performance.now() / 1000;

/** @param {number} cooldown */
export const left = (cooldown) => Math.max(cooldown - room.now, 0);

export const match = () => room.all("Match")[0]?.state;

/** @param {string} table */
export const mine = (table) => room.mine(table)?.state;

/** @param {string} kind */
export const scenery = (kind) =>
  room.all("Scenery").flatMap(({ state }) => (state.kind === kind ? [/** @type {Box} */ (state)] : []));

/**
 * @param {number | null} peer
 * @returns {Player | undefined}
 */
export function player(peer) {
  const rows = ["Fighter", "Member", "Health", "Loadout", "Record"].map((table) =>
    room.all(table).find((entity) => entity.owner === peer),
  );
  const [fighter, member, health, loadout, record] = rows;
  if (!fighter || !member || !health || !loadout || !record) return undefined;
  const { position } = fighter.hasInputAuthority && !options.predict ? fighter.state : fighter.shown;
  return {
    peer: fighter.owner,
    fighter,
    position,
    member: member.state,
    health: health.state,
    loadout: loadout.state,
    record: record.state,
  };
}

export const players = () => room.all("Member").flatMap(({ owner }) => player(owner) ?? []);

/** @param {number} peer */
export const nameOf = (peer) => player(peer)?.member.name ?? "Someone";

/** Whether this player is alive in a running match. */
export const fighting = () => room.status === "connected" && match()?.phase === "playing" && mine("Health")?.hp > 0;

export const weapon = () => wares.find((ware) => ware.kind === mine("Loadout")?.weapon);
