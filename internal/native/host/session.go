package host

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/deemster/deemster/internal/link"
	"github.com/deemster/deemster/internal/native/wire"
	"github.com/deemster/deemster/internal/rate"
	"github.com/deemster/deemster/internal/world"
)

// A session is a player, over however many connections.
type session struct {
	seating
	host     *Host
	peer     world.Peer
	token    string
	joinedIn uint64 // the first step that it is told of

	// conn is nil while the client is away, which it has been since leftAt.
	conn   *caller
	leftAt time.Duration
	home   netip.Prefix

	ack     wire.Ack
	ackedAt time.Duration // when it last moved on
	// sent is the newest snapshot, and awaited the newest that went reliably.
	sent, awaited uint64
	roundTrip     float64 // smoothed, in steps
	allowance     float64 // bytes
	events        []event
	eventBytes    int
	// ghosts holds the entities that this step's events have brought along, and whether a reliable one has.
	ghosts map[uint64]bool

	frame uint64
	// Of the requests taken, those that are not done are held.
	requestsTaken, requestsDone uint64
	held                        []held
	inputs                      inputs
	messages, requests          rate.Bucket
	floodedIn                   uint64 // the last step before which its requests ran out

	kicked, ended bool
	reason        string
}

// A caller is one connection. It has no session before its HELLO, nor once another has taken that over.
type caller struct {
	link.Conn
	host    *Host
	hello   link.Hello
	session *session
	since   time.Duration
	greeted bool
}

// Accept takes a connection that has marked itself as native.
func (h *Host) Accept(conn link.Conn, hello link.Hello) link.Receiver {
	c := &caller{Conn: conn, host: h, hello: hello, since: h.now}
	h.callers = append(h.callers, c)
	return c
}

// Receive implements link.Receiver.
func (c *caller) Receive(message []byte) {
	switch {
	case c.session != nil:
		c.session.receive(message)
	case !c.greeted && len(message) > 0 && message[0] == wire.TypeHello: // a resuming client's frames may come first
		if err := c.greet(message[1:]); err != nil {
			c.turnAway(err.Error())
		}
	}
}

// Closed implements link.Receiver.
func (c *caller) Closed(reason string) {
	if c.greeted = true; c.session != nil {
		c.session.reason = reason
		c.session.detach()
	}
}

func (c *caller) close(reason string) {
	c.greeted = true
	c.Send(wire.ReliableChannel, link.Reliable, wire.JSON(wire.TypeClose, wire.Close{Reason: reason}))
	c.Close(reason)
}

func (c *caller) turnAway(reason string) {
	c.host.log.Log(slog.LevelWarn, "turned away", "a client was turned away", "remote", c.hello.Remote, "error", reason)
	c.close(reason)
}

func (c *caller) greet(body []byte) error {
	const longest = 4096
	h, game := c.host, c.host.room.Game
	var hello wire.Hello
	switch {
	case len(body) > longest || json.Unmarshal(body, &hello) != nil:
		return errors.New("the HELLO is malformed")
	case hello.Version != wire.Version:
		return fmt.Errorf("the client speaks version %d of the protocol, and the server version %d", hello.Version, wire.Version)
	case hello.Game != "" && hello.Game != game.Name:
		return fmt.Errorf("the client is for the game %.64q, and the server runs %q", hello.Game, game.Name)
	case h.config.Barred != "":
		return errors.New(h.config.Barred)
	}
	s := h.byToken[hello.Resume]
	resumed := s != nil && !s.ended
	if !resumed {
		var err error
		if s, err = h.join(c.hello); err != nil {
			return err
		}
	} else if s.conn != nil {
		// This HELLO may be the late one of an attempt that the client has given up for the other connection.
		s.hangUp("the session was resumed on another connection")
	}
	s.home = link.Home(c.hello.Remote.Addr())
	c.greeted, c.session, s.conn, s.awaited, s.ackedAt = true, s, c, 0, h.now
	c.Send(wire.ReliableChannel, link.Reliable, wire.JSON(wire.TypeWelcome, wire.Welcome{
		Version: wire.Version, Game: game.Name, Peer: uint64(s.peer), Token: s.token, Resumed: resumed,
		TickRate: game.Rate, Delay: h.delay, Grace: h.config.Grace.Seconds(), MaxMessage: min(h.config.MessageBytes, wire.MaxMessage), Schema: h.schema,
	}))
	return nil
}

