package guard

import (
	"encoding/binary"
	"log/slog"
	"slices"
	"time"

	"github.com/deemster/deemster/internal/core/world"
	"github.com/deemster/deemster/internal/guard/hosts"
	"github.com/deemster/deemster/internal/guard/judge"
	"github.com/deemster/deemster/internal/protocol/flood"
	"github.com/deemster/deemster/internal/protocol/godot/wire"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/ws"
	"github.com/deemster/deemster/internal/util/rate"
)

// kickWithin is the time over which a rules file's kick counts refusals.
const kickWithin = 10 * time.Second

// syncLane is how Godot sends a SYNC on ENet.
var syncLane = link.Lane{Channel: 1, Mode: link.Unordered}

// A client is one player's connection and its line to the host. It is the connection's link.Receiver.
type client struct {
	room  *room
	peer  world.Peer
	conn  link.Conn
	hello link.Hello
	line  line
	down  packer
	// id and judge are set once it has its peer id.
	id    int32
	judge *judge.Client

	flood    flood.Guard
	refusals rate.Bucket
	// shared has the reliable bytes that it has had passed on to each other client.
	shared map[int32]*rate.Bucket

	closed bool
	reason string
}

func (r *room) Add(peer world.Peer, conn link.Conn, hello link.Hello) link.Receiver {
	c := &client{
		room: r, peer: peer, conn: conn, hello: hello, down: packer{conn: conn},
		flood: flood.NewGuard(&r.guard.flood, r.world, peer), shared: map[int32]*rate.Bucket{},
	}
	r.clients, r.byPeer[peer] = append(r.clients, c), c
	if !r.host.WebSocket {
		c.identify(int32(hello.Data))
	}
	c.line = r.lines.dial(hello, (*fromHost)(c))
	if c.line == nil {
		c.close("the host is full")
	}
	return c
}

func (c *client) identify(id int32) {
	r := c.room
	c.id, c.judge, r.byID[id] = id, r.judge.Add(id, c.refuse), c
	identity := r.world.Identity(c.peer)
	peer := hosts.Peer{Identity: identity, Address: c.hello.Remote.Addr()}
	if member, matched := r.world.Member(c.peer); matched {
		peer.Team = &member.Team
	}
	r.host.Introduce(id, peer)
	r.log.Log(slog.LevelInfo, "join", "player joined",
		"peer", c.peer, "identity", identity, "godot_id", id, "remote", c.hello.Remote, "websocket", c.hello.Stream)
}

// close ends both connections, once each has delivered what is queued.
func (c *client) close(reason string) {
	if c.closed {
		return
	}
	c.closeConn(reason)
	if c.line != nil {
		c.line.Close(reason)
	}
}

// closeConn leaves the line to the host open.
func (c *client) closeConn(reason string) {
	c.down.flush()
	c.closed, c.reason = true, reason
	c.conn.Close(reason)
}

func (c *client) expel(reason string) {
	c.room.log.Log(slog.LevelWarn, reason, "dropped a client: "+reason, "peer", c.peer)
	c.close(reason)
}

// Closed implements link.Receiver.
func (c *client) Closed(reason string) { c.close(reason) }

// Receive implements link.Receiver.
func (c *client) Receive(laned []byte) {
	message, lane := link.CutLane(laned)
	if c.closed || c.judge == nil { // an honest client says nothing before it has its id
		return
	}
	if !c.flood.Count(c.room.judge.Now, rate.Weight(len(message))) {
		c.expel(flood.TooMany)
		return
	}
	to, command := wire.Server, message
	kind, err := wire.KindOf(message)
	relayed := err == nil && kind == wire.KindRelay
	if relayed {
		to, command, err = wire.ParseRelay(message)
	}
	if err == nil {
		kind, err = wire.KindOf(command)
	}
	if err != nil {
		c.refuse(judge.Refusal{What: "message", Code: world.CodeMalformed, Details: []slog.Attr{slog.String("error", err.Error())}})
		return
	}
	if kind == wire.KindSync && (c.hello.Stream || relayed) {
		lane = syncLane
	}
	if relayed {
		c.relay(to, kind, command, lane)
	} else if passed := c.judge.Judge(to, kind, command); passed != nil && !c.closed {
		c.line.Send(lane.Channel, lane.Mode, passed)
	}
}

// relay is for a command to other clients.
func (c *client) relay(to int32, kind wire.Kind, command []byte, lane link.Lane) {
	r := c.room
	broadcast := to <= 0 && kind == wire.KindRaw // Godot sends any other as one copy for each
	if !broadcast && !c.judge.Knows(to) {        // which may have left a moment ago
		return
	}
	passed := c.judge.Judge(to, kind, command)
	if passed == nil || c.closed || !c.fitsBrowsers(to, passed) || !c.mayShare(max(to, 0), passed, lane) {
		return
	}
	// A SYNC needs no order, so the host is spared it. All else has to keep its place among the host's own messages.
	if other := r.byID[to]; kind == wire.KindSync && other != nil {
		if !other.closed && other.judge.Knows(c.id) {
			r.scratch = append(wire.AppendRelay(r.scratch[:0], c.id), passed...)
			other.conn.Send(lane.Channel, lane.Mode, r.scratch)
		}
		return
	}
	r.scratch = append(wire.AppendRelay(r.scratch[:0], to), passed...)
	c.line.Send(lane.Channel, lane.Mode, r.scratch)
}

