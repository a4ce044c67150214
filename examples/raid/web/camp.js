/** @import { Values } from "/deemster/deemster.js" */
import { ask, byId, clock, profile, room, write } from "./page.js";

let opened = Number(profile) || 1;
byId("another").onclick = () => byId("another").setAttribute("href", `?profile=${++opened}`);

byId("search").onclick = () => ask("Search");
byId("cancel").onclick = () => ask("CancelSearch");
byId("daily").onclick = () => ask("ClaimDaily");
byId("craft").onclick = () => ask("Craft");
byId("hurry").onclick = () => ask("Hurry");
byId("buy").onclick = buy;
onSubmit("rename", () => ask("Rename", { name: byId("name").value.trim() }));
onSubmit("give", () => ask("Give", { to: byId("friend").value.trim(), scrap: byId("amount").valueAsNumber }));
room.on("arrive", collect);
room.on("arrive", showLadder);
setInterval(showLadder, 2000);

/**
 * Empties the form, so that it cannot be sent twice.
 * @param {string} id
 * @param {() => unknown} act
 */
function onSubmit(id, act) {
  const form = /** @type {HTMLFormElement} */ (document.getElementById(id));
  form.onsubmit = (event) => {
    event.preventDefault();
    act();
    form.reset();
  };
}

async function buy() {
  write("news", "");
  const order = room.mine("Account")?.state.order ?? "";
  const checkout = await fetch(`shop/pay?order=${order}`, { method: "POST" }).catch(() => null);
  if (!checkout?.ok) write("news", "The shop has not confirmed the payment.");
  await collect(); // either way, since it may be only the answer that was lost
}

/** It runs at each arrival too, in case a reload, a travel or a restart came between a payment and this. */
async function collect() {
  const { code } = await room.ask("Collect");
  if (code === "rate") setTimeout(collect, 500);
}

/** @param {...(Node | string)} cells */
function row(...cells) {
  const line = Object.assign(document.createElement("div"), { className: "row" });
  for (const cell of cells) line.appendChild(document.createElement("span")).append(cell);
  return line;
}

/**
 * @param {string} label
 * @param {string} request
 * @param {Values} [value]
 */
function button(label, request, value) {
  return Object.assign(document.createElement("button"), { textContent: label, onclick: () => ask(request, value) });
}

async function showLadder() {
  if (room.status !== "connected" || room.name !== "main") return;
  const { value } = await room.ask("ShowLadder");
  if (!value) return;
  /** @type {Values[]} */
  const standings = [...value.top, ...value.around.filter((/** @type {Values} */ { rank }) => rank > value.top.length)];
  const lines = standings.map(({ rank, entry, score }) => {
    const line = row(`${rank}. ${entry.name}`, String(score));
    line.classList.toggle("me", entry.name === room.mine("Account")?.state.name);
    return line;
  });
  byId("ladder").replaceChildren(...lines);
  write("ranked", `${value.players} ranked`);
}

/** What the list of players was built from. Building it in every frame would lose clicks. */
let listed = "";

/** @param {Values} me */
function listPlayers(me) {
  const others = room.all("Account").filter(({ owner, state }) => owner !== room.peer && state.name);
  const shown = JSON.stringify([
    me.mate,
    me.invited_by,
    others.map(({ owner, state }) => [owner, state.name, state.rating]),
  ]);
  if (shown === listed) return;
  listed = shown;
  const lines = others.map(({ owner, state }) => {
    let action = button("Invite", "Invite", { friend: owner });
    if (owner === me.invited_by) action = button("Accept invitation", "Accept", { inviter: owner });
    if (owner === me.mate) action = button("Leave party", "LeaveParty");
    return row(`${state.name} (${state.rating})`, action);
  });
  byId("players").replaceChildren(...(lines.length > 0 ? lines : ["Nobody else with a name is here."]));
}

/** @param {Values} me */
export function drawCamp(me) {
  listPlayers(me);
  byId("search").hidden = me.searching;
  byId("cancel").hidden = !me.searching;
  byId("searching").hidden = !me.searching;

  const claimed = me.next_daily > Date.now() / 1000;
  write("daily-text", claimed ? "The next 5 scrap come at midnight UTC" : "Today's reward: 5 scrap");
  byId("daily").disabled = claimed;

  const crafting = me.crafting - room.now;
  write("craft-text", crafting > 0 ? `Armour in ${clock(crafting)}` : "Armour: 5 scrap, 10 minutes");
  byId("craft").hidden = crafting > 0;
  byId("hurry").hidden = crafting <= 0;
}
