package shottest

import (
	"math"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
)

// A target strafes at speed, in metres a second, and so covers its radius in little more than a tick.
const speed, radius = 5, 0.2

type (
	// Target is what is shot at.
	Target struct {
		Pos geom.Vec2 `deemster:"step=0.01"`
		// Clock is the room's, so that a shot can say how old its view was.
		Clock float64 `deemster:"step=0.001"`
	}
	// Shoot is a shot at the place and the clock that a target showed.
	Shoot struct {
		At      deemster.Ref[Target]
		Aim     geom.Vec2
		Clock   float64
		Stalled bool
	}
)

// Range is the part of a game in which a client shoots at a target.
type Range struct {
	Shots   Tally
	targets *deemster.Table[Target]
}

// DeclareRange adds the table and the request to a game.
func DeclareRange(game *deemster.Game) *Range {
	r := &Range{targets: deemster.Declare[Target](game)}
	r.targets.OnTick(func(tx *deemster.Tx, _ deemster.Ref[Target], row *Target) error {
		row.Pos.X = speed * math.Abs(math.Mod(tx.Now().Seconds(), 1.4)-0.7)
		row.Clock = tx.Now().Seconds()
		r.Shots.Tick()
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, ask Shoot) error {
		now, err := r.targets.Get(tx, ask.At)
		if err != nil {
			return err
		}
		then, err := r.targets.Rewound(tx, ask.At)
		r.Shots.Add(now.Clock-ask.Clock, ask.Stalled, then.Pos.Dist(ask.Aim) <= radius, now.Pos.Dist(ask.Aim) <= radius)
		return err
	})
	return r
}

// Open spawns the target.
func (r *Range) Open(tx *deemster.Tx) { r.targets.Spawn(tx, Target{}) }
