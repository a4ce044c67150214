// Package server puts a whole server together: its sockets and HTTP routes, admission, the registry, and its rooms.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/netip"
	"sync/atomic"

	"github.com/deemster/deemster/internal/observe/inspector"
	"github.com/deemster/deemster/internal/observe/replay"
	"github.com/deemster/deemster/internal/persist/banlist"
	"github.com/deemster/deemster/internal/persist/records"
	"github.com/deemster/deemster/internal/persist/saver"
	"github.com/deemster/deemster/internal/room/live"
	"github.com/deemster/deemster/internal/serve/admission"
	"github.com/deemster/deemster/internal/serve/cluster"
	"github.com/deemster/deemster/internal/serve/loop"
	"github.com/deemster/deemster/internal/serve/matchmaking"
	"github.com/deemster/deemster/internal/serve/registry"
	"github.com/deemster/deemster/internal/serve/router"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/util/clock"
	"github.com/deemster/deemster/internal/util/entropy"
)

// Config holds a Server's settings. New completes those of the parts with the clock, the entropy, the log and each other.
type Config struct {
	// Room and Saves are the same for all rooms. Saves has no Store if nothing is saved, and names the main room's save.
	Room        live.Config
	Saves       saver.Config
	Admission   admission.Config
	Registry    registry.Config
	Matchmaking matchmaking.Config
	Sockets     Sockets
	// Routes may be nil.
	Routes *Routes
	// Guard is set if the rules of each room run in a host of the game's own. It returns once the host can be joined, and
	// has the bell rung for what that sends.
	Guard func(ctx context.Context, room string, bell *clock.Bell) (live.Guard, error)
	// Join returns the way into the cluster for one run of a server. It is nil for a server that is alone.
	Join func(instance string) cluster.Join
	// Endpoint is where players find a server that listens at an address.
	Endpoint func(netip.AddrPort) cluster.Endpoint
	// Record is as in deemster.Config.
	Record string
	// OnListen and OnRoom, if set, are told once clients can connect, and of each room that has started.
	OnListen func(netip.AddrPort)
	OnRoom   func(*live.Room)

	// Handle, if set, is attached to the server.
	Handle *Handle
	// FromOutside is set by a simulation. It runs work for a goroutine that is not the Clock's, and returns once that has ended.
	FromOutside func(work func())

	// A simulation replaces these three.
	Clock   clock.Clock
	Entropy io.Reader
	Listen  func(Sockets, link.Acceptor, http.Handler) ([]link.Transport, netip.AddrPort, error)

	Log *slog.Logger
}

// Configure takes a *deemster.Game and a deemster.Config. The root package sets it, so that a simulation starts from the
// same code as Serve and nothing is exported for that. The caller closes Saves.Store, if there is one.
var Configure func(ctx context.Context, game, config any) (Config, error)

// Adjust gives a *deemster.Config a last change to its server's settings. The root package sets it too.
var Adjust func(config any, change func(*Config))

// Announce has a *deemster.Config print how to reach its inspector. The root package sets it too.
var Announce func(config any, to io.Writer)

// Server serves one game, once.
type Server struct {
	// Admin may be set before Run.
	Admin *inspector.Inspector

	config     Config
	watchdog   *loop.Watchdog
	registry   *registry.Registry
	matchmaker *matchmaking.Matchmaker
	gate       *admission.Gate
	router     *router.Router
	bans       *banlist.List
	// records is nil for a game that has none.
	records *records.Service
	// instance is new for each run, and is no secret.
	instance string
	started  atomic.Bool
	openings atomic.Uint64
	// recorder is a lone room's, which has one file through all of its openings.
	recorder *replay.Recorder
}

