package bots

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/deemster/deemster/internal/protocol/native/dynclient"
	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/protocol/native/wire"
)

// Wander is how an honest bot plays any game. It holds an input and changes it every second or so, lets the
// numbers that it owns drift, and now and then sends a request, or to a gateway an action. All values are within
// their bounds, but the game's rules will still refuse many.
type Wander struct {
	// Requests is the mean number in a second.
	Requests float64
	// Skip names the requests, inputs and actions that are never sent.
	Skip []string
	// Repeat has requests that are sent every second or so, and only so, each as NAME or NAME:FIELD=VALUE:FIELD=VALUE.
	Repeat []string
}

// reportEvery spaces a bot's reports, which move each number by at most driftSpeed in a second.
const reportEvery, driftSpeed = 50 * time.Millisecond, 1.0

type wanderer struct {
	Wander
	chooser
	started                 bool
	turnAt, askAt, reportAt time.Duration
	drifts                  []drift
	repeats                 []repeat
}

// A drift is a field that the bot writes, with the speed of each of its floats.
type drift struct {
	entity *mirror.Entity
	field  int
	value  any
	speeds []float64
}

// Player suits Config.Player.
func (w Wander) Player(_ int, client *dynclient.Client, random *rand.Rand) Player {
	client.Reads = func(table *wire.Struct) bool {
		return slices.ContainsFunc(table.Fields, drifts) || w.Requests > 0 && placesObjects(table)
	}
	return (&wanderer{Wander: w, chooser: chooser{client, random}}).act
}

func drifts(f wire.Field) bool {
	return (f.Write == "owner" || f.Write == "holder") && allFloats(&f.Type) && f.Type.As != "Quaternion"
}

func (w *wanderer) act(now time.Duration) (err error) {
	if !w.started {
		w.started, w.askAt = true, now+w.pause(w.random)
		for _, name := range w.Skip {
			if _, _, err := w.client.Request(name); err != nil && !w.isAction(name) {
				return fmt.Errorf("cannot skip it: %w", err)
			}
		}
		if err := w.readRepeats(); err != nil {
			return err
		}
	}
	if now >= w.turnAt {
		w.turnAt = now + time.Duration((0.5+w.random.Float64())*float64(time.Second))
		w.turn()
		w.sendRepeats()
	}
	if now >= w.reportAt {
		w.reportAt = now + reportEvery
		err = w.report()
	}
	for w.askAt = max(w.askAt, now-time.Second); now >= w.askAt && w.Requests > 0; w.askAt += w.pause(w.random) {
		w.ask()
	}
	return err
}

func (w *wanderer) ask() {
	if len(w.client.Welcome.Objects) > 0 {
		w.sendAction()
		return
	}
	// Claim and Release are in every game, and part of few.
	w.send(w.client.Ask, func(r *wire.Struct) bool { return r.Drives == "" && r.Name != "Claim" && r.Name != "Release" })
}

func (w Wander) pause(random *rand.Rand) time.Duration {
	const longest = 1e6
	return time.Duration(min(random.ExpFloat64()/w.Requests, longest) * float64(time.Second))
}

// send picks a request that suits. It sends nothing if there is none, or nothing in sight for it to name.
func (w *wanderer) send(how func(string, ...any) error, suits func(*wire.Struct) bool) {
	var chosen *wire.Struct
	for i, n := 0, 0; i < len(w.client.Welcome.Requests); i++ {
		if r := &w.client.Welcome.Requests[i]; suits(r) && !slices.Contains(w.Skip, r.Name) {
			n++
			if w.random.IntN(n) == 0 {
				chosen = r
			}
		}
	}
	if chosen == nil {
		return
	}
	if values, found := w.fields(chosen.Fields, &wire.Field{}); found {
		_ = how(chosen.Name, values...) // it fails while the server is thousands of requests behind, which the round trip shows
	}
}

// turn chooses another input and other speeds, for what the bot has now.
func (w *wanderer) turn() {
	owned := map[string]bool{}
	w.drifts = w.drifts[:0]
	for e := range w.client.All() {
		if peer := w.client.Welcome.Peer; e.Owner != peer && e.Holder != peer {
			continue
		}
		_, table := e.Kind()
		owned[table.Name] = owned[table.Name] || w.client.Owns(e)
		for i, f := range table.Fields {
			if drifts(f) && w.client.Writes(e, &f) && e.Table != nil {
				speeds := make([]float64, f.Type.Parts())
				for j := range speeds {
					speeds[j] = w.between(-driftSpeed, driftSpeed)
				}
				w.drifts = append(w.drifts, drift{e, i, dynclient.Values(e)[i], speeds})
			}
		}
	}
	w.client.Release()
	if len(w.client.Welcome.Objects) > 0 {
		w.holdControls()
		return
	}
	w.send(w.client.Hold, func(r *wire.Struct) bool { return owned[r.Drives] })
}

func (w *wanderer) report() error {
	for i := range w.drifts {
		d := &w.drifts[i]
		_, table := d.entity.Kind()
		f, speeds := &table.Fields[d.field], d.speeds
		if d.entity.Gone || !w.client.Writes(d.entity, f) {
			continue
		}
		d.value = mapFloats(&f.Type, w.declared(table, f), d.value, func(x float64, bounds *wire.Field) float64 {
			low, high := limits(bounds, math.Inf(1))
			x, speeds = x+speeds[0]*reportEvery.Seconds(), speeds[1:]
			return min(max(x, low), high)
		})
		if err := w.client.Report(d.entity, d.field, d.value); err != nil {
			return err
		}
	}
	return nil
}
