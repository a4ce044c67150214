// Package simtest runs whole servers but their sockets, with Go clients and imitated Godot ones, on a simulated network.
// The test owns the clock, and the same seed gives the same run.
package simtest

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/core/world"
	"github.com/deemster/deemster/internal/room/live"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/internal/testkit/fakegodot"
	"github.com/deemster/deemster/internal/testkit/netsim"
	"github.com/deemster/deemster/internal/testkit/simclock"
	"github.com/deemster/deemster/internal/transport/enet"
	"github.com/deemster/deemster/internal/transport/link"
)

// ServerAddr is the server's address on the simulated network.
var ServerAddr = netip.MustParseAddrPort("192.0.2.1:7000")

// Epoch is the wall clock as a simulation starts.
var Epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// Limits is what an imitated Godot client allows the server.
var Limits = link.Limits{MessageBytes: 256 << 10, Fragments: 1024, HalfOpen: 64, BacklogBytes: 1 << 20, Timeout: 30 * time.Second}

// Sim is servers and their clients.
type Sim struct {
	Net   *netsim.Network
	Clock *simclock.World
	// Server is the one that Open has started. Live and Room are those of the resident room.
	Server *Server
	Live   *live.Room
	Room   *world.Room
	// Cluster, if set, is joined by the servers that are launched from then on.
	Cluster *Cluster
	// OnRoom, if set, is told of each room that has started.
	OnRoom func(*live.Room)
	// Streams has the server take the native clients that connect from now on for WebSocket ones.
	Streams bool
	// From, if set, is the address of the clients that connect from now on. Otherwise each has its own.
	From netip.Addr
	// Audit and Log are the server's, and a test may clear them.
	Audit []world.Entry
	Log   strings.Builder
	// FrameRate, if set, is how many times a second native clients update, in place of once after each tick.
	FrameRate int
	// OnFrame, if set, runs whenever native clients have updated. It is for one that has a socket of Net and lives elsewhere.
	OnFrame func()
	// AfterStep, if set, runs before any client has heard of the step.
	AfterStep func()

	config  server.Config
	servers []*Server
	t       testing.TB
	tick    time.Duration
	frameAt time.Duration
	clients []*Client
	natives []*Native
	jobs    []func(*deemster.Tx)
	dials   uint32
}

// streamData is the connect data of a stock client that stands for one on WebSocket.
const streamData = math.MaxUint32

type acceptor struct {
	link.Acceptor
	sim *Sim
}

func (a acceptor) Accept(conn link.Conn, hello link.Hello) (link.Receiver, error) {
	hello.Stream = a.sim.Streams && hello.Native() || hello.Data == streamData
	return a.Acceptor.Accept(conn, hello)
}

// Accept offers the server a connection that the test has made up.
func (s *Sim) Accept(conn link.Conn, hello link.Hello) (link.Receiver, error) {
	return s.Server.gate.Accept(conn, hello)
}

// Client is one end of an ENet connection to the server.
type Client struct {
	Addr netip.AddrPort
	Conn *enet.Client
	// Frozen stops the client from reading and sending, as a stalled process would.
	Frozen bool
	// Tap, if set, borrows each message that arrives.
	Tap func(message []byte)

	socket link.Socket
	frame  func()
}

func (s *Sim) nextAddr() netip.AddrPort {
	s.dials++
	if s.From.IsValid() {
		return netip.AddrPortFrom(s.From, uint16(5000+s.dials))
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(s.dials >> 16), byte(s.dials >> 8), byte(s.dials)}), 5000)
}

// tapped shows each message to a function, if that is set by then.
type tapped struct {
	link.Receiver
	tap *func(message []byte)
}

func (t tapped) Receive(message []byte) {
	if *t.tap != nil {
		(*t.tap)(message)
	}
	t.Receiver.Receive(message)
}

// Godot is an imitated stock client.
type Godot struct {
	*Client
	*fakegodot.Player
}

// DialGodot starts to connect a stock client that has the project's main scene. The server takes one with no ID for a
// WebSocket client, and gives it one.
func (s *Sim) DialGodot(config fakegodot.Config) Godot {
	limits := Limits
	limits.MessageBytes, limits.Fragments = 32<<20, 1<<20 // as in the engine
	c := &Client{Addr: s.nextAddr()}
	receiver := &tapped{tap: &c.Tap}
	c.socket = s.Net.Socket(c.Addr)
	c.Conn = enet.Dial(c.socket, ServerAddr, cmp.Or(uint32(config.ID), streamData), receiver, enet.Config{Limits: limits, Seed: uint64(s.dials)})
	p := fakegodot.New(c.Conn, config)
	receiver.Receiver, c.frame, s.clients = p, p.Frame, append(s.clients, c)
	if main := config.Manifest.MainScene; main != "" {
		p.Mount(config.Manifest.Scenes[main].Root, main)
	}
	return Godot{c, p}
}

// Cut takes a client off the network without a word.
func (s *Sim) Cut(c *Client) {
	_ = c.socket.Close()
	s.clients = slices.DeleteFunc(s.clients, func(other *Client) bool { return other == c })
}

// Later has the next tick that runs do some work, in one transaction with other such work. It is for a Sim from Start.
func (s *Sim) Later(work func(tx *deemster.Tx)) { s.jobs = append(s.jobs, work) }

// Do is Later and one Tick.
func (s *Sim) Do(work func(tx *deemster.Tx)) {
	s.Later(work)
	s.Tick(1)
}

// Look reads the room as it is now, paused or not. Whatever it writes is undone.
func (s *Sim) Look(read func(tx *deemster.Tx)) {
	s.t.Helper()
	if !s.Room.Peek("look", func(tx *world.Tx) { read((*deemster.Tx)(tx)) }) {
		s.t.Fatalf("a look at the room panicked")
	}
}

// Tick runs the server and then each client, n times.
func (s *Sim) Tick(n int) {
	for range n {
		now := s.Net.Now() + s.tick
		for s.frameAt = max(s.frameAt, s.Net.Now()); s.FrameRate > 0 && s.frameAt < now; s.frameAt += time.Second / time.Duration(s.FrameRate) {
			s.Net.Advance(s.frameAt - s.Net.Now())
			s.updateNatives()
		}
		s.Net.Advance(now - s.Net.Now())
		s.Clock.Advance(s.tick)
		if len(s.config.Room.Game.Kinds) > 0 || s.Cluster != nil {
			s.Clock.Advance(0) // in which the router sends what the rooms have queued
		}
		if s.AfterStep != nil {
			s.AfterStep()
		}
		for _, c := range s.clients {
			if !c.Frozen {
				c.Conn.Poll(now)
				c.frame()
				c.Conn.Flush(now)
			}
		}
		if s.FrameRate == 0 {
			s.updateNatives()
		}
	}
}

// Until ticks until a condition holds, and fails the test after two simulated minutes.
func (s *Sim) Until(what string, holds func() bool) {
	s.t.Helper()
	for deadline := s.Net.Now() + 2*time.Minute; !holds(); s.Tick(1) {
		if s.Net.Now() > deadline {
			s.t.Fatalf("gave up waiting until %s; the server's log:\n%s", what, s.Log.String())
		}
	}
}

// Open is the number of connections that the server holds.
func (s *Sim) Open() int { return s.Server.host.Open() }
