package probe_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
	"github.com/deemster/deemster/internal/core/world"
	"github.com/deemster/deemster/internal/observe/inspector/probe"
	"github.com/deemster/deemster/internal/protocol/godot/manifest"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/internal/testkit/fakegodot"
	"github.com/deemster/deemster/internal/testkit/netsim"
	"github.com/deemster/deemster/internal/testkit/simtest"
	"github.com/deemster/deemster/internal/transport/link"
)

type mob struct {
	Position geom.Vec2
	Heat     float64
	HP       int
}

const project = `{"format": 1, "godot": "4.6.3", "main_scene": "res://main.tscn", "scenes": {
	"res://main.tscn": {"root": "Main", "nodes": [{"path": ".", "class": "Node"},
		{"path": "Spawner", "class": "MultiplayerSpawner", "spawner": {"parent": "World", "scenes": ["res://mob.tscn"]}}]},
	"res://mob.tscn": {"root": "Mob", "nodes": [{"path": ".", "class": "Node2D"},
		{"path": "Sync", "class": "MultiplayerSynchronizer", "synchronizer": {"root": ".", "properties": [
			{"node": ".", "name": "position", "type": {"name": "Vector2"}, "spawn": true, "mode": "always"},
			{"node": ".", "name": "heat", "type": {"name": "float"}, "spawn": true, "mode": "always"},
			{"node": ".", "name": "hp", "type": {"name": "int"}, "spawn": true, "mode": "on_change"}]}}]}}}`

type noMetrics struct{}

func (noMetrics) Ticked(time.Duration)   {}
func (noMetrics) Refused(string)         {}
func (noMetrics) Carried(uint64, uint64) {}

type rig struct {
	*simtest.Sim
	*probe.Probe
}

// start has mobs that move and lose a hit point in every tick, at 50 ticks a second.
func start(t testing.TB, mobCount int) rig {
	game := deemster.NewGame("test")
	game.SetTickRate(50)
	mobs := deemster.Declare[mob](game)
	game.OnStart(func(tx *deemster.Tx) error {
		for range mobCount {
			mobs.Spawn(tx, mob{Heat: 0.1, HP: 30_000})
		}
		return nil
	})
	mobs.OnTick(func(_ *deemster.Tx, _ deemster.Ref[mob], m *mob) error {
		m.Position.X, m.HP = m.Position.X+1, m.HP-1
		return nil
	})
	bindings := godot.NewProject([]byte(project))
	godot.Spawn[mob](bindings, "res://mob.tscn")
	p := probe.New(noMetrics{}, nil)
	r := rig{simtest.Start(t, 1, game, bindings, func(config *server.Config) { config.Room.Probe = p }), p}
	r.AfterStep = p.Serve
	return r
}

// visit queues a job from another goroutine, and returns where its outcome will be.
func (r rig) visit(job func() error) chan error {
	done, before := make(chan error, 1), r.Waiting()
	go func() { done <- job() }()
	for r.Waiting() == before {
		runtime.Gosched()
	}
	return done
}

// look runs a query that takes one turn.
func look[T any](t *testing.T, r rig, query func(context.Context) (T, error)) (answer T) {
	done := r.visit(func() (err error) { answer, err = query(t.Context()); return err })
	if r.Serve(); <-done != nil {
		t.Fatal("the query failed")
	}
	return answer
}

func (r rig) dialGodot() {
	m, _ := manifest.Parse([]byte(project))
	r.DialGodot(fakegodot.Config{Manifest: m, ID: int32(2 + r.Open())})
	r.Tick(20)
}

func (r rig) dialNative() {
	room := client.New("test")
	client.Declare[mob](room)
	r.Connect(room)
	r.Tick(20)
}

func TestBytesAreChargedToTheirFields(t *testing.T) {
	// Bytes for each mob and tick. Godot sends all of an "always" list, and the native protocol only what changed.
	for name, c := range map[string]struct {
		dial  func(rig)
		bytes map[int]float64
	}{"godot": {rig.dialGodot, map[int]float64{-1: 8 + 16, 0: 12, 1: 12, 2: 3}}, "native": {rig.dialNative, map[int]float64{-1: 1, 0: 16, 2: 3}}} {
		t.Run(name, func(t *testing.T) {
			const mobs, peers = 20, 3
			r := start(t, mobs)
			for range peers {
				c.dial(r)
			}
			r.Tick(100) // until all have the same chance, so that the estimate is exact
			look(t, r, r.Traffic)
			r.Tick(150)
			got, total := look(t, r, r.Traffic), 0.0
			for _, spend := range got.Fields {
				if each := spend.Bytes / mobs / peers / 50; math.Abs(each/c.bytes[spend.Field]-1) > 0.03 {
					t.Errorf("field %d takes %v bytes, want %v", spend.Field, each, c.bytes[spend.Field])
				}
				total += spend.Bytes
			}
			seconds := look(t, r, r.Status).Seconds
			if sent := seconds[len(seconds)-1].Sent; len(got.Fields) != len(c.bytes) || math.Abs((total+got.Rest)/sent-1) > 0.01 || got.Rest > sent/10 {
				t.Errorf("%+v does not account for %v bytes a second", got, sent)
			}
			if r.Tick(400); r.Meter.Peer != 0 {
				t.Error("it goes on measuring when nobody looks")
			}
		})
	}
}

