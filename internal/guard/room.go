package guard

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/deemster/deemster/internal/core/ending"
	"github.com/deemster/deemster/internal/core/interest"
	"github.com/deemster/deemster/internal/core/world"
	"github.com/deemster/deemster/internal/guard/hosts"
	"github.com/deemster/deemster/internal/guard/judge"
	"github.com/deemster/deemster/internal/room/live"
	"github.com/deemster/deemster/internal/serve/loop"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/util/clock"
	"github.com/deemster/deemster/internal/util/ratelog"
)

// keptIDs is how many leavers' peer ids stay taken, so that a newcomer cannot have the nodes that are named after one.
const keptIDs = 4096

// A room is the live.Guard of one host. The room's goroutine owns it.
type room struct {
	guard *guard
	host  *hosts.Host
	lines lines
	world *world.Room
	log   *ratelog.Logger
	judge judge.Room

	// clients is in the order of joining, and has those who have gone until the next Sweep.
	clients []*client
	byPeer  map[world.Peer]*client
	byID    map[int32]*client
	leftIDs []int32
	failure error
	// dismissed has the clients that were in it when it closed. Close ends their lines.
	dismissed []*client
	scratch   []byte
}

func (g *guard) newRoom(host *hosts.Host, bell *clock.Bell) (live.Guard, error) {
	lines, err := g.openLines(host, bell)
	if err != nil {
		host.Stop()
		return nil, err
	}
	r := &room{guard: g, host: host, lines: lines, byPeer: map[world.Peer]*client{}, byID: map[int32]*client{}}
	r.judge = judge.Room{Watching: g.config.Watch, Nesting: g.nesting, Nodes: g.nodes}
	if g.learner != nil {
		r.judge.Witness = g.learner.Witness
	}
	return r, nil
}

func (r *room) Attach(players *world.Room, log *ratelog.Logger) { r.world, r.log = players, log }

func (r *room) Taken(id int32) bool { return r.byID[id] != nil || slices.Contains(r.leftIDs, id) }

func (r *room) Conn(peer world.Peer) link.Conn {
	if c := r.byPeer[peer]; c != nil && !c.closed {
		return c.conn
	}
	return nil
}

func (r *room) Advance(now time.Duration) {
	r.judge.Now, r.judge.Rules = now, r.guard.rules.Load()
	exited, status := r.host.Exited() // looked at first, so that its last messages are passed on
	r.lines.poll(now)
	for _, c := range r.clients {
		c.down.flush()
	}
	switch {
	case exited && status == nil:
		r.log.Always(slog.LevelInfo, "the host has quit")
		r.failure = loop.ErrOver
	case exited:
		r.failure = fmt.Errorf("its host has exited: %w", status)
	}
}

func (r *room) Failed() error { return r.failure }

func (r *room) Flush() { r.lines.flush(r.judge.Now) }

// lost is for a line that the host has not answered on. If it answers on no other, it hangs. Otherwise it may only be full.
func (r *room) lost(reason string) {
	answers := slices.ContainsFunc(r.clients, func(c *client) bool { return !c.closed })
	if reason == link.TimedOut || reason == link.Unanswered && !answers {
		r.failure = errors.New("its host does not answer")
	}
}

func (r *room) Sweep() {
	for _, p := range r.host.Penalties() {
		r.penalize(p)
	}
	r.clients = slices.DeleteFunc(r.clients, func(c *client) bool {
		if c.closed {
			r.remove(c)
		} else if c.judge != nil {
			c.judge.Muted = r.world.Muted(c.peer)
		}
		return c.closed
	})
	if listed, changed := r.host.Listed(); changed {
		_ = r.world.Do("host", func(tx *world.Tx) error {
			tx.SetUnlisted(!listed)
			if !listed && r.world.MatchedBy() != nil {
				tx.StopBackfill()
			}
			return nil
		})
	}
}

// penalize goes by the identity if the client has left since its host asked.
func (r *room) penalize(p hosts.Penalty) {
	order := world.BanOrder{Order: p.Order, WithAddress: p.WithAddress}
	if c := r.byID[p.ID]; c != nil {
		order.Peer = c.peer
	}
	_ = r.world.Do("host", func(tx *world.Tx) error { // a refusal is logged
		tx.Order(order, p.For)
		return nil
	})
}

func (r *room) remove(c *client) {
	_ = r.world.Apply(world.Input{Kind: world.Leave, Peer: c.peer})
	r.log.Log(slog.LevelInfo, c.reason, "player left", "peer", c.peer, "reason", c.reason)
	delete(r.byPeer, c.peer)
	if c.judge == nil {
		return
	}
	c.judge.Remove()
	r.host.Forget(c.id)
	delete(r.byID, c.id)
	r.leftIDs = append(r.leftIDs[max(len(r.leftIDs)+1-keptIDs, 0):], c.id)
}

func (r *room) Publish(changes *world.Changes, _ []interest.Shift) {
	for i := range changes.Sparse {
		change := &changes.Sparse[i]
		if c := r.byPeer[change.Peer]; change.Kind == world.Kicked && c != nil {
			c.close(r.world.Reason(change).Text)
		}
	}
}

func (r *room) Dismiss(reason ending.Reason) {
	for _, c := range r.clients {
		if !c.closed {
			c.closeConn(reason.Text)
			r.dismissed = append(r.dismissed, c)
		}
	}
}

// Close gives a host that still runs a moment to hear that its players have left, and to act on that.
func (r *room) Close() {
	const patience, pause, grace = time.Second, 5 * time.Millisecond, 250 * time.Millisecond
	now := r.judge.Now
	awaitLines := func(left int, end time.Duration) {
		for ; r.failure == nil && r.lines.open() > left && now < end; now += pause {
			r.lines.flush(now)
			time.Sleep(pause)
			r.lines.poll(now)
		}
	}
	// If two ENet peers leave within a frame, Godot tries to tell the second about the first, and logs an error.
	inTurnUntil := now + 3*patience
	for i, c := range r.dismissed {
		c.line.Close(c.reason)
		if !r.host.WebSocket {
			awaitLines(len(r.dismissed)-1-i, inTurnUntil)
		}
	}
	awaitLines(0, now+patience)
	r.lines.close()
	if r.failure == nil && len(r.dismissed) > 0 {
		time.Sleep(grace)
	}
	r.host.Stop()
}
