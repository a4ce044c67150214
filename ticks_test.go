package deemster_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/core/interest"
	"github.com/deemster/deemster/internal/core/mem"
	"github.com/deemster/deemster/internal/core/world"
	"github.com/deemster/deemster/internal/testkit/roomtest"
)

func TestTimersFireOnceInOrderAndBeforeTheTicksWork(t *testing.T) {
	game := deemster.NewGame("test")
	timer := deemster.DeclareTimer[alarm](game)
	var ran []string
	timer.OnFire(func(tx *deemster.Tx, due alarm) error {
		ran = append(ran, fmt.Sprintf("%d at %d", due.N, tx.Tick()))
		if due.N == 1 {
			timer.After(tx, 0, alarm{6})
			return nil
		}
		return deemster.Code("failed")
	})
	game.OnTick(func(tx *deemster.Tx) error {
		if tx.Tick() == 3 {
			ran = append(ran, "work at 3")
		}
		return nil
	})
	room := roomtest.Open(t, game)
	room.Do(func(tx *deemster.Tx) {
		for n, delay := range []time.Duration{time.Second, -time.Hour, 100 * time.Millisecond, 100 * time.Millisecond, 70 * time.Millisecond, math.MaxInt64} {
			timer.After(tx, delay, alarm{n})
		}
	})
	room.Step(60)
	wantSame(t, "order", ran, []string{"1 at 1", "6 at 2", "4 at 3", "2 at 3", "3 at 3", "work at 3", "0 at 30"})
}

func TestAPauseFreezesTimeButNotRequests(t *testing.T) {
	game, heroes := heroGame()
	timer := deemster.DeclareTimer[alarm](game)
	fired, ticks := 0, 0
	timer.OnFire(func(*deemster.Tx, alarm) error { fired++; return nil })
	game.OnTick(func(*deemster.Tx) error { ticks++; return nil })
	deemster.HandleQuery(game, func(tx *deemster.Tx, from deemster.Peer, _ purchase) (bell, error) {
		return bell{int(rowToEdit(tx, heroes, heroes.AvatarRef(tx, from)).Reload.Left(tx).Milliseconds())}, nil
	})
	room := roomtest.Open(t, game)
	peer := room.Join()
	room.Do(func(tx *deemster.Tx) {
		rowToEdit(tx, heroes, heroes.AvatarRef(tx, peer)).Reload.Start(tx, time.Second)
		timer.After(tx, time.Second, alarm{})
	})
	room.Step(15)
	room.Do((*deemster.Tx).Pause)
	room.Step(100)
	wantRefusal(t, room.Ask(peer, purchase{}), "")
	room.Step(1)
	wantSame(t, "milliseconds left", room.Events(peer), []any{bell{500}})
	room.Do((*deemster.Tx).Resume)
	room.Step(14)
	wantSame(t, "timers and ticks, a tick early", []int{fired, ticks}, []int{0, 29})
	room.Step(1)
	wantSame(t, "timers and ticks", []int{fired, ticks}, []int{1, 30})
}

func TestACooldownOfAnyLengthKeepsItsSign(t *testing.T) {
	room := roomtest.Open(t, deemster.NewGame("test"))
	room.Step(30)
	var forever, never deemster.Cooldown
	room.Do(func(tx *deemster.Tx) {
		forever.Start(tx, math.MaxInt64)
		never.Start(tx, math.MinInt64)
	})
	room.Step(30)
	room.Do(func(tx *deemster.Tx) {
		wantSame(t, "left", []time.Duration{forever.Left(tx), never.Left(tx)}, []time.Duration{math.MaxInt64 - 2*time.Second, 0})
	})
}

