import { get, post } from "./api.js";
import { cell, element, h, input, muted, show, table, tag } from "./dom.js";
import { date } from "./format.js";
import { choice, onOrder } from "./orders.js";
import { refresh } from "./place.js";

/** @typedef {import("./api.js").Ban} Ban */

const dialog = /** @type {HTMLDialogElement} */ (element("lift"));
/** The rows on show, by key. @type {Map<string, Ban>} */
let shown = new Map();

/** @param {Ban} ban */
const keyOf = ({ kind, address, identity }) => JSON.stringify([kind, address, identity]);

/** @param {Ban} ban */
const who = ({ address, identity }) =>
  address ? [address, identity && muted(" of ", h("bdi", {}, identity))] : h("bdi", {}, identity);

export async function showBans() {
  const search = input("ban-search").value;
  /** @type {{bans: Ban[], more: boolean, stored: boolean}} */
  const { bans, more, stored } = await get("bans", { search });
  shown = new Map(bans.map((ban) => [keyOf(ban), ban]));
  const rows = [...shown].map(([key, ban]) =>
    h(
      "tr",
      { "data-key": key },
      cell(h("button", { type: "button", value: key }, "Lift")),
      cell(tag(ban.kind, ban.kind === "ban" ? "bad" : "warn")),
      h("td", { title: ban.identity }, who(ban)),
      cell(ban.until ? date(ban.until) : "never"),
      h("td", { class: "wrap" }, h("bdi", {}, ban.reason)),
      h("td", { class: "muted" }, date(ban.since), ban.by && h("div", {}, "by ", h("bdi", {}, ban.by))),
    ),
  );
  show(element("ban-note"), !stored && "There is no store, so these last until the server stops.");
  show(
    element("ban-list"),
    table(["", "Kind", "Who", "Ends", "Reason", "Set"], rows, search ? "None matches." : "Nobody is banned or muted."),
    more && h("p", { class: "empty" }, "There are older ones. Search to find them."),
  );
}

input("ban-search").oninput = refresh;

onOrder("ban-new", "ban-result", async () => {
  const [kind, target] = choice("ban-kind").split(" ");
  /** @type {Ban} */
  const ban = await post("bans", {
    kind,
    [target]: input("ban-who").value.trim(),
    reason: input("ban-reason").value,
    seconds: Number(choice("ban-term")),
  });
  input("ban-who").value = "";
  return `${kind === "ban" ? "Banned" : "Muted"} ${ban.address ?? ban.identity}. A longer one that it has stays.`;
});

// The list may shift under the pointer, so the dialog says whose row was hit.
element("ban-list").onclick = ({ target }) => {
  const ban = target instanceof HTMLButtonElement && shown.get(target.value);
  if (!ban) return;
  const { kind, address, identity } = ban;
  show(element("lift-title"), `Lift the ${kind} of `, h("bdi", {}, address ?? identity), "?");
  show(
    element("lift-note"),
    address
      ? `A player with a ${kind} of its own keeps that.`
      : `This also lifts any ${kind} of an address that was set with it.`,
  );
  show(element("lift-result"));
  onOrder("lift-form", "lift-result", async () => {
    await post("bans", address ? { kind, address, lift: true } : { kind, identity, lift: true });
    show(element("ban-result"));
    return "";
  });
  dialog.showModal();
};
element("lift-close").onclick = () => dialog.close();
