package admission

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"time"

	"github.com/deemster/deemster/internal/core/ending"
	"github.com/deemster/deemster/internal/core/mem"
	"github.com/deemster/deemster/internal/core/options"
	"github.com/deemster/deemster/internal/persist/banlist"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/room/join"
	"github.com/deemster/deemster/internal/serve/cluster"
	"github.com/deemster/deemster/internal/serve/registry"
	"github.com/deemster/deemster/internal/transport/link"
)

// A phase is how far a client has come. It goes through them in order, and back to finding when a room sends it on.
type phase uint8

const (
	// greeting has yet to say what it wants.
	greeting phase = iota
	loggingIn
	// queueing waits for a match. Most clients skip it.
	queueing
	// finding waits for the registry.
	finding
	// joining has been handed to a room, which has yet to take it.
	joining
	playing
	over
)

// A client is one connection, and its link.Receiver for as long as that lasts.
type client struct {
	// These come first because each message reads them. The room is the one that has the arrival.
	gate  *Gate
	phase phase
	// exposed marks a stock client that may send no credential. A native one keeps its own back, unless its game says otherwise.
	exposed bool
	room    link.Receiver

	conn     link.Conn
	hello    link.Hello
	protocol protocol
	// ctx ends with the connection.
	ctx    context.Context
	cancel context.CancelFunc

	// The phase began at since. A native client was last told to wait at toldAt.
	since, toldAt time.Duration
	// heard counts its messages outside a room. Listed says that the gate polls it.
	heard  int
	listed bool
	// counted says that it is in the quota, and charged that it has been charged for a seat.
	counted, charged bool
	// checking says that a check of its login has begun, and has not passed.
	checking bool

	request
	identity string
	// bans is set from its login until it plays.
	bans *banlist.Watch
	// bansSeen is the list's Changes as of its last look at them from a queue.
	bansSeen uint64
	// then has what to do next, once work on another goroutine has ended.
	then chan func()
	// wishes are those of its last search. Hops counts the rooms that it was offered to since it last played.
	wishes []registry.Wish
	hops   int

	// The arrival has been handed to the room with that name.
	arrival  *join.Arrival
	roomName string
	early    *join.Early
	// played says that a room has taken it before.
	played bool
	// hungUp is why its connection has ended, while what it sent still waits for a room.
	hungUp *string
}

// A request is what a client has asked for.
type request struct {
	choice, ticket, resume string
	options                options.Text
	back                   wire.Back
	// lastToken is that of the room which it last played in, or the start of that.
	lastToken string
	// login is nil for an anonymous player.
	login check
	// These are as in join.Arrival.
	returning, pinned bool
}

// A protocol is what differs between native and stock clients.
type protocol interface {
	// greet is called once the connection is there.
	greet()
	// hear takes a message of a client that is not playing.
	hear(message []byte)
	// poll is called in each turn while it is not playing.
	poll()
	// prepare completes an arrival.
	prepare(*join.Arrival)
	// sendTo tells it of a seat that it cannot reach on this connection.
	sendTo(registry.Seat)
	// explain tells it why it is turned away.
	explain(ending.Reason)
}

func (c *client) home() netip.Prefix { return link.AddressBlock(c.hello.Remote.Addr()) }

// local reports whether the client is in this process.
func (c *client) local() bool { return !c.hello.Remote.IsValid() }

// addressOf is a server's address on the client's transport.
func (c *client) addressOf(server cluster.Endpoint) string {
	if c.hello.Stream {
		return server.URL
	}
	return server.Address
}

func (c *client) enterPhase(next phase) {
	g := c.gate
	c.phase = next
	c.since = g.now
	if !c.listed && c.waits() {
		c.listed = true
		c.toldAt = g.now
		g.waiting = append(g.waiting, c)
	}
}

// waits reports whether there is anything to poll for. A seat that is found for a client that has gone is given back.
func (c *client) waits() bool { return c.phase < playing || c.then != nil }

func (c *client) overdue() bool { return c.gate.now-c.since > c.gate.config.Timeout }

