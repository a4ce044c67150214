// Package simtest runs the whole server but its sockets, with imitated Godot clients, on a simulated network.
// The test owns the clock, and the same seed gives the same run.
package simtest

import (
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/godot"
	"github.com/deemster/deemster/internal/enet"
	"github.com/deemster/deemster/internal/godot/adapter"
	"github.com/deemster/deemster/internal/godot/binding"
	"github.com/deemster/deemster/internal/godot/puppet"
	"github.com/deemster/deemster/internal/link"
	"github.com/deemster/deemster/internal/netsim"
	"github.com/deemster/deemster/internal/rate"
	"github.com/deemster/deemster/internal/roomtest"
	"github.com/deemster/deemster/internal/sealed"
	"github.com/deemster/deemster/internal/stage"
	"github.com/deemster/deemster/internal/world"
)

// ServerAddr is the server's address on the simulated network.
var ServerAddr = netip.MustParseAddrPort("192.0.2.1:7000")

// Limits is what the server and the clients allow each other.
var Limits = link.Limits{MessageBytes: 256 << 10, Fragments: 1024, HalfOpen: 64, BacklogBytes: 1 << 20, Timeout: 30 * time.Second}

// Sim is a server and its clients.
type Sim struct {
	Net   *netsim.Network
	Stage *stage.Stage
	// Audit and Log are the server's, and a test may clear them.
	Audit []world.Entry
	Log   strings.Builder

	t       roomtest.TB
	tick    time.Duration
	host    *enet.Host
	clients []*Client
	jobs    []func(*deemster.Tx)
	dials   uint32
}

// Start opens a room on a perfect network. The project may be nil.
func Start(t roomtest.TB, seed uint64, game *deemster.Game, project *godot.Project) *Sim {
	t.Helper()
	s := &Sim{Net: netsim.New(seed), t: t, tick: roomtest.Core(game).Time(1)}
	game.OnTick(func(tx *deemster.Tx) error {
		jobs := s.jobs
		s.jobs = nil
		for _, job := range jobs {
			job(tx)
		}
		return nil
	})
	err := game.Check()
	if err == nil {
		s.Stage, err = stage.Open(stage.Config{
			Game: roomtest.Core(game), Godot: sealed.Open((*sealed.Box[binding.Spec])(project)), Seed: seed,
			Limits: adapter.Limits{Nesting: 32, PathIDs: 1024, QueueBytes: Limits.BacklogBytes, Requests: rate.PerSecond(1000), Messages: rate.PerSecond(20000)},
			Log:    slog.New(slog.NewTextHandler(&s.Log, nil)),
			Audit: func(entry *world.Entry) {
				if r := entry.Refusal; r != nil && (r.Code == world.CodeError || r.Code == world.CodePanic) {
					t.Fatalf("the game failed in %s: %v", entry.Name, r)
				}
				s.Audit = append(s.Audit, *entry)
			},
		})
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	s.host = enet.NewHost(s.Net.Socket(ServerAddr), s.Stage.Acceptor(), enet.Config{Limits: Limits, Seed: seed})
	return s
}

// Client is one end of an ENet connection to the server.
type Client struct {
	Addr netip.AddrPort
	Conn *enet.Client
	// Frozen stops the client from reading and sending, as a stalled process would.
	Frozen bool
	// Tap, if set, borrows each message that arrives.
	Tap func(message []byte)

	socket   link.Socket
	receiver link.Receiver
	frame    func()
}

// Dial starts to connect with ENet's connect data. Frame runs once a tick, after what has arrived.
func (s *Sim) Dial(data uint32, receiver func(*Client) link.Receiver, frame func()) *Client {
	s.dials++
	c := &Client{Addr: netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(s.dials >> 16), byte(s.dials >> 8), byte(s.dials)}), 5000), frame: frame}
	c.socket = s.Net.Socket(c.Addr)
	c.Conn = enet.Dial(c.socket, ServerAddr, data, (*tap)(c), enet.Config{Limits: Limits, Seed: uint64(s.dials)})
	c.receiver = receiver(c)
	s.clients = append(s.clients, c)
	return c
}

type tap Client

func (t *tap) Closed(reason string) { t.receiver.Closed(reason) }

func (t *tap) Receive(message []byte) {
	if t.Tap != nil {
		t.Tap(message)
	}
	t.receiver.Receive(message)
}

// Godot is an imitated stock client.
type Godot struct {
	*Client
	*puppet.Puppet
}

// DialGodot starts to connect a stock client that has the project's main scene.
func (s *Sim) DialGodot(config puppet.Config) Godot {
	var p *puppet.Puppet
	c := s.Dial(uint32(config.ID), func(c *Client) link.Receiver {
		p = puppet.New(c.Conn, config)
		return p
	}, func() { p.Frame() })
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

// Later has the next tick that runs do some work, in one transaction with other such work.
func (s *Sim) Later(work func(tx *deemster.Tx)) { s.jobs = append(s.jobs, work) }

// Do is Later and one Tick.
func (s *Sim) Do(work func(tx *deemster.Tx)) {
	s.Later(work)
	s.Tick(1)
}

// Tick runs the server and then each client, n times.
func (s *Sim) Tick(n int) {
	for range n {
		s.Net.Advance(s.tick)
		now := s.Net.Now()
		s.Stage.Advance(now)
		for s.host.Poll(now) > 0 { //nolint:revive // the condition does the work
		}
		s.Stage.Step()
		s.host.Flush(now)
		for _, c := range s.clients {
			if !c.Frozen {
				c.Conn.Poll(now)
				c.frame()
				c.Conn.Flush(now)
			}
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
func (s *Sim) Open() int { return s.host.Open() }
