package main

import (
	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
)

// Distances are in pixels, and times in seconds.
const (
	fighterRadius = 16
	runSpeed      = 220
	acceleration  = 1800
)

// Fighter is a player's body, and the only scene that the server spawns. The scene has a synchronizer for
// each owner: the server's has the first two fields, and the player's has the cosmetic ones.
type Fighter struct {
	Position geom.Vec2 `deemster:"predict,step=0.01"`
	Velocity geom.Vec2 `deemster:"predict,step=0.01"`
	// Life counts respawns, so that a rewound shot at a corpse cannot hurt its player's next life.
	Life int

	// No rule reads these two, so a lie about them gains nothing.
	Look      float64 `deemster:"write=owner,min=-3.15,max=3.15"`
	Animation int     `deemster:"write=owner,min=0,max=2"`

	input geom.Vec2
}

// Steer is the input: the direction that a player holds. The page numbers one for each tick, and the Godot
// client's stands until its next. Either way one runs in a tick, so sending more is no faster.
type Steer struct{ Direction geom.Vec2 }

func (a *arena) declareMovement() {
	a.fighters = deemster.Declare[Fighter](a.game)
	a.game.OnJoin(a.enter)
	deemster.HandleInput(a.fighters, a.move)

	godot.Spawn[Fighter](a.project, "res://world/fighter.tscn").NamedByOwner("").OwnerAuthority("OwnerSync")
	godot.Request[Steer](a.project.Node("Movement").RPC("_client_request_steer"))
}

func (a *arena) enter(tx *deemster.Tx, peer deemster.Peer) error {
	member, err := a.members.Avatar(tx, peer)
	if err != nil {
		return err
	}
	a.fighters.SpawnAvatar(tx, peer, Fighter{Position: a.spawnPoint(tx, member.Team)})
	return nil
}

func (a *arena) spawnPoint(tx *deemster.Tx, team Team) geom.Vec2 {
	markers := a.level.Group(spawnGroups[team])
	return markers[tx.Rand().IntN(len(markers))].Position
}

func (a *arena) move(tx *deemster.Tx, self deemster.Ref[Fighter], _ *Fighter, input Steer) error {
	me, err := a.player(tx, self.Owner(tx))
	if err := check.All(err, check.Magnitude(input.Direction, 1)); err != nil {
		return err
	}
	me.input = input.Direction
	if a.fighting(tx, me) != nil {
		me.input = geom.Vec2{}
	}
	me.Position, me.Velocity = step(me.Position, me.Velocity, me.input, tx.Delta(), a.level.Space)
	return nil
}

// step is all of movement: it returns the next position and velocity. It is pure, so whoever has the same walls
// and inputs can work out the same path, as web/movement.js does.
func step(position, velocity, input geom.Vec2, dt float64, walls *geom.Space[geom.Vec2]) (geom.Vec2, geom.Vec2) {
	velocity = velocity.MoveToward(input.Scale(runSpeed), acceleration*dt)
	slide := walls.Move(geom.Circle(geom.Vec2{}, fighterRadius), position, velocity.Scale(dt), geom.Filter{})
	return slide.Pos, slide.Clip(velocity)
}
