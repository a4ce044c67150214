// Outpost hosts a small persistent 3D world for the Godot client in ./godot. Each file is one domain: its tables,
// its requests and its rules.
package main

import (
	"github.com/deemster/deemster"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/seat"
	"github.com/deemster/deemster/store"
)

const (
	tickRate = 30
	// Those further apart than this do not see each other.
	sightRadius, sightMargin = 150, 10
)

func main() {
	deemster.Main(newOutpost().game, deemster.Config{Listen: ":7500", Login: login.Guest{}, Store: store.At("outpost.db")})
}

// outpost holds declarations. All state is in the tables, where a transaction can undo it.
type outpost struct {
	game *deemster.Game

	planets *deemster.Table[Planet]
	blocks  *deemster.Table[Block]
	players *deemster.Table[Player]
	props   *deemster.Table[Prop]
	trucks  *deemster.Table[Truck]
	seats   *seat.Table

	jumps    *deemster.Event[Jumped]
	landings *deemster.Event[Landed]
	unseats  *deemster.Event[Unseated]
}

func newOutpost() *outpost {
	o := &outpost{game: deemster.NewGame("outpost")}
	o.game.SetTickRate(tickRate)

	// Hooks and ticks run in this order.
	o.declareLevel()
	o.declarePlayers()
	o.declareMovement()
	o.declareNPCs()
	o.declareTruck()
	o.declareProps()
	o.declareTool()
	o.declareScreens()
	o.declareUse()
	return o
}

// player is a row that is ready to edit, and its name.
type player struct {
	*Player
	ref deemster.Ref[Player]
}

func (o *outpost) player(tx *deemster.Tx, peer deemster.Peer) (player, error) {
	ref := o.players.AvatarRef(tx, peer)
	row, err := o.players.Edit(tx, ref)
	return player{row, ref}, err
}

// as acts for a player outside its own requests.
func (o *outpost) as(tx *deemster.Tx, peer deemster.Peer, act func(me player) error) error {
	me, err := o.player(tx, peer)
	if err != nil {
		return err
	}
	return act(me)
}

// eachTick adds work for every player, NPCs included.
func (o *outpost) eachTick(work func(tx *deemster.Tx, me player) error) {
	o.players.OnTick(func(tx *deemster.Tx, ref deemster.Ref[Player], row *Player) error { return work(tx, player{row, ref}) })
}
