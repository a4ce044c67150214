package main

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
)

const (
	coins, coinsGold = "coins", 25
	pickupReach      = 48
	restockTime      = 15 * time.Second
)

// Pickup is coins or a potion on the floor. As a timer, it is one that is due back.
type Pickup struct {
	Kind     string
	Position geom.Vec2
}

// Take asks for a pick-up. Requests are judged one at a time, so the second taker finds it gone.
type Take struct{ Pickup deemster.Ref[Pickup] }

func (a *arena) declarePickups() {
	a.pickups = deemster.Declare[Pickup](a.game)
	a.game.OnStart(func(tx *deemster.Tx) error {
		for _, kind := range []string{coins, potion} {
			for _, marker := range a.level.Group(kind) {
				a.pickups.Spawn(tx, Pickup{kind, marker.Position})
			}
		}
		return nil
	})
	a.restocks = deemster.DeclareTimer[Pickup](a.game)
	a.restocks.OnFire(func(tx *deemster.Tx, due Pickup) error {
		a.pickups.Spawn(tx, due)
		return nil
	})
	deemster.HandleAvatar(a.game, a.player, a.take).TellRefusals()

	node := a.project.Node("Pickups")
	godot.State[Pickup](node.RPC("_broadcast_pickup", "self", "Kind", "Position")).OnRemove(node.RPC("_broadcast_pickup_gone", "self"))
	godot.Request[Take](node.RPC("_client_request_take"))
}

func (a *arena) take(tx *deemster.Tx, _ deemster.Peer, me player, ask Take) error {
	pickup, err := a.pickups.Get(tx, ask.Pickup)
	if err := check.All(
		err,
		a.fighting(tx, me),
		check.Range(me.Position, pickup.Position, pickupReach),
		check.Sight(a.level.Space, me.Position, pickup.Position),
	); err != nil {
		return err
	}
	if pickup.Kind == coins {
		me.Gold += coinsGold
	} else if err := a.give(tx, me.peer, a.items.Spawn(tx, Item{pickup.Kind})); err != nil {
		return err
	}
	a.restocks.After(tx, restockTime, pickup)
	return ask.Pickup.Remove(tx)
}
