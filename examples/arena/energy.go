package main

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/godot"
)

const (
	maxEnergy             = 100
	restTime, regainEvery = time.Second, 200 * time.Millisecond
	manaGain, staminaGain = 2, 6
)

// Energy pays for attacks and abilities, and comes back after a rest.
type Energy struct {
	Mana    int `deemster:"see=owner,min=0,max=100"`
	Stamina int `deemster:"see=owner,min=0,max=100"`
	rest    deemster.Cooldown
}

var fullEnergy = Energy{Mana: maxEnergy, Stamina: maxEnergy}

// exert is a check that spends. Like any write, it is undone if the request is refused.
func (e *Energy) exert(tx *deemster.Tx, mana, stamina int) error {
	e.rest.Start(tx, restTime)
	return check.All(check.Spend(&e.Mana, mana), check.Spend(&e.Stamina, stamina))
}

func (a *arena) declareEnergy() {
	a.energies = perPlayer(a.game, fullEnergy)
	a.energies.OnTick(regain)

	godot.State[Energy](a.project.Node("Energy").RPC("_broadcast_energy", "Mana", "Stamina"))
}

func regain(tx *deemster.Tx, _ deemster.Ref[Energy], e *Energy) error {
	if e.rest.Left(tx) == 0 {
		e.Mana, e.Stamina = min(e.Mana+manaGain, maxEnergy), min(e.Stamina+staminaGain, maxEnergy)
		e.rest.Start(tx, regainEvery)
	}
	return nil
}
