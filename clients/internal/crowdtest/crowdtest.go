// Package crowdtest has the crowds by which the clients' costs are measured.
package crowdtest

import (
	"math/rand/v2"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
)

const size, speed = 500, 5

// Walker goes straight, and turns about once a second.
type Walker struct {
	Pos geom.Vec2 `deemster:"position,step=0.01"`
	HP  int
	vel geom.Vec2
}

// AddWalkers adds 500 to a game. They move until *moving is false.
func AddWalkers(game *deemster.Game, moving *bool) *deemster.Table[Walker] {
	walkers := deemster.Declare[Walker](game)
	random := rand.New(rand.NewPCG(1, 0))
	game.OnStart(func(tx *deemster.Tx) error {
		for range size {
			pos := geom.Vec2{X: random.Float64()*200 - 100, Y: random.Float64()*200 - 100}
			walkers.Spawn(tx, Walker{Pos: pos, vel: geom.FromAngle(random.Float64() * 7)})
		}
		return nil
	})
	walkers.OnTick(func(tx *deemster.Tx, _ deemster.Ref[Walker], row *Walker) error {
		if !*moving {
			return nil
		}
		if random.IntN(30) == 0 {
			row.vel = geom.FromAngle(random.Float64() * 7)
		}
		row.Pos = row.Pos.Add(row.vel.Scale(speed * tx.Delta()))
		return nil
	})
	return walkers
}

// Runner turns and runs in a way that no course foretells.
type Runner struct {
	Pos geom.Vec3 `deemster:"position,step=0.01"`
	Rot geom.Quat `deemster:"step=0.001"`
	yaw float64
}

// AddRunners adds 500 to a game.
func AddRunners(game *deemster.Game) {
	runners, random := deemster.Declare[Runner](game), rand.New(rand.NewPCG(1, 0))
	game.OnStart(func(tx *deemster.Tx) error {
		for range size {
			runners.Spawn(tx, Runner{yaw: 7 * random.Float64()})
		}
		return nil
	})
	runners.OnTick(func(tx *deemster.Tx, _ deemster.Ref[Runner], row *Runner) error {
		row.yaw += 0.05 * random.NormFloat64()
		row.Rot = geom.FromAxisAngle(geom.Vec3{Y: 1}, row.yaw)
		row.Pos = row.Pos.Add(row.Rot.Rotate(geom.Vec3{Z: -speed * tx.Delta()}))
		return nil
	})
}
