// Package servetest runs a real server on loopback for the length of a test.
package servetest

import (
	"context"
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/porttest"
)

// patience bounds each wait. It is far above what any takes, so that a busy machine fails no test.
const patience = time.Minute

// Server is a running game. Call its methods from the test's goroutine.
type Server struct {
	Addr netip.AddrPort
	// MayFail lets the server log errors, and stop with one, which is then in Err.
	MayFail bool
	Err     error

	t    testing.TB
	stop func()
	jobs chan func(*deemster.Tx)

	mu    sync.Mutex
	log   strings.Builder
	audit []deemster.AuditEntry
}

// Start serves a game until the test ends, and fails the test if its own code fails or panics. It sets the
// config's Log, Audit and OnListen, and Listen if that is empty.
func Start(t testing.TB, game *deemster.Game, config deemster.Config) *Server {
	t.Helper()
	return StartWith(t, config, func(*deemster.Config) *deemster.Game { return game })
}

// StartWith is [Start] for a game that needs the server's log, or adds to its config.
func StartWith(t testing.TB, config deemster.Config, declare func(*deemster.Config) *deemster.Game) *Server {
	t.Helper()
	s := newServer(t, &config)
	game := declare(&config)
	game.OnTick(func(tx *deemster.Tx) error {
		select {
		case job := <-s.jobs:
			job(tx)
		default:
		}
		return nil
	})
	s.run(config, func(ctx context.Context, config deemster.Config) error { return deemster.Serve(ctx, game, config) })
	return s
}

// StartFunc is [Start] for what declares its game by itself. Do is not for such a server.
func StartFunc(t testing.TB, config deemster.Config, serve func(context.Context, deemster.Config) error) *Server {
	t.Helper()
	s := newServer(t, &config)
	s.run(config, serve)
	return s
}

func newServer(t testing.TB, config *deemster.Config) *Server {
	s := &Server{t: t, jobs: make(chan func(*deemster.Tx))}
	config.Log = slog.New(slog.NewTextHandler((*logWriter)(s), nil))
	return s
}

func (s *Server) run(config deemster.Config, serve func(context.Context, deemster.Config) error) {
	t := s.t
	t.Helper()
	listening, done := make(chan netip.AddrPort), make(chan error, 1)
	if config.Listen == "" {
		config.Listen = porttest.Address(t) // so that a test can start another server there
	}
	config.OnListen = func(addr netip.AddrPort) { listening <- addr }
	config.Audit = func(entry deemster.AuditEntry) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.audit = append(s.audit, entry)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() { done <- serve(ctx, config) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		s.Err = <-done
		if s.Err != nil && !s.MayFail {
			t.Errorf("Serve: %v", s.Err)
		}
	})
	select {
	case s.Addr = <-listening:
	case err := <-done:
		t.Fatalf("Serve: %v\n%s", err, s.Log())
	}
	t.Cleanup(func() {
		s.Stop()
		if !s.MayFail && strings.Contains(s.Log(), "level=ERROR") || t.Failed() {
			t.Errorf("the server's log:\n%s", s.Log())
		}
	})
}

type logWriter Server

func (w *logWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

// Stop ends the server as a signal would, and waits for it.
func (s *Server) Stop() { s.stop() }

// Log is all that the server has logged.
func (s *Server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// Audit returns the audit log so far.
func (s *Server) Audit() []deemster.AuditEntry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.audit)
}

// Refusals returns the entries of the audit log that have one of the codes, or any code if none is given.
func (s *Server) Refusals(codes ...deemster.Code) []deemster.AuditEntry {
	return slices.DeleteFunc(s.Audit(), func(entry deemster.AuditEntry) bool {
		return entry.Refusal == nil || len(codes) > 0 && !slices.Contains(codes, entry.Refusal.Code)
	})
}

// Do runs a transaction in the next tick, and waits for it. The room must not be paused.
func (s *Server) Do(work func(tx *deemster.Tx)) {
	s.t.Helper()
	done := make(chan struct{})
	select {
	case s.jobs <- func(tx *deemster.Tx) { defer close(done); work(tx) }:
		<-done
	case <-time.After(patience):
		s.t.Fatal("the room does not tick")
	}
}

// Wait returns once a condition holds. Use Do inside it to look at the room.
func (s *Server) Wait(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// WaitLog returns once the log contains text.
func (s *Server) WaitLog(text string) {
	s.t.Helper()
	s.Wait("the log says "+text, func() bool { return strings.Contains(s.Log(), text) })
}
