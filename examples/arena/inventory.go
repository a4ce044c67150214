package main

import (
	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/godot"
)

const bagSize, potionHP = 6, 50

// codeKind is for an item that is not the kind that the request needs.
const codeKind deemster.Code = "kind"

// Item is a thing in its owner's bag, and nobody else sees it. An entity has one owner, so an item cannot be in
// two bags.
type Item struct {
	Kind string `deemster:"see=owner"`
}

// Loadout is the equipped weapon. Everyone sees its kind, and the owner also knows which item it is.
type Loadout struct {
	Weapon   string
	Equipped deemster.Ref[Item] `deemster:"see=owner"`
	Reload   deemster.Cooldown  `deemster:"see=owner"`
}

// Equip asks to hold a weapon from the bag.
type Equip struct{ Item deemster.Ref[Item] }

// Drink asks to use up a potion.
type Drink struct{ Item deemster.Ref[Item] }

func (a *arena) declareInventory() {
	a.items = deemster.Declare[Item](a.game)
	// Hiding the field is not enough: whoever sees a row learns its owner, and so could count bags and follow trades.
	a.items.SeenByOwner()
	a.loadouts = deemster.Declare[Loadout](a.game)
	a.game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		item := a.items.Spawn(tx, Item{sword})
		a.loadouts.SpawnAvatar(tx, peer, Loadout{Weapon: sword, Equipped: item})
		return a.give(tx, peer, item)
	})
	deemster.HandleAvatar(a.game, a.player, a.equip).TellRefusals()
	deemster.HandleAvatar(a.game, a.player, a.drink).TellRefusals()

	// A call that carries a see=owner field goes to the owner alone, so Loadout has one for each audience.
	node := a.project.Node("Inventory")
	godot.State[Item](node.RPC("_broadcast_item", "self", "Kind")).OnRemove(node.RPC("_broadcast_item_gone", "self"))
	godot.State[Loadout](node.RPC("_broadcast_weapon", "owner", "Weapon"))
	godot.State[Loadout](node.RPC("_broadcast_equipped", "Equipped", "Reload"))
	godot.Request[Equip](node.RPC("_client_request_equip"))
	godot.Request[Drink](node.RPC("_client_request_drink"))
}

// give moves an item into a player's bag, if it fits.
func (a *arena) give(tx *deemster.Tx, to deemster.Peer, item deemster.Ref[Item]) error {
	carried := 0
	for range a.items.Owned(tx, to) {
		carried++
	}
	return check.All(check.That(carried < bagSize, codeFull), item.SetOwner(tx, to))
}

func (a *arena) equip(tx *deemster.Tx, _ deemster.Peer, me player, ask Equip) error {
	item, err := a.items.Get(tx, ask.Item)
	if err := check.All(err, check.Owns(tx, me.peer, ask.Item.Entity), check.That(item.Kind != potion, codeKind)); err != nil {
		return err
	}
	me.Weapon, me.Equipped = item.Kind, ask.Item
	return nil
}

func (a *arena) drink(tx *deemster.Tx, _ deemster.Peer, me player, ask Drink) error {
	item, err := a.items.Get(tx, ask.Item)
	if err := check.All(err, check.Owns(tx, me.peer, ask.Item.Entity), check.That(item.Kind == potion, codeKind), a.fighting(tx, me)); err != nil {
		return err
	}
	me.heal(potionHP)
	return ask.Item.Remove(tx)
}
