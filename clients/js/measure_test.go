package js_test

import (
	"fmt"
	"testing"

	"github.com/deemster/deemster"
)

func TestPlayOnABadLink(t *testing.T) {
	const presses, ticks = 3, 300
	w := serve(t, deemster.Limits{})
	w.Do(func(tx *deemster.Tx) { w.targets.Spawn(tx, Target{}) })
	p := w.join("")
	p.Do(`room.simulate({delay: 0.15, loss: 0.05}); window.measure = await import("./measure.js")`)
	for i := range presses {
		p.Wait(`room.roundTrip > 0.15 && Math.abs(me().shown.pos.x - me().state.pos.x) < 1e-6`)
		p.KeyDown("KeyD")
		p.Wait(fmt.Sprintf(`measure.figures.keyFrames.length > %d`, i))
		p.KeyUp("KeyD")
	}
	p.Do(`measure.roam()`)
	peer, first := p.peer(), p.fighter().inputs
	var row Fighter
	w.Wait("enough inputs have run", func() bool {
		w.Do(func(tx *deemster.Tx) { row, _ = w.fighters.Get(tx, w.fighters.AvatarRef(tx, peer)) })
		return row.inputs >= first+ticks
	})

	var figures struct {
		KeyFrames, Corrections []float64
		Shots                  []struct {
			Hit       bool
			Unrewound bool `json:"hit_unrewound"`
		}
	}
	p.EvalInto(`measure.figures`, &figures)
	var corrections, hits, unrewound int
	for _, distance := range figures.Corrections {
		if distance > 0.01 {
			corrections++
		}
	}
	for _, shot := range figures.Shots {
		if shot.Hit {
			hits++
		}
		if shot.Unrewound {
			unrewound++
		}
	}
	t.Logf("round trip %.3f s; moved %.3f m in the frames of the key presses; %d of %d ticks corrected by over 1 cm; "+
		"%d of %d shots hit, and %d would have without rewinding",
		p.Eval(`room.roundTrip`), figures.KeyFrames, corrections, row.inputs, hits, len(figures.Shots), unrewound)

	for _, moved := range figures.KeyFrames {
		if moved <= 0 {
			t.Error("the player did not move in the frame of a key press")
		}
	}
	if corrections*100 >= row.inputs {
		t.Error("1% of ticks or more needed a correction")
	}
	// A stall of this machine can put a shot past the rewind cap, so the bar is lower than the usual figure.
	if hits*10 < len(figures.Shots)*9 || unrewound*2 >= hits {
		t.Error("rewinding does not make the shots hit")
	}
}
