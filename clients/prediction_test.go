package clients_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/clients/internal/guntest"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/testkit/netsim"
	"github.com/deemster/deemster/internal/testkit/simtest"
)

type (
	Gunner  = guntest.Gunner
	Trigger = guntest.Trigger
	Bullet  = guntest.Bullet
	Bang    = guntest.Bang
	Thud    = guntest.Thud
)

const gunRate = guntest.Rate

// A gunnery is a server, and the number of bullets that it has spawned.
type gunnery struct {
	*simtest.Sim
	fired int
}

// openGunnery starts a game whose guns do not fire at the place jammed, which no client knows.
func openGunnery(t *testing.T, seed uint64, jammed float64) *gunnery {
	game, g := deemster.NewGame("vectors"), new(gunnery)
	guntest.Declare(game, jammed, func() { g.fired++ })
	g.Sim = simtest.Start(t, seed, game, nil)
	return g
}

// A shooter is a Go client that notes what it is told of bullets and their events.
type shooter struct {
	*listener
	gunners  *client.Table[Gunner]
	bullets  *client.Table[Bullet]
	controls *client.Controls[Trigger]
}

func newShooter(predicts bool) *shooter {
	s := &shooter{listener: newListener()}
	s.gunners = client.Declare[Gunner](s.Room)
	s.bullets = client.Declare[Bullet](s.Room)
	if predicts {
		s.controls = client.PredictStep(s.gunners, guntest.Aim)
		client.PredictTicks(s.bullets, guntest.Fly)
	} else {
		s.controls = client.Predict[Gunner, Trigger](s.gunners, nil)
	}
	s.bullets.OnSpawn(func(client.Entity[Bullet]) { s.note("spawn") })
	s.bullets.OnRemove(func(client.Entity[Bullet]) { s.note("remove") })
	hear[Bang](s.listener)
	hear[Thud](s.listener)
	return s
}

func (g *gunnery) join(s *shooter) {
	n := g.Connect(s.Room)
	g.Until("it has a snapshot", func() bool { return n.Session.Header.Step > 0 })
}

func wantShots(t *testing.T, who string, calls []string, shots int) {
	t.Helper()
	for _, call := range []string{"spawn", "event Bang", "event Thud", "remove"} {
		if got := strings.Count(strings.Join(calls, ","), call); got != shots {
			t.Errorf("%s was told %d times of %q, for %d shots", who, got, call, shots)
		}
	}
}

// The trigger is pulled as fast as it can be, so each shot falls on the very tick in which the cooldown ends.
func TestEachShotShowsOnceAndAtOnceOnABadLink(t *testing.T) {
	for seed := range uint64(4) {
		g := openGunnery(t, seed, -1)
		me, plain, other := newShooter(true), newShooter(false), newShooter(true)
		g.join(me)
		g.Net.Set(netsim.Conditions{Delay: 65 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05})
		me.controls.Hold(Trigger{})
		g.Tick(gunRate)
		last, worst, adopted := map[client.Entity[Bullet]]float64{}, 0.0, 0
		for tick := range 20 * gunRate {
			me.controls.Hold(Trigger{Speed: 1, Fire: tick%2 == 0})
			me.calls = append(me.calls, "")
			g.Tick(1)
			if spawned := me.calls[len(me.calls)-1] != "" && slices.Contains(me.calls[len(me.calls)-2:], "spawn"); spawned != (tick%8 == 0) {
				t.Fatalf("seed %d, tick %d: the last calls are %q", seed, tick, me.calls[max(len(me.calls)-4, 0):])
			}
			for bullet := range me.bullets.All() {
				if was, known := last[bullet]; known {
					worst = max(worst, math.Abs(bullet.Shown().X-was-1))
				}
				last[bullet] = bullet.Shown().X
			}
		}
		me.controls.Hold(Trigger{})
		g.Tick(2 * gunRate)
		for bullet := range last {
			if !bullet.Predicted() {
				adopted++
			}
		}
		if g.fired != 80 || adopted != 80 || worst >= 1 {
			t.Errorf("seed %d: of 80 shots the server has fired %d, and %d became its own; one was %v ticks off its pace", seed, g.fired, adopted, worst)
		}
		wantShots(t, "the shooter", me.calls, 80)

		g.join(plain)
		g.join(other)
		plain.controls.Hold(Trigger{Fire: true})
		g.Tick(2 * gunRate)
		wantShots(t, "a shooter that predicts nothing", plain.calls, 1)
		wantShots(t, "another player", other.calls, 1)
	}
}

type (
	prediction struct {
		Name    string          `json:"name"`
		Welcome json.RawMessage `json:"welcome"`
		Updates []shot          `json:"updates"`
	}
	shot struct {
		Time    float64        `json:"time"`
		Input   map[string]any `json:"input,omitempty"`
		Receive []string       `json:"receive,omitempty"`
		Calls   []string       `json:"calls,omitempty"`
		Bullets []bullet       `json:"bullets,omitempty"`
		Frame   string         `json:"frame,omitempty"`
	}
	bullet struct {
		X         float64 `json:"x"`
		Predicted bool    `json:"predicted"`
	}
)

