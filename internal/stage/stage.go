// Package stage puts a room together with its interest, its protocol and its log. It is the whole server but
// for sockets and the clock, so a test can run it on a simulated network.
package stage

import (
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"github.com/deemster/deemster/internal/godot/adapter"
	"github.com/deemster/deemster/internal/godot/binding"
	"github.com/deemster/deemster/internal/godot/door"
	"github.com/deemster/deemster/internal/godot/manifest"
	"github.com/deemster/deemster/internal/interest"
	"github.com/deemster/deemster/internal/link"
	"github.com/deemster/deemster/internal/throttle"
	"github.com/deemster/deemster/internal/world"
)

// Config holds a Stage's settings.
type Config struct {
	Game   *world.Game
	Godot  *binding.Spec
	Seed   uint64
	Limits adapter.Limits
	// AuthTimeout bounds an authentication exchange.
	AuthTimeout time.Duration
	Log         *slog.Logger
	// Audit, if set, borrows every entry of the audit log.
	Audit func(*world.Entry)
}

// Stage is one room that clients can join. One goroutine owns it.
type Stage struct {
	room    *world.Room
	sight   *interest.Sight
	adapter *adapter.Adapter
	door    *door.Door
	log     *throttle.Logger
	audit   func(*world.Entry)
	publish func(*world.Changes)
}

// Open fits a game that has passed its Check to its Godot project, and opens the room.
func Open(config Config) (*Stage, error) {
	m, err := manifest.Parse(config.Godot.Manifest)
	if err != nil {
		return nil, fmt.Errorf("the Godot manifest: %w", err)
	}
	plan, err := binding.Resolve(config.Godot, m, config.Game)
	if err != nil {
		return nil, fmt.Errorf("the game does not fit its Godot project:\n%w", err)
	}
	s := &Stage{log: throttle.New(config.Log), audit: config.Audit}
	if s.room, err = world.NewRoom(config.Game, config.Seed); err != nil {
		return nil, fmt.Errorf("the room did not start: %w", err)
	}
	s.sight = interest.New(s.room)
	s.publish = s.replicate
	s.adapter = adapter.New(plan, s.room, s.sight, config.Limits, s.log)
	s.door = door.New(s.adapter, door.Config{Check: config.Godot.Authenticate, Timeout: config.AuthTimeout, Seed: config.Seed, Dropped: s.dropped})
	return s, nil
}

// Acceptor is what transports hand their clients to.
func (s *Stage) Acceptor() link.Acceptor { return s.door }

// Advance sets the time. Call it before polling the transports.
func (s *Stage) Advance(now time.Duration) {
	s.log.Advance(now)
	s.adapter.Advance(now)
	s.door.Poll(now)
}

// Step runs a tick, and queues what it changed on the clients' connections.
func (s *Stage) Step() {
	s.adapter.Sweep()
	s.room.Step(s.publish)
}

func (s *Stage) replicate(changes *world.Changes) {
	s.adapter.Publish(changes, s.sight.Update(changes))
	s.sight.Forget()
	for i := range changes.Audit {
		s.record(&changes.Audit[i])
	}
}

// Close tells the clients why, closes their connections, and has their players leave in one last step. Later
// arrivals are turned away.
func (s *Stage) Close(reason string) {
	s.door.Close()
	s.adapter.Dismiss(reason)
	s.Step()
}

// Log is the stage's bounded log.
func (s *Stage) Log() *throttle.Logger { return s.log }

func (s *Stage) dropped(remote netip.AddrPort, cause string, detail error) {
	switch {
	case detail != nil:
		s.log.Log(slog.LevelWarn, cause, "a client was "+cause, "remote", remote, "error", detail)
	case cause == link.Stray:
		s.log.Log(slog.LevelDebug, cause, "dropped input: "+cause, "remote", remote)
	default:
		s.log.Log(slog.LevelWarn, cause, "dropped input: "+cause, "remote", remote)
	}
}
