// Package dtls puts DTLS 1.2 between ENet and its socket. One record carries one datagram, and
// adds at most 37 bytes to it.
//
// Each of a server's sessions shakes hands and decrypts on goroutines of its own, and by the real clock. What one call
// of Receive takes from the inner socket therefore comes out of a later call. Encryption is done in Send.
package dtls

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"sync"

	pion "github.com/pion/dtls/v3"

	"github.com/deemster/deemster/internal/transport/link"
)

const (
	// waitingOut bounds the handshake datagrams that wait for the caller's goroutine to send them.
	waitingOut = 4096
	// evictionsPerReceive bounds what a flood of forged hellos costs the caller, and how fast it can turn
	// the unfinished handshakes over. A client whose hello is refused sends it again.
	evictionsPerReceive = 16

	tooManyHalfOpen = "too many unfinished handshakes"
)

type socket struct {
	inner   link.Socket
	config  Config
	options []pion.ServerOption
	out     chan outgoing
	running sync.WaitGroup

	// An address can be in both at once: its session stands until a new handshake has succeeded, so that a
	// client can start again from the same port while a forged hello ends nothing.
	halfOpen  halfOpen
	sessions  map[netip.AddrPort]*session
	quota     *link.Quota
	evictions int
	news      news
	closed    bool
}

// Wrap returns a socket that speaks DTLS over inner, and owns inner unless it fails. It uses inner only
// from within its own methods. A datagram for an address that has no session is discarded.
func Wrap(inner link.Socket, config Config) (link.Socket, error) {
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("dtls: %w", err)
	}
	return &socket{
		inner: inner, config: config, options: config.options(), out: make(chan outgoing, waitingOut),
		halfOpen: halfOpen{at: map[netip.AddrPort]*session{}, places: map[netip.Prefix]int{}},
		sessions: map[netip.AddrPort]*session{}, news: news{bell: config.Bell},
		quota: &link.Quota{
			Total: twice(config.Quota.Total), PerAddress: twice(config.Quota.PerAddress), AnyLoopback: config.Quota.AnyLoopback,
		},
	}, nil
}

// twice doubles a limit, unless it is so high that it would overflow.
func twice(limit int) int { return max(limit, 2*limit) }

// Receive implements link.Socket.
func (s *socket) Receive(take func(from netip.AddrPort, datagram []byte)) (count int) {
	s.halfOpen.remove(s.settle)
	s.evictions = 0
	s.inner.Receive(s.route)
	for _, session := range s.news.take() {
		if s.sessions[session.remote] != session {
			continue
		}
		ended := session.ended.Load() // Read first, so that its last datagrams are not left behind.
		for range len(session.plain) {
			take(session.remote, <-session.plain)
			count++
		}
		if ended {
			s.forget(session)
		}
	}
	return count
}

// settle acts on a handshake that has succeeded or failed, and says whether it has.
func (s *socket) settle(shaking *session) bool {
	ended := shaking.ended.Load()
	if !shaking.established.Load() {
		if ended {
			s.refuse(shaking, "DTLS handshake failed")
		}
		return ended
	}
	if old := s.sessions[shaking.remote]; old != nil {
		s.forget(old)
	}
	if s.config.Began != nil {
		s.config.Began(shaking.remote)
	}
	if cause := s.quota.Take(shaking.remote.Addr()); cause != "" {
		s.refuse(shaking, cause)
	} else {
		s.sessions[shaking.remote] = shaking
		s.news.add(shaking)
	}
	return true
}

func (s *socket) refuse(shaking *session, cause string) {
	shaking.stop()
	s.config.Dropped(shaking.remote, cause)
}

func (s *socket) forget(old *session) {
	old.stop()
	s.quota.Free(old.remote.Addr())
	delete(s.sessions, old.remote)
}

func (s *socket) route(from netip.AddrPort, datagram []byte) {
	if cause := s.deliver(from, datagram); cause != "" {
		s.config.Dropped(from, cause)
	}
}

func (s *socket) deliver(from netip.AddrPort, datagram []byte) (cause string) {
	k, random := classify(datagram)
	shaking, standing := s.halfOpen.at[from], s.sessions[from]
	to := cmp.Or(shaking, standing)
	switch k {
	case junk:
		return "not DTLS"
	case opening:
		if to == nil || !bytes.Equal(to.random, random) {
			to, cause = s.open(from, random)
			if to == nil {
				return cause
			}
		}
	case sealed:
		// Only the keys can tell whose it is, and the handshake may have ended a moment ago.
		to = standing
		if shaking != nil && shaking.proven.Load() {
			cause = shaking.feed(k, datagram)
			if to == nil {
				return cause
			}
		}
	}
	if to == nil {
		return "no DTLS session"
	}
	return to.feed(k, datagram)
}

// open starts a handshake, or returns why it did not.
func (s *socket) open(from netip.AddrPort, random []byte) (_ *session, cause string) {
	if loser := s.halfOpen.at[from]; loser != nil || len(s.halfOpen.queue) >= s.config.Limits.HalfOpen {
		if s.evictions == evictionsPerReceive || (loser == nil && s.halfOpen.hasShare(from.Addr())) {
			return nil, tooManyHalfOpen
		}
		s.evictions++
		if loser == nil {
			loser = s.halfOpen.weakest()
			s.config.Dropped(loser.remote, tooManyHalfOpen)
		}
		loser.stop()
		s.halfOpen.remove(func(shaking *session) bool { return shaking == loser })
	}
	fresh, err := newSession(from, random, s.options, s.out)
	if err != nil {
		panic(err) // Wrap made a session with the same options.
	}
	fresh.news = &s.news
	ctx, stop := context.WithCancel(context.Background())
	fresh.stop = stop
	s.halfOpen.add(fresh)
	s.running.Go(func() { fresh.run(ctx, s.config.Limits.Timeout) })
	return fresh, ""
}

// Send implements link.Socket.
func (s *socket) Send(to netip.AddrPort, datagram []byte) {
	if session := s.sessions[to]; session != nil {
		s.forward()                         // Make room.
		_, _ = session.conn.Write(datagram) // It fails once the session has ended, which Receive sees.
	}
}

// Flush implements link.Socket. Handshakes advance only if it is called, with or without a Send.
func (s *socket) Flush() {
	s.forward()
	s.inner.Flush()
}

// Detach is for link.Detach.
func (s *socket) Detach() link.Writes {
	s.forward()
	return link.Detach(s.inner)
}

func (s *socket) forward() {
	for range len(s.out) {
		next := <-s.out
		s.inner.Send(next.to, next.datagram)
	}
}

// Close tells the clients, and closes the inner socket.
func (s *socket) Close() error {
	s.closed = true
	s.halfOpen.remove(func(shaking *session) bool {
		shaking.stop()
		return true
	})
	for _, session := range s.sessions {
		s.forget(session)
	}
	s.running.Wait()
	s.Flush()
	return s.inner.Close()
}
