// The shop, the bag and trade.

/** @import { Entity } from "/deemster/deemster.js" */
/** @import { Player, Ware } from "./game.js" */
import { button, byId, capital, make, rebuild, write } from "./dom.js";
import { fighting, mine, nameOf, players, room, wares } from "./game.js";

const BAG_SIZE = 6;

/** The offer whose Accept was clicked, and which now shows Pay. Other terms are another offer, so they start at Accept. */
let accepted = 0;

// After a restart of the server, the same numbers are other offers and other players.
room.on("arrive", () => {
  accepted = 0;
  byId("buyer").value = "";
});

/** @param {Player} me */
export function showMarket(me) {
  const [gold, items, offers] = [mine("Wallet")?.gold ?? 0, room.all("Item"), room.all("Offer")];
  const others = players().filter(({ peer }) => peer !== me.peer);
  /** @param {number} price */
  const affords = (price) => price <= gold && items.length < BAG_SIZE;
  /** @param {Entity[]} entities */
  const contents = (entities) => entities.map(({ id, owner, state }) => [id, owner, state]);

  write("gold", `${gold} gold`);
  write("bag-count", `${items.length} of ${BAG_SIZE}`);
  rebuild("wares", [wares, gold, items.length], () => wares.map((ware) => wareButton(ware, affords(ware.price))));
  // Only the player chooses a buyer. If that one leaves, the choice is empty again.
  const [chosen, peers] = [byId("buyer").value, others.map(({ peer }) => peer)];
  rebuild("buyer", peers, () => [
    new Option(peers.length > 0 ? "Choose…" : "Nobody yet", ""),
    ...peers.map((peer) => new Option(nameOf(peer), String(peer), false, String(peer) === chosen)),
  ]);
  const hasBuyer = byId("buyer").value !== "";
  rebuild("bag", [contents(items), me.loadout.equipped, fighting(), hasBuyer], () =>
    items.map((item) => itemLine(item, item.id === me.loadout.equipped, hasBuyer)),
  );
  rebuild("offers", [contents(offers), accepted, gold, items.length], () =>
    offers.map((offer) => offerLine(offer, affords(offer.state.price))),
  );
}

/** @type {(ware: Ware, affordable: boolean) => HTMLElement} */
function wareButton({ kind, price, damage, reach }, affordable) {
  const element = button(capital(kind), () => room.ask("Buy", { kind }), { disabled: !affordable });
  const about = damage > 0 ? `${damage} damage, ${reach} px` : "restores health";
  element.append(make("b", "gold", String(price)), make("small", "", about));
  return element;
}

/** @type {(item: Entity, held: boolean, sellable: boolean) => HTMLElement} */
function itemLine(item, held, sellable) {
  const use =
    item.state.kind === "potion"
      ? button("Drink", () => room.ask("Drink", { item }), { disabled: !fighting() })
      : button(held ? "Held" : "Equip", () => room.ask("Equip", { item }), { disabled: held });
  const propose = () => {
    if (!byId("price").reportValidity()) return;
    room.ask("Propose", { buyer: Number(byId("buyer").value), item, price: byId("price").valueAsNumber });
  };
  const name = make("span", held ? "gold" : "", capital(item.state.kind));
  return make("div", "row", name, use, button("Offer", propose, { disabled: !sellable }));
}

/** @type {(offer: Entity, affordable: boolean) => HTMLElement} */
function offerLine(offer, affordable) {
  const [{ buyer, kind, price }, own] = [offer.state, offer.owner === room.peer];
  const party = make("small", "", own ? `to ${nameOf(buyer)}` : `from ${nameOf(offer.owner)}`);
  return make(
    "div",
    "row",
    make("span", "", `${capital(kind)} for ${price}`, party),
    own ? "" : buyButton(offer, affordable),
    button(own ? "Withdraw" : "Decline", () => room.ask("Decline", { offer })),
  );
}

/** @type {(offer: Entity, affordable: boolean) => HTMLElement} */
function buyButton(offer, affordable) {
  const disabled = !affordable;
  if (offer.id !== accepted) return button("Accept", () => (accepted = offer.id), { disabled });
  return button(`Pay ${offer.state.price}`, () => room.ask("Accept", { offer }), { disabled, className: "primary" });
}
