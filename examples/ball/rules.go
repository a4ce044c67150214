package main

import (
	"math"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/geom"
)

// The court is 600 units square, and speeds are in units a second. web/physics.js has the same numbers.
const (
	low, high        = 30, 570 // where the ball's centre is when it touches a wall
	cruise, maxSpeed = 160, 1200
	easing           = 0.8
	safeTime         = 500 * time.Millisecond
)

// Ball is simulated by its holder, or by the server while it has none.
type Ball struct {
	Position geom.Vec2 `deemster:"write=holder,min=30,max=570,step=0.1"`
	Velocity geom.Vec2 `deemster:"write=holder"`
	// Safe keeps a new holder from losing the ball at once.
	Safe deemster.Cooldown
}

func newGame() *deemster.Game {
	game := deemster.NewGame("ball")
	balls := deemster.Declare[Ball](game)
	game.OnStart(func(tx *deemster.Tx) error {
		balls.Spawn(tx, Ball{Position: geom.Vec2{X: 300, Y: 300}, Velocity: geom.FromAngle(0.6).Scale(cruise)})
		return nil
	})
	balls.Share(func(tx *deemster.Tx, _ deemster.Peer, ref deemster.Ref[Ball], _ Ball) error {
		ball, err := balls.Edit(tx, ref)
		if err != nil {
			return err
		}
		return check.Cooldown(tx, &ball.Safe, safeTime)
	})
	deemster.OnReport(balls, func(ball *Ball) *geom.Vec2 { return &ball.Velocity }, judgeThrow)
	balls.OnTick(func(tx *deemster.Tx, ref deemster.Ref[Ball], ball *Ball) error {
		if ref.Holder(tx) == 0 {
			ball.roll(tx.Delta())
		}
		return nil
	})
	return game
}

func judgeThrow(_ *deemster.Tx, _ deemster.Peer, _ *Ball, velocity geom.Vec2) (geom.Vec2, error) {
	return velocity, check.Magnitude(velocity, maxSpeed)
}

// roll eases the ball towards its cruising speed, so that it never stops, and bounces it off the walls.
func (b *Ball) roll(dt float64) {
	speed := cruise + (b.Velocity.Len()-cruise)*math.Exp(-easing*dt)
	velocity := geom.FromAngle(b.Velocity.Angle()).Scale(speed)
	b.Position.X, b.Velocity.X = bounce(b.Position.X+velocity.X*dt, velocity.X)
	b.Position.Y, b.Velocity.Y = bounce(b.Position.Y+velocity.Y*dt, velocity.Y)
}

func bounce(at, velocity float64) (float64, float64) {
	switch {
	case at < low:
		return 2*low - at, -velocity
	case at > high:
		return 2*high - at, -velocity
	}
	return at, velocity
}
