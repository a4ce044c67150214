package door

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/deemster/deemster/internal/godot/wire"
	"github.com/deemster/deemster/internal/link"
)

// Check decides on a client, on a goroutine of its own. The context ends when the client leaves or time is up.
type Check func(ctx context.Context, talk *Talk) (identity string, err error)

// A side may be this many messages ahead of the other's reading.
const unread = 8

// Talk is a Check's line to its client.
type Talk struct {
	remote  netip.AddrPort
	ctx     context.Context
	in, out chan []byte
}

// Remote is the client's address.
func (t *Talk) Remote() netip.AddrPort { return t.remote }

// Receive waits for the client's next send_auth.
func (t *Talk) Receive() ([]byte, error) {
	select {
	case data := <-t.in:
		return data, nil
	case <-t.ctx.Done():
		return nil, t.ctx.Err()
	}
}

// Send has the client's auth_callback called. Godot has no empty message, so it ignores one.
func (t *Talk) Send(data []byte) {
	if len(data) > 0 {
		select {
		case t.out <- wire.AppendAuth(nil, data):
		case <-t.ctx.Done():
		}
	}
}

type verdict struct {
	identity string
	err      error
}

// An exchange receives for one client until both sides have said that they are done, and then stands aside.
type exchange struct {
	door     *Door
	guest    Guest
	talk     Talk
	cancel   context.CancelFunc
	verdict  chan verdict
	deadline time.Duration

	passed, clientDone, over bool
	next                     link.Receiver
}

func (d *Door) begin(guest Guest) *exchange {
	e := &exchange{door: d, guest: guest, verdict: make(chan verdict, 1), deadline: d.now + d.config.Timeout}
	e.talk = Talk{remote: guest.Remote, in: make(chan []byte, unread), out: make(chan []byte, unread)}
	e.talk.ctx, e.cancel = context.WithCancel(d.ctx)
	d.waiting = append(d.waiting, e)
	d.checks.Go(func() {
		var v verdict
		defer func() {
			if value := recover(); value != nil {
				v.err = fmt.Errorf("the check panicked: %v", value)
			}
			e.verdict <- v
		}()
		v.identity, v.err = d.config.Check(e.talk.ctx, &e.talk)
	})
	return e
}

// Poll moves the exchanges on. Call it before polling the transports.
func (d *Door) Poll(now time.Duration) {
	d.now = now
	d.waiting = slices.DeleteFunc(d.waiting, func(e *exchange) bool {
		if !e.over {
			e.poll()
		}
		return e.over
	})
}

func (e *exchange) poll() {
	decided := len(e.verdict) > 0 // looked at first, so that all that the check sent is in the queue
	for len(e.talk.out) > 0 {
		e.guest.Conn.Send(0, link.Reliable, <-e.talk.out)
	}
	switch {
	case decided:
		v := <-e.verdict
		if v.err != nil {
			e.refuse(v.err)
			return
		}
		e.guest.Identity, e.passed = v.identity, true
		e.guest.Conn.Send(0, link.Reliable, wire.AppendAuth(nil, nil))
		e.finish()
	case e.door.now > e.deadline:
		e.refuse(errors.New("it took too long; does the client set an auth_callback and call complete_auth?"))
	}
}

func (e *exchange) Receive(message []byte) {
	if e.next != nil {
		e.next.Receive(message)
		return
	}
	if kind, err := wire.KindOf(message); e.over || err != nil || kind != wire.KindAuth {
		return // an honest client's first unreliable message can overtake its last word here
	}
	switch data, _ := wire.ParseAuth(message); {
	case len(data) == 0:
		e.clientDone = true
		e.finish()
	case len(e.talk.in) == unread:
		e.refuse(errors.New("it sent more than the check read"))
	default:
		e.talk.in <- bytes.Clone(data)
	}
}

func (e *exchange) Closed(reason string) {
	if e.end(); e.next != nil {
		e.next.Closed(reason)
	}
}

func (e *exchange) finish() {
	if !e.passed || !e.clientDone {
		return
	}
	e.end()
	var err error
	if e.next, err = e.door.admit(e.guest); err != nil {
		e.guest.Conn.Close(err.Error())
	}
}

func (e *exchange) refuse(err error) {
	e.end()
	e.door.config.Dropped(e.guest.Remote, "not authenticated", err)
	e.guest.Conn.Close("authentication failed")
}

func (e *exchange) end() {
	e.over = true
	e.cancel()
}
