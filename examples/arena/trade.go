package main

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/godot"
)

// codeTarget is for a request that is aimed at the wrong player, such as oneself.
const codeTarget deemster.Code = "target"

// Offer is an item for sale by its owner to one buyer, and only those two see it. It is never edited: other
// terms are another row. So an Accept that names it gets exactly what the buyer read, or nothing.
type Offer struct {
	Buyer deemster.Peer
	Kind  string
	Price int
	item  deemster.Ref[Item]
}

// Propose makes an offer in place of the sender's last one.
type Propose struct {
	Buyer deemster.Peer
	Item  deemster.Ref[Item]
	Price int `deemster:"min=0,max=999"`
}

// Accept is the buyer's yes. The gold and the item change hands in its one transaction.
type Accept struct{ Offer deemster.Ref[Offer] }

// Decline ends an offer, from either side.
type Decline struct{ Offer deemster.Ref[Offer] }

func (a *arena) declareTrade() {
	a.offers = deemster.Declare[Offer](a.game)
	a.offers.SeenIf(func(_ *deemster.Tx, viewer deemster.Peer, _ deemster.Ref[Offer], offer Offer) bool {
		return viewer == offer.Buyer
	})
	a.offers.OnTick(func(tx *deemster.Tx, self deemster.Ref[Offer], offer *Offer) error {
		if offer.Buyer.Present(tx) && offer.item.Exists(tx) {
			return nil
		}
		return self.Remove(tx)
	})
	deemster.Handle(a.game, a.propose).Limit(5, 5*time.Second).TellRefusals()
	deemster.HandleAvatar(a.game, a.player, a.accept).TellRefusals()
	deemster.Handle(a.game, func(tx *deemster.Tx, _ deemster.Peer, ask Decline) error {
		return ask.Offer.Remove(tx) // a request can name only what its sender sees
	})

	node := a.project.Node("Trade")
	godot.State[Offer](node.RPC("_broadcast_offer", "self", "owner", "Buyer", "Kind", "Price")).
		OnRemove(node.RPC("_broadcast_offer_gone", "self"))
	godot.Request[Propose](node.RPC("_client_request_propose"))
	godot.Request[Accept](node.RPC("_client_request_accept"))
	godot.Request[Decline](node.RPC("_client_request_decline"))
}

func (a *arena) propose(tx *deemster.Tx, from deemster.Peer, ask Propose) error {
	item, err := a.items.Get(tx, ask.Item)
	if err := check.All(err, check.Owns(tx, from, ask.Item.Entity), check.That(ask.Buyer != from && ask.Buyer.Present(tx), codeTarget)); err != nil {
		return err
	}
	if last := a.offers.AvatarRef(tx, from); last.Exists(tx) {
		if err := last.Remove(tx); err != nil {
			return err
		}
	}
	a.offers.SpawnAvatar(tx, from, Offer{Buyer: ask.Buyer, Kind: item.Kind, Price: ask.Price, item: ask.Item})
	return nil
}

func (a *arena) accept(tx *deemster.Tx, _ deemster.Peer, me player, ask Accept) error {
	offer, err := a.offers.Get(tx, ask.Offer)
	if err != nil {
		return err
	}
	seller, err := a.player(tx, ask.Offer.Owner(tx))
	if err := check.All(
		err,
		check.That(offer.Buyer == me.peer, deemster.CodeAuthority),
		check.Owns(tx, seller.peer, offer.item.Entity),
		check.Spend(&me.Gold, offer.Price),
		a.give(tx, me.peer, offer.item),
	); err != nil {
		return err
	}
	seller.Gold += offer.Price
	if seller.Equipped == offer.item {
		seller.Weapon, seller.Equipped = "", deemster.Ref[Item]{}
	}
	return ask.Offer.Remove(tx)
}
