package main

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/godot"
)

// Footstep, like the other cosmetics, is the client's to decide and changes no state. The server relays it
// unreliably, inside its bounds and its rate, under the true sender.
type Footstep struct{}

// MuzzleFlash is drawn whether or not an attack hits.
type MuzzleFlash struct {
	Angle float64 `deemster:"min=-3.15,max=3.15"`
}

// Emote is one of the client's three.
type Emote struct {
	Index int `deemster:"min=0,max=2"`
}

func (a *arena) declareCosmetics() {
	deemster.HandleRelay[Footstep](a.game, nil).Limit(10, time.Second).Unreliable()
	deemster.HandleRelay[MuzzleFlash](a.game, nil).Limit(10, time.Second).Unreliable()
	deemster.HandleRelay[Emote](a.game, nil).Limit(3, time.Second).Unreliable()

	node := a.project.Node("Cosmetics")
	godot.Request[Footstep](node.RPC("_relay_footstep"))
	godot.Request[MuzzleFlash](node.RPC("_relay_muzzle_flash"))
	godot.Request[Emote](node.RPC("_relay_emote"))
}