// await runs work on another goroutine, and in a later poll the function that work returns.
func (c *client) await(work func() (then func())) {
	then := make(chan func(), 1)
	c.then = then
	c.gate.tasks.Go(c.gate.config.Clock, func() { then <- work() })
}

func (c *client) poll() {
	if c.phase < playing {
		c.protocol.poll()
	}
	if len(c.then) > 0 {
		next := <-c.then
		c.then = nil
		next()
	}
	if c.phase == loggingIn && c.overdue() {
		c.refuseFor(errLogin, c.tooSlow())
	}
	if c.phase == queueing {
		c.refuseIfBanned()
	}
	c.follow()
}

// Receive implements link.Receiver.
func (c *client) Receive(message []byte) {
	if c.phase == joining {
		c.follow()
	}
	if c.exposed && isCredential(message) { // in any phase, since a guarded host's exchange runs inside its room
		c.refuseFor(errExposed, errExposedCause)
	}
	switch c.phase {
	case playing:
		c.room.Receive(c.forRoom(message))
	case over:
	default:
		c.heard++
		c.protocol.hear(message)
	}
}

// Prefetch is for link.Prefetch.
func (c *client) Prefetch() { mem.PrefetchHeld(c.room) }

// forRoom returns a message as a room takes it, which lasts until the next call.
func (c *client) forRoom(message []byte) []byte {
	g := c.gate
	if g.config.Godot == nil || g.config.Godot.Guarded == nil {
		return message
	}
	g.laned = link.AppendLane(append(g.laned[:0], message...), link.LaneOf(c.conn))
	return g.laned
}

// keep holds a message for the room that takes the client.
func (c *client) keep(message []byte) {
	message = c.forRoom(message)
	if c.early == nil {
		c.early = new(join.Early)
	}
	if !c.early.Add(message) { // a room has taken it just now
		c.room.Receive(message)
	} else if c.early.Bytes() > c.gate.config.EarlyBytes {
		c.refuse(ending.Flood.Because("it sent too much before it had a room"))
	}
}

// Closed implements link.Receiver. What a client has sent is run, even if it has gone before a room took it.
func (c *client) Closed(reason string) {
	c.follow()
	spoke := c.early != nil && c.early.Bytes() > 0
	if c.phase < playing && c.phase != queueing && (spoke || !c.withdraw()) {
		c.hungUp = &reason
		return
	}
	c.end(reason)
}

// withdraw takes the client out of its room's queue. It reports false if the room is taking it.
func (c *client) withdraw() bool { return c.arrival == nil || c.arrival.Cancel() }

// end forgets the client, and tells its room.
func (c *client) end(reason string) {
	g := c.gate
	if c.phase == over {
		return
	}
	if c.phase == loggingIn {
		c.then = nil // a check may never return
	}
	if c.checking {
		g.failures.Take(c.hello.Remote.Addr())
	}
	c.phase = over
	c.cancel()
	c.bans.Close()
	c.withdraw()
	c.leaveRoom(reason)
	g.connected--
	if c.counted && !c.local() {
		g.config.Quota.Free(c.hello.Remote.Addr())
	}
	delete(g.others.told, c)
}

func (c *client) leaveRoom(reason string) {
	room := c.room
	c.arrival = nil
	c.room = nil
	if room != nil {
		room.Closed(reason)
	}
}

// refuse turns the client away, and tells it why.
func (c *client) refuse(err error) { c.refuseFor(err, err) }

// refuseFor tells the client a reason, and only the log its cause.
func (c *client) refuseFor(reason, cause error) {
	if c.phase == over {
		return
	}
	c.gate.log.Log(slog.LevelWarn, "turned away", "a client was turned away", "remote", c.hello.Remote, "error", cause)
	c.protocol.explain(ending.Of(reason, ending.Refused))
	c.close(reason.Error())
}

// tooSlow is the cause for a client that has not finished its login in time.
func (c *client) tooSlow() error {
	if c.hello.Native() {
		return errors.New("its login took too long")
	}
	return errors.New("it took too long; does the client set an auth_callback, and call send_auth and complete_auth?")
}

func (c *client) close(reason string) {
	c.end(reason)
	c.conn.Close(reason)
}
