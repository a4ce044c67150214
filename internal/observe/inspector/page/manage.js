import { get, post } from "./api.js";
import { element, h, input, muted, show } from "./dom.js";
import { date } from "./format.js";
import { onLeaveOpening } from "./opening.js";
import { choice, onOrder } from "./orders.js";

const dialog = /** @type {HTMLDialogElement} */ (element("manage"));
element("manage-close").onclick = () => dialog.close();
onLeaveOpening(() => dialog.close());

/** The peer that the dialog is about. No other player of the same opening ever gets its number. */
let managed = 0;

/**
 * Has the dialog say how its peer stands now.
 * @param {import("./api.js").Status} status
 */
export function updateManage({ peers }) {
  const peer = peers.find(({ id }) => id === managed);
  for (const button of dialog.querySelectorAll("form button:not([hidden])")) button.toggleAttribute("disabled", !peer);
  show(element("manage-state"), peer ? muteOf(peer) : "This player has left. Its identity can be banned under Bans.");
}

/** @param {import("./api.js").Peer} peer */
function muteOf({ mute }) {
  if (!mute) return "It is not muted.";
  const end = mute.until ? `until ${date(mute.until)}` : "for ever";
  return h("span", {}, `It is muted ${end}`, mute.reason ? [": ", h("bdi", {}, mute.reason)] : ".");
}

/**
 * Opens the dialog for one peer.
 * @param {import("./api.js").Room} room
 * @param {import("./api.js").Peer} peer
 */
export function manage(room, peer) {
  /**
   * @param {string} name
   * @param {object} body
   */
  const order = (name, body) => post(`${room.path}/peers/${peer.id}/${name}`, body);
  onOrder("impair", "manage-result", async () => {
    await order("impair", { delay_ms: input("delay").valueAsNumber, loss: input("loss").valueAsNumber / 100 });
    return "Applied.";
  });
  onOrder("penalty", "manage-result", async (button) => {
    const terms = {
      reason: input("penalty-reason").value,
      seconds: Number(choice("penalty-term")),
      address: input("penalty-address").checked,
    };
    if (button === "ban") {
      await order("ban", terms);
      return "";
    }
    await order("mute", { ...terms, muted: button === "mute" });
    /** @type {import("./api.js").Status} */
    const status = await get(room.path);
    updateManage(status);
    if (button === "mute") return "Muted.";
    const stays = status.peers.some(({ id, mute }) => id === peer.id && mute);
    return stays ? "Its own mute is lifted, but one of its address holds. Lift that under Bans." : "Unmuted.";
  });
  onOrder("kick", "manage-result", async () => {
    await order("kick", { reason: input("reason").value });
    return "";
  });

  managed = peer.id;
  updateManage(room.status);
  show(element("manage-title"), `Peer ${peer.id} `, muted(h("bdi", {}, peer.identity || peer.remote)));
  show(
    element("mutable"),
    `A mute refuses ${room.status.guarded ? "each RPC that has a string" : room.mutable.join(", ") || "whatever can hold text"}.`,
    !peer.identity && " This player is anonymous, so without its address either lasts only for this visit.",
  );
  show(element("manage-result"));
  for (const form of dialog.querySelectorAll("form")) form.reset();
  input("delay").valueAsNumber = peer.added_delay_ms;
  input("loss").valueAsNumber = Number((100 * peer.added_loss).toFixed(3));
  dialog.showModal();
}