func (h *Host) join(hello link.Hello) (*session, error) {
	h.makeRoom(link.Home(hello.Remote.Addr()))
	peer := h.room.NextPeer()
	if refusal := h.room.Apply(world.Input{Kind: world.Join, Peer: peer}); refusal != nil {
		return nil, errors.New(refusal.Code)
	}
	var token [16]byte
	_, _ = h.tokens.Read(token[:])
	s := &session{host: h, peer: peer, token: hex.EncodeToString(token[:]), joinedIn: h.room.Steps() + 1}
	s.seatOf, s.ghosts = map[uint64]int{}, map[uint64]bool{}
	h.sessions, h.byPeer[peer], h.byToken[s.token] = append(h.sessions, s), s, s
	h.log.Log(slog.LevelInfo, "join", "player joined", "peer", peer, "native", true, "remote", hello.Remote, "websocket", hello.Stream)
	return s, nil
}

// A session that waits for its client holds no connection, so no transport's limit counts it. These bound them,
// in all and for one address.
const maxAway, maxAwayFromHome = 1024, 16

// makeRoom ends the session that has waited longest, if a newcomer's address or the room has too many.
func (h *Host) makeRoom(home netip.Prefix) {
	away := slices.DeleteFunc(slices.Clone(h.sessions), func(s *session) bool { return s.conn != nil || s.ended })
	if own := slices.DeleteFunc(slices.Clone(away), func(s *session) bool { return s.home != home }); len(own) >= maxAwayFromHome && !home.Addr().IsLoopback() {
		away = own
	} else if len(away) < maxAway {
		return
	}
	slices.MinFunc(away, func(a, b *session) int { return cmp.Compare(a.leftAt, b.leftAt) }).ended = true
}

func (s *session) detach() {
	s.conn.session, s.conn, s.leftAt = nil, nil, s.host.now
}

// hangUp ends the connection without a CLOSE, so that the client may still resume.
func (s *session) hangUp(reason string) {
	c := s.conn
	s.detach()
	s.reason = reason
	c.Close(reason)
}

// dismiss ends a session, and tells the client why if it is there.
func (s *session) dismiss(reason string) {
	if c := s.conn; c != nil {
		s.detach()
		c.close(reason)
	}
	if !s.ended {
		s.ended, s.reason = true, reason
	}
}

// expel dismisses a client for a fault of its own.
func (s *session) expel(reason string, details ...any) {
	s.host.log.Log(slog.LevelWarn, reason, "dropped a client: "+reason, append([]any{"peer", s.peer}, details...)...)
	s.dismiss(reason)
}

// Dismiss ends every session, and turns later clients away.
func (h *Host) Dismiss(reason string) {
	h.config.Barred = reason
	for _, c := range h.callers {
		if !c.greeted {
			c.close(reason)
		}
	}
	for _, s := range h.sessions {
		s.dismiss(reason)
	}
}

// Prepare has the players whose sessions are over leave the room, and runs the others' inputs. Call it before
// each step.
func (h *Host) Prepare() {
	h.callers = slices.DeleteFunc(h.callers, func(c *caller) bool {
		if !c.greeted && h.now-c.since > h.config.Timeout {
			c.turnAway("no HELLO came")
		}
		return c.greeted
	})
	h.sessions = slices.DeleteFunc(h.sessions, func(s *session) bool {
		if !s.ended && (s.conn != nil || h.now-s.leftAt <= h.config.Grace) {
			s.runInputs()
			return false
		}
		for i := range s.seats {
			s.unseat(s.seats[i].id)
		}
		delete(h.byPeer, s.peer)
		delete(h.byToken, s.token)
		_ = h.room.Apply(world.Input{Kind: world.Leave, Peer: s.peer})
		h.log.Log(slog.LevelInfo, s.reason, "player left", "peer", s.peer, "reason", s.reason)
		return true
	})
}
