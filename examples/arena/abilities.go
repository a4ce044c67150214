package main

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/godot"
)

const healEvery, healMana, healHP = 8 * time.Second, 40, 35

// Abilities holds the cooldown that is not predicted. It runs on through death.
type Abilities struct {
	Heal deemster.Cooldown `deemster:"see=owner"`
}

// Heal asks to turn mana into health. It has no amount, so there is none to lie about.
type Heal struct{}

func (a *arena) declareAbilities() {
	a.abilities = perPlayer(a.game, Abilities{})
	deemster.HandleAvatar(a.game, a.player, a.heal).TellRefusals()

	node := a.project.Node("Abilities")
	godot.State[Abilities](node.RPC("_broadcast_heal_cooldown", "Heal"))
	godot.Request[Heal](node.RPC("_client_request_heal"))
}

func (a *arena) heal(tx *deemster.Tx, _ deemster.Peer, me player, _ Heal) error {
	if err := check.All(a.fighting(tx, me), check.Cooldown(tx, &me.Heal, healEvery), me.exert(tx, healMana, 0)); err != nil {
		return err
	}
	me.heal(healHP)
	return nil
}
