package main

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/godot"
)

const (
	maxPower = 2
	// reachSlack allows for a target that has run on since the attacker saw it. The default suits metres.
	reachSlack = 12
)

// codeUnequipped is for an attack with a weapon that is still in the bag.
const codeUnequipped deemster.Code = "unequipped"

// Attack is intent. It does not say whether it hits, or for how much.
type Attack struct {
	Target deemster.Ref[Fighter]
	Weapon deemster.Ref[Item]
	// Power multiplies the damage, and with it the cost and the wait.
	Power int
}

// Hit is an event: something to draw. What it did to health and score is state.
type Hit struct {
	Attacker, Target deemster.Peer
	Damage           int
	Fatal            bool
}

func (a *arena) declareCombat() {
	a.hits = deemster.DeclareEvent[Hit](a.game)
	handle(a, a.attack)

	node := a.project.Node("Combat")
	godot.Request[Attack](node.RPC("_client_request_attack"))
	godot.Event[Hit](node.RPC("_broadcast_hit"))
}

func (a *arena) attack(tx *deemster.Tx, me player, ask Attack) error {
	target, err := a.player(tx, ask.Target.Owner(tx))
	if err != nil {
		return err
	}
	weapon, err := findWare(me.Weapon)
	if err := check.All(
		check.Owns(tx, me.peer, ask.Weapon.Entity), // 1. authority
		must(ask.Weapon == me.Equipped, codeUnequipped), err,
		a.fighting(tx, me), check.Alive(target.HP), // 2. existence
		must(target.Team != me.Team, codeTarget),
		check.Between(ask.Power, 1, maxPower),                                        // 3. magnitude
		check.RangeWithSlack(me.Position, target.Position, weapon.Reach, reachSlack), // 4. range
		check.Sight(a.level.Space, me.Position, target.Position),                     // 5. line of sight
		check.Cooldown(tx, &me.Reload, weapon.Every*time.Duration(ask.Power)),        // 6. cooldown
		me.exert(tx, weapon.Mana*ask.Power, weapon.Stamina*ask.Power),                // 7. resource
	); err != nil {
		return err
	}
	damage := weapon.Damage * ask.Power
	fatal := target.hurt(tx, damage)
	a.hits.Emit(tx, Hit{me.peer, target.peer, damage, fatal})
	if fatal {
		return a.scoreKill(tx, me, target)
	}
	return nil
}