func TestRoundTripAndLossAreThePaths(t *testing.T) {
	r := start(t, 1)
	r.dialGodot()
	if r.Tick(100); *look(t, r, r.Status).Peers[0].Loss != 0 {
		t.Error("a perfect path has loss")
	}
	r.Net.Set(netsim.Conditions{Delay: 50 * time.Millisecond, Loss: 0.1})
	r.Tick(1500)
	if peer := look(t, r, r.Status).Peers[0]; *peer.RoundTrip < 100 || *peer.RoundTrip > 160 || *peer.Loss < 0.12 || *peer.Loss > 0.3 {
		t.Errorf("got %v ms and a loss of %v, want a little over 100 and about 0.19", *peer.RoundTrip, *peer.Loss)
	}
}

// counted is eyes that see everything, and count the entities that they are asked about.
type counted struct {
	world.Visibility
	asked int
}

func (c *counted) Sees(world.Peer, *world.Entity) bool { c.asked++; return true }

func TestVisitorsGetABoundedShareOfEachTurn(t *testing.T) {
	const mobs, places = 5000, 32
	r, eyes := start(t, mobs), new(counted)
	peer := r.Room.NextPeer()
	_ = r.Room.Apply(world.Input{Kind: world.Join, Peer: peer})
	r.Room.Visibility = eyes
	survey := func(ctx context.Context) func() error {
		return func() error {
			got, err := r.Survey(ctx, probe.Query{Viewer: peer})
			if err == nil && (got.Matches != mobs || len(got.Dots) != mobs) {
				return fmt.Errorf("it has %d mobs, and %d on the map", got.Matches, len(got.Dots))
			}
			return err
		}
	}
	impatient, leave := context.WithCancel(t.Context())
	var visits []chan error
	for i := range places {
		visits = append(visits, r.visit(survey([]context.Context{t.Context(), impatient}[min(i/2, 1)])))
	}
	if err := survey(t.Context())(); !errors.Is(err, probe.ErrBusy) {
		t.Errorf("a visitor past the limit got %v", err)
	}
	for leave(); r.Waiting() > 0; {
		before := eyes.asked
		if r.Serve(); eyes.asked-before > 2048 {
			t.Fatalf("a turn took %d entities", eyes.asked-before)
		}
	}
	if err := errors.Join(<-visits[0], <-visits[1]); err != nil || eyes.asked != 2*mobs {
		t.Errorf("got %v after %d entities, want only the work of those who stayed", err, eyes.asked)
	}
	last := r.visit(survey(t.Context()))
	if r.Probe.Close(); !errors.Is(<-last, probe.ErrClosed) {
		t.Error("a visitor outlasts the room")
	}
}

func TestAFloodOfRefusalsHidesNoOther(t *testing.T) {
	r := start(t, 0)
	r.dialNative()
	for n := range 5000 {
		code := "flood"
		if n == 4999 {
			code = "quiet"
		}
		_ = r.Room.Apply(world.Input{Kind: world.Offend, Peer: 2, Refusal: world.Refuse(code)})
	}
	r.Tick(1)
	got := look(t, r, func(ctx context.Context) (probe.Refusals, error) { return r.Refusals(ctx, all, 100) })
	if len(got.Feed) != 3 || got.Feed[0].Code != "quiet" || got.Tallies[0].Count != 4999 {
		t.Errorf("got %+v", got)
	}
}

func TestOneAddressUnderEverNewNumbersHidesNoOther(t *testing.T) {
	r := start(t, 0)
	r.dialNative()
	_ = r.Room.Apply(world.Input{Kind: world.Offend, Peer: 2, Refusal: world.Refuse("quiet")})
	for range 1000 { // these have no address, and so share one
		peer := r.Room.NextPeer()
		_ = r.Room.Apply(world.Input{Kind: world.Join, Peer: peer})
		_ = r.Room.Apply(world.Input{Kind: world.Offend, Peer: peer, Refusal: world.Refuse("flood")})
		_ = r.Room.Apply(world.Input{Kind: world.Leave, Peer: peer})
		r.Tick(1)
	}
	got := look(t, r, func(ctx context.Context) (probe.Refusals, error) { return r.Refusals(ctx, all, 1000) })
	if len(got.Feed) != 256 || got.Feed[0].Peer != 1002 || got.Feed[255].Code != "quiet" {
		t.Errorf("got %d lines, from %+v to %+v", len(got.Feed), got.Feed[0], got.Feed[len(got.Feed)-1])
	}
}

func all(*probe.Refusal) bool { return true }

// deaf is a connection that takes everything.
type deaf struct{ link.Conn }

func (deaf) Send(uint8, link.Mode, []byte) {}
func (deaf) Backlog() int                  { return 0 }
func (deaf) Fit() int                      { return 1200 }

func TestASteadyTickAllocatesNothingWithAProbe(t *testing.T) {
	r := start(t, 10)
	r.dialGodot()
	r.Tap(2).Conn = deaf{}
	now := r.Net.Now()
	second := func() {
		for range 50 {
			now += time.Second / 50
			r.Live.Advance(now)
			r.Live.Step()
			r.Ticked(time.Millisecond)
			r.Serve()
		}
	}
	for range 130 { // until the plots are full
		second()
	}
	sent := r.Taps.Sent
	if n := testing.AllocsPerRun(10, second); n != 0 || r.Taps.Sent-sent < 10*50*20 {
		t.Errorf("%v allocations in a second that sent %d bytes", n, r.Taps.Sent-sent)
	}
}

// BenchmarkTurn is the longest turn that surveys can cause.
func BenchmarkTurn(b *testing.B) {
	r := start(b, 2048)
	var spent time.Duration
	for b.Loop() {
		done := r.visit(func() error { _, err := r.Survey(b.Context(), probe.Query{}); return err })
		began := time.Now()
		r.Serve()
		spent += time.Since(began)
		<-done
	}
	b.ReportMetric(float64(spent.Microseconds())/float64(b.N), "µs/turn")
}
