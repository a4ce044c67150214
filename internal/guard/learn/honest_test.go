package learn

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/gateway/defs"
	"github.com/deemster/deemster/internal/guard/judge"
	"github.com/deemster/deemster/internal/protocol/godot/variant"
	"github.com/deemster/deemster/internal/protocol/godot/wire"
)

// An evening is one client's play in one room.
type evening struct {
	t       *testing.T
	room    *judge.Room
	client  *judge.Client
	refused []string
}

func newEvening(t *testing.T, room *judge.Room) *evening {
	room.Nesting, room.Nodes, room.Now = 8, 64, time.Second
	e := &evening{t: t, room: room}
	e.client = room.Add(1001, func(r judge.Refusal) { e.refused = append(e.refused, r.What+": "+r.Code) })
	return e
}

// underDraft learns from some play, and returns a new evening under the draft.
func underDraft(t *testing.T, play func(*evening)) *evening {
	t.Helper()
	var learner Learner
	play(newEvening(t, &judge.Room{Witness: learner.Witness}))
	text, _ := learner.Draft(nil)
	t.Logf("%s", text)
	rules, err := defs.ParseRules("rules.json", text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return newEvening(t, &judge.Room{Rules: rules})
}

func (e *evening) encode(values ...any) (compact []byte) {
	for _, value := range values {
		var err error
		compact, err = variant.AppendCompact(compact, value)
		if err != nil {
			e.t.Fatal(err)
		}
	}
	return compact
}

func (e *evening) call(path string, args ...any) {
	e.client.Judge(wire.Server, wire.KindRPC, wire.AppendRPC(nil, wire.RPC{Path: []byte(path), Count: uint8(len(args)), Args: e.encode(args...)}))
}

// sync sends a property for 20 seconds, as a function of the time.
func (e *evening) sync(at func(seconds float64) any) {
	const frame, frames = 20 * time.Millisecond, 1000
	e.client.Judge(wire.Server, wire.KindSimplifyPath, wire.AppendSimplifyPath(nil, 1, wire.Checksum(nil), "World/1001/Sync"))
	for i := range frames {
		e.room.Now += frame
		header := wire.AppendSyncHeader(nil, uint16(i+1))
		e.client.Judge(wire.Server, wire.KindSync, wire.AppendSyncEntry(header, wire.ByPath|1, e.encode(at(float64(i)*frame.Seconds()))))
	}
}

func TestDraftAllowsLivelierPlayAndStopsACheat(t *testing.T) {
	type property = func(seconds float64) any
	wave := func(size, pace, s float64) float64 { return size * math.Sin(pace*s) }
	for name, c := range map[string]struct {
		learned, later property
		refusal        string
	}{
		"a camera is flicked": {
			learned: func(s float64) any { return geom.Vec3{X: wave(1.5, 0.5, s)} },
			later:   func(s float64) any { return geom.Vec3{X: wave(1.5, 8, s)} },
		},
		"a camera looks up for the first time": {
			learned: func(s float64) any { return geom.Vec3{X: wave(0.1, 100, s)} },
			later:   func(s float64) any { return geom.Vec3{X: wave(1.57, 1, s)} },
		},
		"a body turns faster and further": {
			learned: func(s float64) any { return geom.Vec3{Y: wave(5, 0.5, s)} },
			later:   func(s float64) any { return geom.Vec3{Y: 10 * s} },
		},
		"a gun follows the mouse round and round": {
			learned: func(s float64) any { return wave(3, 1, s) },
			later:   func(s float64) any { return 6 * s },
		},
		"a jumper falls from higher up": {
			learned: func(s float64) any {
				s = math.Floor(10*s) / 10 // its replication_interval
				air := min(math.Mod(s, 1.13), 0.8)
				return geom.Vec2{X: wave(600, 0.5, s), Y: -400*air + 500*air*air}
			},
			later: func(s float64) any {
				air := min(s, 1.6)
				return geom.Vec2{Y: 500 * air * air}
			},
		},
		"a walker seen from above runs down too fast": {
			learned: func(s float64) any { return geom.Vec2{X: wave(600, 0.5, s), Y: wave(400, 0.7, s)} },
			later:   func(s float64) any { return geom.Vec2{Y: 1000 * s} },
			refusal: "World/1001/Sync: speed",
		},
		"packed bytes grow with the players": {
			learned: func(float64) any { return make([]byte, 2*135) },
			later:   func(float64) any { return make([]byte, 32*135) },
		},
		"an input leaves its range": {
			learned: func(s float64) any { return math.Copysign(1, wave(1, 5, s)) },
			later:   func(float64) any { return 50.0 },
			refusal: "World/1001/Sync: bounds",
		},
		"a body runs too fast": {
			learned: func(s float64) any { return geom.Vec3{Z: wave(10, 0.5, s)} },
			later:   func(s float64) any { return geom.Vec3{Z: wave(10, 5, s)} },
			refusal: "World/1001/Sync: speed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := underDraft(t, func(e *evening) { e.sync(c.learned) })
			e.sync(c.later)
			var want []string
			if c.refusal != "" {
				want = []string{c.refusal}
			}
			if got := slices.Compact(e.refused); !slices.Equal(got, want) {
				t.Errorf("the refusals are %q, want %q", got, want)
			}
		})
	}
}

func TestADraftSaysWhenAWalkWasTooShortForASpeed(t *testing.T) {
	for seconds, brief := range map[float64]bool{0.5: true, 20: false} {
		var learner Learner
		newEvening(t, &judge.Room{Witness: learner.Witness}).sync(func(s float64) any { return geom.Vec2{X: 300 * min(s, seconds)} })
		text, _ := learner.Draft(nil)
		if strings.Contains(string(text), TooBrief) != brief || strings.Contains(string(text), `"speed"`) == brief {
			t.Errorf("after a walk of %v s, the draft is %s", seconds, text)
		}
	}
}

func TestRulesOfTheHostsPlayerSpareTheNodesBesideIt(t *testing.T) {
	e := underDraft(t, func(e *evening) { e.call("World/1", "hit") })
	e.call("World/Shop", int64(7))
	e.call("World/1", int64(7))
	if want := []string{"World/1 #0: bounds"}; !slices.Equal(e.refused, want) {
		t.Errorf("the refusals are %q, want %q", e.refused, want)
	}
}

func TestOnlyANodeWithRPCsOutdatesADraft(t *testing.T) {
	announce := func(path string, rpcs ...string) []byte {
		return wire.AppendSimplifyPath(nil, 1, wire.Checksum(rpcs), path)
	}
	e := underDraft(t, func(e *evening) {
		e.client.Judge(wire.Server, wire.KindSimplifyPath, announce("Rock7", "hit"))
		e.call("Rock7")
	})
	if got := e.client.Hear(wire.KindSimplifyPath, announce("RockSpawner")); got != "" {
		t.Errorf("a spawner has outdated %q", got)
	}
	if got := e.client.Hear(wire.KindSimplifyPath, announce("Rock8", "crack", "hit")); got != "Rock*" {
		t.Errorf("a new RPC has outdated %q, want Rock*", got)
	}
}
