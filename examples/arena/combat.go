package main

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/examples/arena/rules"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
)

const (
	maxPower = 2
	// reachSlack allows for an attacker who is a few ticks further on its own screen. The default suits metres.
	reachSlack = 12
	aimSlack   = 4
	// trailTime is how far behind a running target a shot may land if the target was not rewound, in seconds.
	trailTime = 0.2
)

const (
	// codeUnequipped is for an attack with a weapon that is still in the bag.
	codeUnequipped deemster.Code = "unequipped"
	// codeMissed is for an attack that is aimed where its target was not.
	codeMissed deemster.Code = "missed"
)

// Attack is intent. It does not say whether it hits, or for how much.
type Attack struct {
	Target deemster.Ref[Fighter]
	Weapon deemster.Ref[Item]
	// Power multiplies the damage, and with it the cost and the wait.
	Power int
	// Aim is the point at which the line of fire passes nearest to the target.
	Aim geom.Vec2
}

// Hit is an event: something to draw. What it did to health and score is state.
type Hit struct {
	Attacker, Target deemster.Peer
	Damage           int
	Fatal            bool
	// Rewound is how far the target had moved from where the attacker saw it.
	Rewound float64
}

func (a *arena) declareCombat() {
	a.hits = deemster.DeclareEvent[Hit](a.game)
	deemster.HandleAvatar(a.game, a.player, a.attack).TellRefusals()

	node := a.project.Node("Combat")
	godot.Request[Attack](node.RPC("_client_request_attack"))
	godot.Event[Hit](node.RPC("_broadcast_hit", "Attacker", "Target", "Damage", "Fatal"))
}

func (a *arena) attack(tx *deemster.Tx, _ deemster.Peer, me player, ask Attack) error {
	target, err := a.player(tx, ask.Target.Owner(tx))
	if err != nil {
		return err
	}
	seen, err := a.fighters.Rewound(tx, ask.Target) // as it was on the attacker's screen
	if err != nil {
		return err
	}
	weapon, err := findWare(me.Weapon)
	if err := check.All(
		check.Owns(tx, me.peer, ask.Weapon.Entity), // 1. authority
		check.That(ask.Weapon == me.Equipped, codeUnequipped), err,
		a.fighting(tx, me), check.Alive(target.HP), // 2. existence
		check.That(seen.Life == target.Life, check.CodeDead),
		check.That(target.Team != me.Team, codeTarget),
		check.Between(ask.Power, 1, maxPower),                                      // 3. magnitude
		check.RangeWithSlack(me.Position, seen.Position, weapon.Reach, reachSlack), // 4. range
		check.Sight(a.level.Space, me.Position, seen.Position),                     // 5. line of sight
		check.That(hitbox(seen, *target.Fighter).Contains(ask.Aim), codeMissed),
		check.Cooldown(tx, &me.Reload, weapon.Every*time.Duration(ask.Power)), // 6. cooldown
		me.exert(tx, weapon.Mana*ask.Power, weapon.Stamina*ask.Power),         // 7. resource
	); err != nil {
		return err
	}
	return a.strike(tx, me, target, weapon.Damage*ask.Power, seen.Position.Dist(target.Position))
}

func (a *arena) strike(tx *deemster.Tx, me, target player, damage int, rewound float64) error {
	fatal := target.hurt(tx, damage)
	a.hits.Emit(tx, Hit{me.peer, target.peer, damage, fatal, rewound})
	if fatal {
		return a.scoreKill(tx, me, target)
	}
	return nil
}

// hitbox is where a shot must land. A stock Godot client does not say what it saw, so Rewound gives it the present,
// which is a round trip ahead of its screen. It may hit the ground that the target has just run over instead.
func hitbox(seen, now Fighter) geom.Shape2 {
	tail := seen.Position
	if seen.Position == now.Position {
		tail = tail.Sub(now.Velocity.Scale(trailTime))
	}
	return geom.Capsule(tail, seen.Position, rules.FighterRadius+aimSlack)
}