// fitsBrowsers refuses a command that would end the connection of a recipient on WebSocket.
func (c *client) fitsBrowsers(to int32, command []byte) bool {
	if wire.RelaySize+len(command) <= ws.LargestMessage {
		return true
	}
	reachesOne := slices.ContainsFunc(c.room.clients, func(other *client) bool {
		return other != c && other.hello.Stream && (other.id == to || to <= 0 && other.id != -to)
	})
	if reachesOne {
		c.refuse(judge.Refusal{What: "relayed bytes", Code: world.CodeBounds, Details: []slog.Attr{slog.Int("bytes", len(command))}})
	}
	return !reachesOne
}

// buriedBy reports whether a relayed message is withheld, since the client is far behind and its sender has sent it more
// than a second's allowance. Each sender may send much at once, so a few together could have the client dropped.
func (c *client) buriedBy(message []byte) bool {
	r := c.room
	if c.conn.Backlog()+len(message) <= r.guard.transport.BacklogBytes/2 {
		return false
	}
	from, _, _ := wire.ParseRelay(message)
	sender := r.byID[from]
	if sender == nil { // it has left, and its allowance is forgotten
		return len(message) > c.conn.Fit()
	}
	heavy := func(b *rate.Bucket) bool { return b != nil && !b.Full(r.judge.Now+time.Second) }
	if !heavy(sender.shared[c.id]) && !heavy(sender.shared[0]) {
		return false
	}
	sender.refuse(judge.Refusal{What: "relayed bytes", Code: world.CodeRate, Details: []slog.Attr{slog.Int("to", int(c.id))}})
	return true
}

// mayShare keeps a client from burying another under what that has to read.
func (c *client) mayShare(to int32, command []byte, lane link.Lane) bool {
	if lane.Mode != link.Reliable {
		return true
	}
	if c.shared[to] == nil {
		c.shared[to] = new(rate.Bucket)
	}
	within := c.shared[to].TakeN(c.room.guard.shared, c.room.judge.Now, len(command))
	if !within {
		c.refuse(judge.Refusal{What: "relayed bytes", Code: world.CodeRate, Details: []slog.Attr{slog.Int("bytes", len(command))}})
	}
	return within
}

func (c *client) refuse(refusal judge.Refusal) {
	now, rules := c.room.judge.Now, c.room.judge.Rules
	if refusal.Watched {
		refusal.Details = append(refusal.Details, slog.Bool("watching", true))
	}
	c.flood.Offend(now, refusal.What, refusal.Code, refusal.Details...)
	switch {
	case refusal.Fatal:
		c.expel(refusal.What)
	case rules == nil || rules.Kick == 0 || c.room.judge.Watching:
	case !c.refusals.Take(rate.Rate{Count: rules.Kick, Per: kickWithin}, now):
		c.expel("too many refusals")
	}
}

// fromHost is a client as the link.Receiver of its line.
type fromHost client

func (h *fromHost) Receive(message []byte) {
	c := (*client)(h)
	const idBytes = 4
	switch {
	case c.closed:
	case c.judge != nil:
		c.passDown(message)
	case len(message) == idBytes:
		c.identify(int32(binary.LittleEndian.Uint32(message)))
		c.conn.Send(0, link.Reliable, message)
	}
}

func (c *client) passDown(message []byte) {
	kind, err := wire.KindOf(message)
	if err != nil { // the client will say what it makes of that
		kind = wire.KindRaw
	}
	if pattern := c.judge.Hear(kind, message); pattern != "" {
		c.room.log.Log(slog.LevelError, pattern, "a node has other RPCs than its rules are for, so they may apply to the wrong ones: import or learn again",
			"node", pattern)
	}
	if kind == wire.KindRelay && c.buriedBy(message) {
		return
	}
	if kind == wire.KindDelPeer {
		gone, _ := wire.ParsePeer(message)
		delete(c.shared, gone)
	}
	var lane link.Lane
	if laned, is := c.line.(link.Conn); is {
		lane = link.LaneOf(laned)
	} else if kind == wire.KindSync {
		lane = syncLane
	}
	c.down.send(kind, lane, message)
}

func (h *fromHost) Closed(reason string) {
	c := (*client)(h)
	if !c.closed {
		c.close("the host has ended the connection")
		c.room.lost(reason)
	}
}