// brawl plays fixed inputs in a game full of chance, and returns all that the room published.
func brawl(t *testing.T, seed uint64) (log []string) {
	game, heroes := heroGame()
	heroes.SeenWithin(5, 1)
	bells, timer := deemster.DeclareEvent[bell](game), deemster.DeclareTimer[alarm](game)
	timer.OnFire(func(tx *deemster.Tx, due alarm) error { bells.Emit(tx, bell(due)); return nil })
	heroes.OnTick(func(tx *deemster.Tx, ref deemster.Ref[hero], h *hero) error {
		h.Pos.X += tx.Rand().NormFloat64()
		if h.HP -= tx.Rand().IntN(3); h.HP == 0 && ref.Owner(tx) == 0 {
			return ref.Remove(tx)
		}
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, ask purchase) error {
		heroes.Spawn(tx, hero{HP: ask.Price, Gold: tx.Rand().Int()})
		timer.After(tx, time.Duration(tx.Rand().IntN(3))*time.Second, alarm{ask.Price})
		return nil
	})
	room := roomtest.OpenSeeded(t, game, seed)
	room.Watch = func(changes *world.Changes, shifts []interest.Shift) {
		for _, c := range changes.Log {
			log = append(log, fmt.Sprint(c.Kind, c.Peer, c.Fields))
			if e := c.Entity; e != nil {
				log = append(log, fmt.Sprint(e.Handle, e.ID, e.Token, *mem.As[hero](e.Row)))
			}
		}
		for _, s := range shifts {
			log = append(log, fmt.Sprint(s.Peer, s.Entity.ID, s.Visible))
		}
	}
	inputs := rand.New(rand.NewPCG(1, 2))
	peers := []deemster.Peer{room.Join(), room.Join(), room.Join()}
	for step := range 200 {
		i := inputs.IntN(len(peers))
		if step%20 == 0 {
			room.Leave(peers[i])
			peers[i] = room.Join()
		}
		log = append(log, fmt.Sprint(room.Ask(peers[i], purchase{inputs.IntN(120)}), room.Events(peers[i]), refusalsOf(room)))
		room.Step(1)
	}
	return log
}

func TestTheSameSeedAndInputsGiveTheSameChanges(t *testing.T) {
	first := brawl(t, 1)
	if !slices.Equal(brawl(t, 1), first) {
		t.Error("two runs with one seed differ")
	}
	if slices.Equal(brawl(t, 2), first) {
		t.Error("another seed changed nothing")
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	game, heroes := heroGame()
	heroes.SeenWithin(50, 5)
	heroes.SeenBy(func(h hero) deemster.Group { return deemster.Group(h.Name) })
	heroes.SeenIf(func(_ *deemster.Tx, _ deemster.Peer, _ deemster.Ref[hero], h hero) bool { return h.HP > 0 })
	heroes.OnTick(func(tx *deemster.Tx, _ deemster.Ref[hero], h *hero) error {
		h.Pos = geom.Vec2{X: tx.Rand().Float64(), Y: 1}
		return nil
	})
	game.OnTick(func(tx *deemster.Tx) error {
		for ref := range heroes.All(tx) {
			rowToEdit(tx, heroes, ref).HP = tx.Rand().IntN(10)
		}
		return nil
	})
	type poke struct{ Target deemster.Ref[hero] }
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, ask poke) error {
		rowToEdit(tx, heroes, ask.Target).Reload.Start(tx, time.Second)
		return nil
	}).Limit(100, time.Second)
	room := roomtest.Open(t, game)
	peer := room.Join()
	for range 20 {
		room.Join()
	}
	me := avatarOf(room, heroes, peer)
	ask := world.Input{Kind: world.Ask, Peer: world.Peer(peer), Request: room.Core.Game.Request(reflect.TypeFor[poke]()), Payload: mem.Of(&poke{me})}
	report := room.ReportInput(peer, me.Entity, "Yaw", hero{Yaw: 1})
	ticks := func() {
		for range 30 {
			mem.As[hero](report.Payload).Yaw *= -1
			surely(room.Apply(ask))
			surely(room.Apply(report))
			room.Step(1)
		}
	}
	for range 10 {
		ticks()
	}
	var counts []float64
	for range 10 {
		counts = append(counts, testing.AllocsPerRun(1, ticks))
	}
	wantSame(t, "the fewest allocations in 30 ticks", slices.Min(counts), 0) // NATS's server is linked in, and allocates every second
	wantSame(t, "audit", refusalsOf(room), nil)
}