// trigger has a press that is held, one during the cooldown, one that the server refuses, and one that an outage delays.
func trigger(tick int) Trigger {
	return Trigger{Speed: 4, Fire: tick >= 3 && tick < 6 || tick == 8 || tick == 20 || tick == 40}
}

// recordShots returns the welcome, and the snapshots that a client gets in each tick.
func recordShots(t *testing.T) (welcome []byte, ticks [][][]byte) {
	g, me := openGunnery(t, 1, 2.5), newShooter(true)
	var messages [][]byte
	n := g.Connect(me.Room)
	n.Tap = func(message []byte) { messages = append(messages, bytes.Clone(message)) }
	g.Until("it has a snapshot", func() bool { return n.Session.Header.Step > 0 })
	welcome, ticks = messages[0][1:], append(ticks, messages[1:])
	g.Net.Set(netsim.Conditions{Delay: 70 * time.Millisecond})
	for tick := 1; tick < 85; tick++ {
		n.Edit, messages = nil, nil
		if tick >= 40 && tick < 54 {
			n.Edit = func([]byte) [][]byte { return nil }
		}
		me.controls.Hold(trigger(tick))
		g.Tick(1)
		ticks = append(ticks, messages)
	}
	if g.fired != 2 {
		t.Errorf("the server has fired %d bullets, want 2", g.fired)
	}
	return welcome, ticks
}

// predictionVectors plays a recording at two frames a tick, and gives each input in the frame between two ticks.
func predictionVectors(t *testing.T) []prediction {
	welcome, ticks := recordShots(t)
	script, me := prediction{Name: "shots", Welcome: welcome}, newShooter(true)
	me.join(t, welcome)
	var all []string
	for n := range 2*len(ticks) - 1 {
		update, tick := shot{Time: float64(n) / (2 * gunRate)}, (n+1)/2
		if n%2 == 0 {
			me.inbox = ticks[tick]
		} else if input := trigger(tick); tick == 1 || input != trigger(tick-1) {
			update.Input = map[string]any{"speed": input.Speed, "fire": input.Fire}
			me.controls.Hold(input)
		}
		for _, message := range me.inbox {
			update.Receive = append(update.Receive, hex.EncodeToString(message))
		}
		me.sent = nil
		update.Calls = me.update(t, time.Duration(n)*time.Second/(2*gunRate))
		for b := range me.bullets.All() {
			update.Bullets = append(update.Bullets, bullet{math.Round(b.Shown().X*1e3) / 1e3, b.Predicted()})
		}
		if me.sent != nil && me.sent[0] == wire.TypeFrame && (tick == 3 || tick == 54) {
			update.Frame = hex.EncodeToString(me.sent)
		}
		if fires := update.Input["fire"] == true && tick != 8; fires != slices.Contains(update.Calls, "spawn") {
			t.Errorf("at %v the input is %v, and the calls are %q", update.Time, update.Input, update.Calls)
		}
		all, script.Updates = append(all, update.Calls...), append(script.Updates, update)
	}
	const hit, refused = "spawn,event Bang,event Thud,remove", "spawn,event Bang,remove"
	if got := strings.Join(all, ","); got != hit+","+refused+","+hit {
		t.Errorf("the calls are %s", got)
	}
	return []prediction{script}
}

// Each client's tests repeat this one. A tick has eight frames, of which the press takes the first eight.
func TestAKeyShowsInItsFrameWhileAPressWaitsForItsTick(t *testing.T) {
	welcome, ticks := recordShots(t)
	me := newShooter(true)
	me.join(t, welcome)
	me.inbox = ticks[0]
	me.update(t, 0)
	gunner, _ := me.gunners.Mine()
	x := 0.0
	for frame := range 65 {
		me.controls.Hold(Trigger{Speed: 4 * float64(min(frame, 1)), Fire: frame == 0})
		me.update(t, time.Duration(frame+1)*time.Second/256)
		moved := gunner.Shown().X - x
		if frame > 0 && (moved < 1e-3 || moved > 0.02) {
			t.Errorf("frame %d moved it by %v", frame, moved)
		}
		x += moved
	}
	if math.Abs(x-4*(65-8)/256.0) > 0.01 {
		t.Errorf("it ended at %v", x)
	}
}

func TestAnInputThatIsNoNumberDoesNotSpoilWhatIsShownLater(t *testing.T) {
	g, room := openGunnery(t, 1, -1), client.New("")
	gunners := client.Declare[Gunner](room)
	controls := client.PredictStep(gunners, guntest.Aim)
	g.Connect(room)
	g.Until("it has a gunner", func() bool { _, found := gunners.Mine(); return found })
	me, _ := gunners.Mine()
	controls.Hold(Trigger{Speed: math.NaN()})
	g.Tick(3)
	controls.Hold(Trigger{})
	g.Tick(gunRate)
	if x := me.Shown().X; x != 0 {
		t.Errorf("the gunner is shown at %v", x)
	}
}
