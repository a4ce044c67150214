package main

import (
	"slices"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/godot"
)

const startingGold = 100

// The kinds of item.
const sword, bow, staff, potion = "sword", "bow", "staff", "potion"

// Ware is all that the game knows of a kind of item. Clients ask for it rather than keep a copy.
type Ware struct {
	Kind          string
	Price, Damage int
	Mana, Stamina int
	Reach         float64
	Every         time.Duration
}

var wares = []Ware{
	{Kind: sword, Price: 30, Damage: 25, Stamina: 10, Reach: 70, Every: 400 * time.Millisecond},
	{Kind: bow, Price: 60, Damage: 15, Stamina: 12, Reach: 380, Every: 500 * time.Millisecond},
	{Kind: staff, Price: 120, Damage: 30, Mana: 20, Reach: 280, Every: 800 * time.Millisecond},
	{Kind: potion, Price: 20},
}

func findWare(kind string) (Ware, error) {
	i := slices.IndexFunc(wares, func(w Ware) bool { return w.Kind == kind })
	if i < 0 {
		return Ware{}, deemster.Refuse(codeKind, "kind", kind)
	}
	return wares[i], nil
}

// Wallet is private, and the audit log follows its every change.
type Wallet struct {
	Gold int `deemster:"see=owner,min=0,audit"`
}

// Browse is a query. Its answer, a Catalogue, goes to the asker alone.
type Browse struct{}

// Catalogue is what the shop sells.
type Catalogue struct{ Wares []Ware }

// Buy names a kind of item. The price is the server's.
type Buy struct {
	Kind string `deemster:"maxlen=16"`
}

func (a *arena) declareShop() {
	a.wallets = perPlayer(a.game, Wallet{Gold: startingGold})
	deemster.HandleQuery(a.game, func(*deemster.Tx, deemster.Peer, Browse) (Catalogue, error) {
		return Catalogue{wares}, nil
	}).Limit(tickRate, time.Second)
	deemster.HandleAvatar(a.game, a.player, a.buy).TellRefusals()

	node := a.project.Node("Shop")
	godot.State[Wallet](node.RPC("_broadcast_gold", "Gold"))
	godot.Request[Browse](node.RPC("_client_request_catalogue"))
	godot.Event[Catalogue](node.RPC("_answer_catalogue"))
	godot.Request[Buy](node.RPC("_client_request_buy"))
}

func (a *arena) buy(tx *deemster.Tx, _ deemster.Peer, me player, ask Buy) error {
	ware, err := findWare(ask.Kind)
	if err != nil {
		return err
	}
	// If either fails, both are undone.
	return check.All(check.Spend(&me.Gold, ware.Price), a.give(tx, me.peer, a.items.Spawn(tx, Item{ware.Kind})))
}
