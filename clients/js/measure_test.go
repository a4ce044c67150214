package js_test

import (
	"fmt"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/clients/internal/shottest"
)

// It is not parallel, since the opening of other pages would stall it.
func TestPlayOnABadLink(t *testing.T) {
	const presses = 3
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
	var shots shottest.Tally
	w.Wait("enough inputs have run, and enough shots have been judged", func() bool {
		w.Do(func(tx *deemster.Tx) {
			row, _ = w.fighters.Get(tx, w.fighters.AvatarRef(tx, peer))
			shots = w.shots
		})
		return row.inputs >= first+shottest.Ticks() && shots.Enough()
	})

	var figures struct{ KeyFrames, Corrections []float64 }
	p.EvalInto(`measure.figures`, &figures)
	var corrections int
	for _, distance := range figures.Corrections {
		if distance > 0.01 {
			corrections++
		}
	}
	t.Logf("round trip %.3f s; moved %.3f m in the frames of the key presses; %d of %d ticks corrected by over 1 cm",
		p.Eval(`room.roundTrip`), figures.KeyFrames, corrections, row.inputs)

	for _, moved := range figures.KeyFrames {
		if moved <= 0 {
			t.Error("the player did not move in the frame of a key press")
		}
	}
	shots.CheckCorrections(t, corrections, row.inputs)
	shots.Check(t)
}
