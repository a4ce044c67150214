// Package admission is the one way into a server. It reads a client's HELLO or Godot's authentication, checks its login,
// has the registry find its room and its seat, and hands it over or tells it where to go. Nothing is opened or reserved
// for a client that has not logged in.
//
// The goroutine that owns the sockets owns all that is here, but for a Limiter.
package admission

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/deemster/deemster/internal/core/ending"
	"github.com/deemster/deemster/internal/core/world"
	"github.com/deemster/deemster/internal/persist/banlist"
	"github.com/deemster/deemster/internal/protocol/godot/auth"
	"github.com/deemster/deemster/internal/serve/matchmaking"
	"github.com/deemster/deemster/internal/serve/registry"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/util/clock"
	"github.com/deemster/deemster/internal/util/ratelog"
)

// Config holds a Gate's settings.
type Config struct {
	Game *world.Game
	// Login is nil if players are anonymous.
	Login Login
	// Guests is set if Login takes guests who can link to accounts.
	Guests Splitter
	// PlainCredentials lets a stock client authenticate though its connection is exposed.
	PlainCredentials bool
	Bans             *banlist.List
	// Godot is nil if the game has no Godot project.
	Godot *Godot
	// Native admits Deemster's own clients from the network. Those of this process always come in.
	Native bool
	// Queues has those that a client may choose in the place of a room.
	Queues *matchmaking.Matchmaker
	// Clustered says that a room may be on another server.
	Clustered bool

	// Quota counts the clients that have logged in. Strangers is how many more than its Total may be connected.
	Quota     *link.Quota
	Strangers int
	// EarlyBytes bounds what a client sends before a room has taken it.
	EarlyBytes int
	// Timeout bounds each stage of a client's way in. Stall bounds the wait for login checks at the end.
	Timeout, Stall time.Duration

	Clock clock.Clock
	// Entropy makes Godot's peer ids, and picks the servers that a client is told of.
	Entropy io.Reader
	Log     *slog.Logger
}

// Godot is what admission needs for stock clients.
type Godot struct {
	// Authenticate is the game's own exchange, or nil.
	Authenticate auth.Check
	// SayKicked tells a client that is past any exchange why it is turned away, if the game has a way to. It may be nil.
	SayKicked func(log *ratelog.Logger, conn link.Conn, hello link.Hello, reason ending.Reason)
	// Guarded is nil unless the rooms pass their clients on to hosts of the game's own.
	Guarded *Guarded
}

// Guarded is what admission has to know of such hosts. A room gets each message with its lane, as by link.AppendLane.
type Guarded struct {
	// Authenticates says that they have an exchange of their own, which follows the choice of room and the credential.
	Authenticates bool
	// GivesIDs says that they choose the peer ids, as on WebSocket.
	GivesIDs bool
}

// Gate is the link.Acceptor of every transport.
type Gate struct {
	config Config
	rooms  *registry.Registry
	log    *ratelog.Logger
	now    time.Duration
	// These count an address's requests for a seat, its lookups over HTTP, and its logins that have come to nothing.
	seats, lookups, failures *Limiter

	// waiting has the clients that are not playing, the oldest first. Spare is its other buffer.
	waiting, spare []*client
	connected      int
	tasks          clock.Group
	closed         bool
	others         others
	// laned is for a message and its lane.
	laned []byte
}

// New returns a gate to some rooms.
func New(config Config, rooms *registry.Registry) *Gate {
	const leastFailures = 64 // so that a low limit on connections leaves room for a mistyped password
	g := &Gate{config: config, rooms: rooms, log: ratelog.New(config.Log), others: newOthers()}
	g.seats = g.newLimiter(config.Quota.PerAddress)
	g.lookups = g.newLimiter(config.Quota.PerAddress)
	g.failures = g.newLimiter(max(config.Quota.PerAddress, leastFailures))
	return g
}

// Lookups bounds the requests for lists and directions. They count apart from seats, or the lobbies of players who share an
// address would keep them all out.
func (g *Gate) Lookups() *Limiter { return g.lookups }

// Accept implements link.Acceptor. It gives no error, since a transport would not deliver the reason.
func (g *Gate) Accept(conn link.Conn, hello link.Hello) (link.Receiver, error) {
	if g.connected-g.config.Strangers >= g.config.Quota.Total {
		g.evictStrangers()
	}
	c := &client{gate: g, conn: conn, hello: hello}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.protocol = native{c}
	if !hello.Native() {
		c.protocol = &stock{client: c}
		c.exposed = hello.Exposed && !g.config.PlainCredentials
	}
	g.connected++
	c.enterPhase(greeting)
	c.protocol.greet()
	if g.closed {
		c.refuse(registry.ErrStopping)
	}
	return c, nil
}

// evictStrangers makes space by dropping some clients that have not logged in: those of the address that has most
// such, then the silent, then the oldest. The address comes first, since a flood can send a byte on each connection.
func (g *Gate) evictStrangers() {
	const share = 8 // of those that may wait, so that a flood does not have them sorted for each connection
	var strangers []*client
	fromHome := map[netip.Prefix]int{}
	for _, c := range g.waiting {
		if c.phase != over && !c.counted {
			strangers = append(strangers, c)
			fromHome[c.home()]++
		}
	}
	slices.SortStableFunc(strangers, func(a, b *client) int {
		return cmp.Or(cmp.Compare(fromHome[b.home()], fromHome[a.home()]), cmp.Compare(min(a.heard, 1), min(b.heard, 1)))
	})
	for _, c := range strangers[:min(len(strangers), 1+g.config.Strangers/share)] {
		c.returning = c.returning || c.heard == 0 // for all that we know
		c.refuse(errCrowded)
	}
}

// Dropped implements link.Acceptor.
func (g *Gate) Dropped(remote netip.AddrPort, cause string) {
	level := slog.LevelWarn
	if cause == link.Stray {
		level = slog.LevelDebug
	}
	g.log.Log(level, cause, "dropped input: "+cause, "remote", remote)
}

// Advance sets the time, and moves every waiting client on. Call it before polling the transports.
func (g *Gate) Advance(now time.Duration) {
	g.now = now
	g.log.Advance(now)
	polled := g.waiting
	g.waiting = g.spare // a room may give a client back meanwhile
	for _, c := range polled {
		c.poll()
		c.listed = c.waits()
		if c.listed {
			g.waiting = append(g.waiting, c)
		}
	}
	clear(polled)
	g.spare = polled[:0]
	if g.config.Clustered && now-g.others.lookedAt >= lookEvery {
		g.lookAround()
	}
}

// Finding reports whether a room is being looked for on behalf of any client.
func (g *Gate) Finding() bool {
	return slices.ContainsFunc(g.waiting, func(c *client) bool { return c.phase == finding })
}

// Close turns away all who wait, and all who come later.
func (g *Gate) Close() {
	g.closed = true
	for _, c := range g.waiting {
		if c.phase != playing {
			c.refuse(registry.ErrStopping)
		}
	}
}

// Wait returns once the goroutines that Close has cancelled have ended. A game's login check may never heed its context.
func (g *Gate) Wait() {
	if !g.config.Clock.Wait(context.Background(), g.tasks.Idle(), g.config.Stall) {
		g.config.Log.Warn("a login check has not returned though its context has ended, and is left behind")
	}
}

var errCrowded = ending.Busy.Because("too many clients are connected and have not logged in")

// Passing reports whether a later try, or another server, may do better.
func Passing(err error) bool { return ending.Of(err, ending.Refused).Code.Passing() }