// New opens nothing.
func New(config Config) *Server {
	game := config.Room.Game
	limits := config.Sockets.Limits
	s := &Server{config: config, instance: entropy.Text(config.Entropy)}
	s.watchdog = &loop.Watchdog{Clock: config.Clock, Stall: config.Admission.Stall}
	unread := limits.BacklogBytes + min(limits.MessageBytes, math.MaxInt-limits.BacklogBytes)
	s.router = router.New(router.Config{Clock: config.Clock, Bell: config.Sockets.Bell, Timeout: limits.Timeout, UnreadBytes: unread})

	s.bans = banlist.New(config.Saves.Store, config.Clock, config.Log)
	s.addRecords()

	rooms := config.Registry
	rooms.Clock = config.Clock
	rooms.Entropy = config.Entropy
	rooms.Log = config.Log
	rooms.Watchdog = s.watchdog
	rooms.Kinds = game.Kinds
	rooms.Options = game.Options
	rooms.Time = game.Time
	rooms.Open = s.open
	rooms.Connect = s.connect
	rooms.Store = config.Saves.Store
	rooms.MainSave = config.Saves.Room
	rooms.Lease = config.Saves.Lease
	if config.Join != nil {
		rooms.Join = config.Join(s.instance)
	}
	rooms.Matchmaker = func(ctx context.Context, question []byte) []byte { return s.matchmaker.Answer(ctx, question) }
	s.registry = registry.New(rooms)
	s.matchmaker = s.newMatchmaker()

	gate := config.Admission
	gate.Clock = config.Clock
	gate.Entropy = config.Entropy
	gate.Log = config.Log
	gate.Game = game
	gate.Bans = s.bans
	gate.Queues = s.matchmaker
	gate.Clustered = config.Join != nil
	gate.EarlyBytes = unread
	gate.Timeout = limits.Timeout
	gate.Strangers = limits.HalfOpen
	s.gate = admission.New(gate, s.registry)
	if config.Handle != nil {
		config.Handle.attach(s)
	}
	return s
}

// Registry has the server's rooms.
func (s *Server) Registry() *registry.Registry { return s.registry }

func (s *Server) connect(room registry.Room) registry.Port {
	if s.registry.Lone() {
		return s.router.Lend(room.Admit)
	}
	return s.router.Relay(room.Admit, room.Bell())
}

// Run serves until ctx ends, or the server cannot go on. It then drains, saves, and closes the sockets.
func (s *Server) Run(ctx context.Context) error {
	if err := s.matchmaker.Check(); err != nil {
		return err
	}
	if err := s.prepareRecording(); err != nil {
		return err
	}
	err := s.serve(ctx)
	return errors.Join(err, s.finishRecording())
}

func (s *Server) serve(ctx context.Context) error {
	config := &s.config
	transports, addr, err := config.Listen(config.Sockets, s.gate, s.web())
	if err != nil {
		return fmt.Errorf("cannot listen on %q: %w (--listen or Config.Listen chooses another address)", config.Sockets.Address, err)
	}
	routing, stopRouting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopRouting()
	var unclosed error
	routed := clock.Start(config.Clock, func() { unclosed = s.router.Run(routing, s.gate, transports) })
	watched := clock.Start(config.Clock, func() { s.bans.Run(routing) })

	stopRecords := s.runRecords()
	defer stopRecords()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	unstarted := s.registry.Start(ctx, config.Endpoint(addr))
	if unstarted == nil {
		s.announce(addr)
	} else {
		stop()
	}
	stopMatching := s.matchmaker.Start()
	unsaved := s.registry.Run(ctx)
	stopMatching()
	stopRouting()
	clock.Await(config.Clock, routed)
	clock.Await(config.Clock, watched)
	s.registry.Close()
	return errors.Join(unstarted, unsaved, unclosed)
}

func (s *Server) announce(addr netip.AddrPort) {
	config := &s.config
	s.started.Store(true)
	if s.Admin != nil {
		s.openToInspector()
	}
	game := config.Room.Game
	config.Log.Info("listening", "game", game.Name, "addr", addr, "tick_rate", game.Rate, "seed", config.Registry.Seed)
	if config.OnListen != nil {
		config.OnListen(addr)
	}
}
