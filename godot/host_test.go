package godot_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/godot"
)

func TestTheHostPlaysAndStartsTheMatchAfterACountdown(t *testing.T) {
	type Beat struct{ Left int }
	r := newRig(t)
	r.game.HostPlays()
	runners, _ := r.runners("runner")
	says := deemster.HandleRelay[Say](r.game, nil)
	godot.Request[Say](r.rpc("Calls", "say"))
	announcements := event[Announce](r, r.rpc("Calls", "announce"))
	beats := deemster.DeclareTimer[Beat](r.game)
	beats.OnFire(func(tx *deemster.Tx, beat Beat) error {
		if beat.Left > 0 {
			announcements.Emit(tx, Announce{fmt.Sprint(beat.Left)})
			beats.After(tx, 50*time.Millisecond, Beat{beat.Left - 1})
			return nil
		}
		says.Ask(tx, deemster.Host, Say{"go"})
		*rowOf(tx, runners, runners.AvatarRef(tx, deemster.Host)) = Runner{v2(200, 50), "keen"}
		return nil
	})
	r.game.OnJoin(func(tx *deemster.Tx, _ deemster.Peer) error {
		if tx.PeerCount() == 3 {
			beats.After(tx, 0, Beat{3})
		}
		return nil
	})
	r.serve()
	first := r.join()
	first.hears("+1", fmt.Sprint("+", first.id))
	first.shows("Main/Things/1", "position", "Vector2(100, 50)")
	second := r.join()
	countdown := []string{fmt.Sprint("+", second.id), "announce 3", "announce 2", "announce 1", "say go from 1"}
	first.hears(countdown...)
	second.hears(append([]string{"+1", fmt.Sprint("+", first.id)}, countdown...)...)
	for _, c := range []*client{first, second} {
		c.shows("Main/Things/1", "position", "Vector2(200, 50)")
		c.shows("Main/Things/1", "mood", `"keen"`)
	}
	first.shows("Net", "peers", fmt.Sprintf("[1, %d]", second.id))
	r.refusedNothing()
}

func TestAPausedRoomFreezesTimeAndStillTakesRequests(t *testing.T) {
	type Bell struct{}
	r := newRig(t)
	clocks := deemster.Declare[Clock](r.game)
	godot.Place[Clock](r.project.Node("Main/Clock"))
	clocks.OnTick(func(_ *deemster.Tx, _ deemster.Ref[Clock], c *Clock) error { c.Seconds++; return nil })
	announcements := event[Announce](r, r.rpc("Calls", "announce"))
	bells := deemster.DeclareTimer[Bell](r.game)
	bells.OnFire(func(tx *deemster.Tx, _ Bell) error { announcements.Emit(tx, Announce{"bell"}); return nil })
	var cooldown deemster.Cooldown
	godot.Request[Say](r.rpc("Calls", "say"))
	deemster.Handle(r.game, func(tx *deemster.Tx, _ deemster.Peer, say Say) error {
		clock, err := clocks.Only(tx)
		sure(err)
		switch clock.Phase = say.Text; say.Text {
		case "pause":
			clock.Seconds = -1000
			bells.After(tx, 20*time.Millisecond, Bell{})
			cooldown.Start(tx, 20*time.Millisecond)
			tx.Pause()
		case "resume":
			tx.Resume()
		default:
			announcements.Emit(tx, Announce{cooldown.Left(tx).String()})
		}
		return nil
	})
	r.serve()
	spawn(r, clocks, Clock{})
	c := r.join()
	c.send(`Calls.say.rpc_id(1, "pause")`)

	late := r.join() // which takes far longer than the timer
	late.send(`Calls.say.rpc_id(1, "still there?")`)
	for _, c := range []*client{c, late} {
		c.hears("announce 20ms")
		c.shows("Main/Clock", "phase", `"still there?"`)
		c.shows("Main/Clock", "seconds", "-1000")
	}
	c.send(`Calls.say.rpc_id(1, "resume")`)
	late.hears("announce bell")
	late.Wait(`node("Main/Clock").seconds > -1000`)
}
