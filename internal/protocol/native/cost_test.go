package native_test

import (
	"fmt"
	"testing"

	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/protocol/native/wire"
)

func TestASteadyTickAllocatesNothingOnTheServer(t *testing.T) {
	for _, limit := range []int{0, 1500} {
		t.Run(fmt.Sprint("budget ", limit), func(t *testing.T) {
			r := newRig(t)
			r.units.SeenWithin(1e6, 0)
			r.units.SlowBeyond(50, 5)
			r.start(budget(limit))
			for i := range 100 {
				r.spawn(Unit{Pos: geom.Vec2{X: float64(i)}, speed: geom.FromAngle(float64(i)).Scale(0.1)})
			}
			conns := []*bare{r.greet(""), r.greet(""), r.greet("")}
			const moveKind = 2 // after Claim and Release
			east := []byte{6: 0xf0, 7: 0x3f, 15: 0}
			frame, message := wire.Frame{Inputs: []wire.Input{{Kind: moveKind, Value: east}}}, []byte(nil)
			tick := func() {
				r.Live.Step()
				frame.Number, frame.FirstInput, frame.Ack = frame.Number+1, frame.FirstInput+1, frame.Add(r.Room.Steps())
				message = frame.Append(message[:0])
				for _, conn := range conns {
					conn.Receive(message)
				}
			}
			ticks := func() {
				for range 100 {
					tick()
				}
			}
			for range 5 {
				ticks()
			}
			want(t, "allocations in 100 ticks", testing.AllocsPerRun(10, ticks), 0)
			want(t, "refusals, and the last snapshot", []any{len(r.Audit), stepOf(conns[0].last)}, []any{0, r.Room.Steps()})
		})
	}
}
