package main

import (
	"time"

	"github.com/deemster/deemster"
)

// Account is a player in every room. Its saved fields are all that lasts.
type Account struct {
	Name   string `deemster:"save"`
	Rating int    `deemster:"save"`
	Scrap  int    `deemster:"save,see=owner,min=0"`
	Gems   int    `deemster:"save,see=owner,min=0"`
	Armour int    `deemster:"save,min=0"`

	// Order is what the player pays for next at the shop.
	Order string `deemster:"save,see=owner"`

	NextDaily time.Time         `deemster:"save,see=owner"`
	Crafting  deemster.Cooldown `deemster:"save,see=owner"`
	Craft     deemster.TimerID  `deemster:"save,see=nobody"`

	Mate, InvitedBy deemster.Peer
	Searching       bool
}

// News tells a player of something that ended after its request was answered.
type News struct{ Text string }

func (r *raid) declareAccounts() {
	r.accounts = deemster.Declare[Account](r.game)
	r.news = deemster.DeclareEvent[News](r.game)
	r.game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		r.accounts.SpawnAvatar(tx, peer, Account{Rating: 1000, Order: orderAfter(peer.Identity(tx))})
		return nil
	})
}
