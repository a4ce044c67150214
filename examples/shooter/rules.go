package main

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/geom"
)

// Distances are in pixels, and speeds in pixels a second.
const (
	playerSpeed = 300
	reloadTime  = 200 * time.Millisecond

	enemySize, enemySpeed, enemyHP = 64, 40, 30
	leftEdge, rightEdge            = 100, 1050
	waveSize, waveDelay            = 3, 10 * time.Second

	bulletRadius, bulletSpeed, bulletDamage = 8, 600, 10
	muzzle, topEdge                         = 48, -50
)

// startLine is where a client may choose to begin.
var startLine = geom.Box2{Min: geom.Vec2{X: 200, Y: 560}, Max: geom.Vec2{X: 950, Y: 560}}

// Player is moved by its owner. Position is the server's copy, which keeps to the speed limit.
type Player struct {
	Position geom.Vec2 `deemster:"write=owner,step=0.1"`
	leash    check.Leash[geom.Vec2]
	reload   deemster.Cooldown
}

// Enemy walks from side to side.
type Enemy struct {
	Position geom.Vec2 `deemster:"step=0.1"`
	HP       int       `deemster:"min=0"`
	velocity float64
}

// Bullet flies up.
type Bullet struct {
	Position geom.Vec2 `deemster:"step=0.1"`
}

// Shoot asks for a shot. It says nothing else, so there is nothing in it to lie about.
type Shoot struct{}

// Wave is the timer that brings new enemies.
type Wave struct{}

type shooter struct {
	game    *deemster.Game
	players *deemster.Table[Player]
	enemies *deemster.Table[Enemy]
	bullets *deemster.Table[Bullet]
	waves   *deemster.Timer[Wave]
}

func newShooter() shooter {
	game := deemster.NewGame("shooter")
	game.SetTickRate(60)
	s := shooter{
		game:    game,
		players: deemster.Declare[Player](game),
		enemies: deemster.Declare[Enemy](game),
		bullets: deemster.Declare[Bullet](game),
		waves:   deemster.DeclareTimer[Wave](game),
	}
	game.OnStart(func(tx *deemster.Tx) error { return s.sendWave(tx, Wave{}) })
	game.OnJoin(s.join)
	deemster.HandleAvatar(game, s.players.Avatar, s.shoot).TellRefusals()
	check.LimitSpeed(s.players, check.Speed{Max: playerSpeed}, func(p *Player) (*geom.Vec2, *check.Leash[geom.Vec2]) {
		return &p.Position, &p.leash
	})
	s.players.SeenIf(started)
	s.enemies.OnTick(walk)
	s.bullets.OnTick(s.fly)
	s.waves.OnFire(s.sendWave)
	return s
}

func (s shooter) join(tx *deemster.Tx, peer deemster.Peer) error {
	var player Player
	player.leash.Permit(tx, startLine)
	s.players.SpawnAvatar(tx, peer, player)
	return nil
}

// started hides a player from the others until it has picked its start, so that it never slides in from a corner.
func started(_ *deemster.Tx, _ deemster.Peer, _ deemster.Ref[Player], player Player) bool {
	return player.leash.Placed() == nil
}

func (s shooter) shoot(tx *deemster.Tx, _ deemster.Peer, me *Player, _ Shoot) error {
	if err := check.All(me.leash.Placed(), check.CooldownWithSlack(tx, &me.reload, reloadTime, 0)); err != nil {
		return err
	}
	s.bullets.Spawn(tx, Bullet{Position: me.Position.Sub(geom.Vec2{Y: muzzle})})
	return nil
}

func (s shooter) sendWave(tx *deemster.Tx, _ Wave) error {
	for i := range waveSize {
		at := geom.Vec2{X: float64(250 + 300*i), Y: float64(100 + 100*i)}
		s.enemies.Spawn(tx, Enemy{Position: at, HP: enemyHP, velocity: enemySpeed})
	}
	return nil
}

func walk(tx *deemster.Tx, _ deemster.Ref[Enemy], enemy *Enemy) error {
	x := enemy.Position.X + enemy.velocity*tx.Delta()
	enemy.Position.X = min(max(x, leftEdge), rightEdge)
	if enemy.Position.X != x {
		enemy.velocity = -enemy.velocity
	}
	return nil
}

func (s shooter) fly(tx *deemster.Tx, self deemster.Ref[Bullet], bullet *Bullet) error {
	bullet.Position.Y -= bulletSpeed * tx.Delta()
	for target, enemy := range s.enemies.All(tx) {
		if geom.BoxAt(enemy.Position, geom.Vec2{X: enemySize, Y: enemySize}).Dist(bullet.Position) <= bulletRadius {
			return check.All(self.Remove(tx), s.hit(tx, target))
		}
	}
	if bullet.Position.Y < topEdge {
		return self.Remove(tx)
	}
	return nil
}

func (s shooter) hit(tx *deemster.Tx, target deemster.Ref[Enemy]) error {
	enemy, err := s.enemies.Edit(tx, target)
	if err != nil {
		return err
	}
	enemy.HP = max(enemy.HP-bulletDamage, 0)
	if enemy.HP > 0 {
		return nil
	}
	if s.enemies.Count(tx) == 1 {
		s.waves.After(tx, waveDelay, Wave{})
	}
	return target.Remove(tx)
}
