package registry_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deemster/deemster/internal/core/ending"
	"github.com/deemster/deemster/internal/core/options"
	"github.com/deemster/deemster/internal/core/roomname"
	"github.com/deemster/deemster/internal/persist/saver"
	"github.com/deemster/deemster/internal/persist/storage"
	"github.com/deemster/deemster/internal/room/join"
	"github.com/deemster/deemster/internal/room/mailbox"
	"github.com/deemster/deemster/internal/serve/cluster"
	"github.com/deemster/deemster/internal/serve/loop"
	"github.com/deemster/deemster/internal/serve/registry"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/util/clock"
)

// An idle is a room in which nothing happens but its step, and its own port.
type idle struct{ step func() }

func (idle) Start() error                { return nil }
func (idle) Admit(*join.Arrival)         {}
func (idle) Bell() *clock.Bell           { return nil }
func (idle) Admits(string) bool          { return false }
func (idle) Busy() bool                  { return false }
func (idle) Listing() options.Text       { return "" }
func (idle) Listed() bool                { return true }
func (idle) Deliver(*mailbox.Letter)     {}
func (idle) Advance(time.Duration) error { return nil }
func (idle) Rest(time.Duration)          {}
func (idle) WindDown() bool              { return true }
func (idle) Stop(bool)                   {}
func (idle) Abort(ending.Reason)         {}
func (idle) Close() error                { return nil }

func (r idle) Step() {
	if r.step != nil {
		r.step()
	}
}

type noPort struct{}

func (noPort) Now() time.Duration                 { return 0 }
func (noPort) Read(time.Duration)                 {}
func (noPort) Flush()                             {}
func (noPort) Close()                             {}
func (noPort) Abandon(string)                     {}
func (noPort) Hand(a *join.Arrival) link.Receiver { return a }

// sleeper is the machine's clock with an alarm that a synctest bubble can follow.
type sleeper struct {
	clock.Clock
	ctx context.Context
}

func (s sleeper) Alarm(ctx context.Context) clock.Alarm { return sleeper{s.Clock, ctx} }
func (s sleeper) Sleep(d time.Duration)                 { clock.Sleep(s.ctx, s, d) }
func (sleeper) Close()                                  {}

// bare makes a registry of idle rooms, unless config has an Open. Start runs it until the test ends.
func bare(t testing.TB, config registry.Config, kinds ...roomname.Kind) (r *registry.Registry, start func()) {
	config.Kinds, config.Rooms, config.Log = kinds, 8, slog.New(slog.DiscardHandler)
	config.Clock, config.Entropy = sleeper{Clock: clock.Real}, rand.Reader
	config.Watchdog = &loop.Watchdog{Clock: config.Clock, Stall: time.Second}
	config.Time = func(ticks uint64) time.Duration { return time.Duration(ticks) * 20 * time.Millisecond }
	config.Connect = func(registry.Room) registry.Port { return noPort{} }
	if config.Open == nil {
		config.Open = func(context.Context, registry.Opening) (registry.Room, error) { return idle{}, nil }
	}
	r = registry.New(config)
	return r, func() {
		sure(r.Start(t.Context(), cluster.Endpoint{}))
		ended := clock.Start(clock.Real, func() { _ = r.Run(t.Context()) })
		t.Cleanup(func() { <-ended })
	}
}

func TestANewRoomNeverGetsAnothersCode(t *testing.T) {
	open := func(_ context.Context, opening registry.Opening) (registry.Room, error) {
		equal(t, "what it needs of its save", opening.Need, saver.New)
		return idle{}, map[string]error{"home/AAAAAA": saver.ErrExists, "home/BBBBBB": storage.ErrHeld}[opening.Name]
	}
	r, start := bare(t, registry.Config{Open: open, Linger: time.Minute}, roomname.Kind{Name: "home", Persistent: true})
	codes := []string{"AAAAAA", "BBBBBB", "CCCCCC", "CCCCCC", "DDDDDD"}
	r.DrawCodes(func() (code string) {
		code, codes = codes[0], codes[1:]
		return code
	})
	start()
	for _, want := range []string{"home/CCCCCC", "home/DDDDDD"} {
		equal(t, "the new room", must(r.Find(t.Context(), registry.Wish{Choice: "home/new"})).Room, want)
	}
}

func TestARoomWaitsForItsFirstReservationHoweverShortTheLinger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := bare(t, registry.Config{Linger: time.Nanosecond}, roomname.Kind{Name: "match"})
		start()
		r.OpenWithoutASeat("match/final")
		time.Sleep(900 * time.Millisecond)
		equal(t, "the rooms at first", len(r.Rooms()), 1)
		time.Sleep(200 * time.Millisecond)
		equal(t, "the rooms later", len(r.Rooms()), 0)
	})
}

func TestATicketHoldsItsSeatUntilItLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := bare(t, registry.Config{Linger: time.Minute}, roomname.Kind{Name: "match", Seats: 1})
		start()
		late := must(r.Find(t.Context(), registry.Wish{Choice: "match/a", Holder: "ann"}))
		must(r.Find(t.Context(), registry.Wish{Choice: "match/a", Holder: "ann"}))
		_, err := r.Find(t.Context(), registry.Wish{Choice: "match/a", Holder: "bob"})
		equal(t, "another's seat", err, error(registry.ErrFull))
		time.Sleep(11 * time.Second)
		room, _ := r.Admit(late.Ticket, new(join.Arrival))
		equal(t, "the room of a late ticket", room, nil)
		must(r.Find(t.Context(), registry.Wish{Choice: "match/a", Holder: "bob"}))
	})
}

func TestAStuckRoomGetsNoClientsAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		open := func(_ context.Context, opening registry.Opening) (registry.Room, error) {
			if opening.Name == "hall/stuck" {
				return idle{func() { <-t.Context().Done() }}, nil
			}
			return idle{}, nil
		}
		r, start := bare(t, registry.Config{Open: open, Linger: time.Minute}, roomname.Kind{Name: "hall"})
		start()
		must(r.Find(t.Context(), registry.Wish{Choice: "hall/stuck"}))
		time.Sleep(2 * time.Second)
		_, err := r.Find(t.Context(), registry.Wish{Choice: "hall/stuck"})
		equal(t, "it gives no seat", errors.Is(err, registry.ErrUnavailable), true)
		equal(t, "the stuck room is matched", must(r.Find(t.Context(), registry.Wish{Choice: "hall"})).Room == "hall/stuck", false)
	})
}

func TestARoomThatAlwaysSticksStaysClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var openings atomic.Int32
		release := make(chan struct{})
		open := func(context.Context, registry.Opening) (registry.Room, error) {
			openings.Add(1)
			return idle{func() { <-release }}, nil
		}
		r, start := bare(t, registry.Config{Open: open, Linger: time.Minute}, roomname.Kind{Name: "hall"})
		start()
		for range 10 {
			_, _ = r.Find(t.Context(), registry.Wish{Choice: "hall/a"})
			time.Sleep(5 * time.Second)
		}
		equal(t, "its openings", openings.Load(), 3)
		close(release)
		synctest.Wait()
		must(r.Find(t.Context(), registry.Wish{Choice: "hall/a"}))
	})
}

// The port listens before the registry starts.
func TestRoomsMayBeListedDuringTheStart(t *testing.T) {
	listed := make(chan int)
	r, start := bare(t, registry.Config{Resident: roomname.Main, Join: func(context.Context, cluster.Config) (cluster.Cluster, error) {
		equal(t, "the rooms", <-listed, 0)
		return cluster.Alone, nil
	}})
	go func() { listed <- len(r.Rooms()) }()
	start()
}

// FuzzTicket lays a mask over a good ticket, and adds to its end.
func FuzzTicket(f *testing.F) {
	f.Add([]byte{}, "")
	f.Add([]byte{}, "\n")
	f.Add([]byte{}, "AAAA")
	f.Add([]byte{1}, "")
	f.Add(append(make([]byte, 30), 2), "")
	f.Fuzz(func(t *testing.T, mask []byte, more string) {
		r, start := bare(t, registry.Config{Resident: roomname.Main}, roomname.Kind{Name: "match"})
		start()
		good := must(r.Find(t.Context(), registry.Wish{})).Ticket
		changed := []byte(good + more)
		for i := range min(len(mask), len(changed)) {
			changed[i] ^= mask[i]
		}
		entries := 0
		for _, ticket := range []string{string(changed), good, good} {
			if room, _ := r.Admit(ticket, new(join.Arrival)); room != nil {
				entries++
			}
		}
		if _, isPromise := r.Promised(string(changed)); entries != 1 || isPromise {
			t.Errorf("the ticket %q and its copy %q let in %d", good, changed, entries)
		}
	})
}

func TestOneAddressLeavesRoomsForTheOthers(t *testing.T) {
	r, start := bare(t, registry.Config{Linger: time.Minute}, roomname.Kind{Name: "match"}, roomname.Kind{Name: "duel", Max: 4})
	start()
	opened := func(choice, opener string) (count int) {
		for ; ; count++ {
			if _, err := r.Find(t.Context(), registry.Wish{Choice: choice, Opener: opener}); err != nil {
				return count
			}
		}
	}
	equal(t, "its rooms of a kind with a Max", opened("duel/new", "one"), 3)
	equal(t, "its other rooms", opened("match/new", "one"), 3)
	equal(t, "another's of the first kind", opened("duel/new", "other"), 1)
	equal(t, "another's of the second", opened("match/new", "other"), 1)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	sure(err)
	return value
}

func sure(err error) {
	if err != nil {
		panic(err)
	}
}
