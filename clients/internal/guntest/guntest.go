// Package guntest is the game with which the clients' presses and predicted spawns are tested. Each client's tests repeat its two steps.
package guntest

import (
	"math"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/predict"
)

type (
	// Gunner is a player.
	Gunner struct {
		X      float64          `deemster:"predict"`
		Reload predict.Cooldown `deemster:"predict"`
	}
	// Trigger is a gunner's input.
	Trigger struct {
		Speed float64
		Fire  bool `deemster:"press"`
	}
	// Bullet flies until it reaches End.
	Bullet struct {
		X   float64 `deemster:"predict,step=0.01"`
		End float64
	}
	// Bang is heard as a bullet is fired.
	Bang struct{ X float64 }
	// Thud is heard as a bullet lands.
	Thud struct{}
)

// Rate is the game's ticks in a second.
const Rate = 32

const reload, bulletSpeed, bulletRange = time.Second / 4, 32, 12

// Aim is the step of a gunner's input.
func Aim(tick predict.Tick, g *Gunner, input Trigger) {
	g.X += input.Speed * tick.Delta()
	if input.Fire && g.Reload.Left(tick) == 0 {
		g.Reload.Start(tick, reload)
		tick.Spawn(Bullet{g.X, g.X + bulletRange})
		tick.Emit(Bang{g.X})
	}
}

// Fly is a bullet's own step.
func Fly(tick predict.Tick, b *Bullet) {
	b.X += bulletSpeed * tick.Delta()
	if b.X >= b.End {
		tick.Emit(Thud{})
		tick.Remove()
	}
}

// Declare gives a game the rules. Its guns do not fire at the place jammed, which no client knows. It calls fired for each bullet.
func Declare(game *deemster.Game, jammed float64, fired func()) {
	game.SetTickRate(Rate)
	gunners, bullets := deemster.Declare[Gunner](game), deemster.Declare[Bullet](game)
	deemster.DeclareEvent[Bang](game)
	deemster.DeclareEvent[Thud](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		gunners.SpawnAvatar(tx, peer, Gunner{})
		return nil
	})
	deemster.HandleInput(gunners, func(tx *deemster.Tx, self deemster.Ref[Gunner], gunner *Gunner, input Trigger) error {
		before := gunner.Reload
		input.Fire = input.Fire && math.Abs(gunner.X-jammed) > 0.5
		Aim(tx.Predict(self.Entity), gunner, input)
		if gunner.Reload != before {
			fired()
		}
		return nil
	})
	bullets.OnTick(func(tx *deemster.Tx, self deemster.Ref[Bullet], bullet *Bullet) error {
		Fly(tx.Predict(self.Entity), bullet)
		return nil
	})
}
