package link

import (
	"net/netip"
	"sync"
	"time"
)

// Limits bounds what clients can make a transport hold. Every field must be positive.
type Limits struct {
	// MessageBytes is the size of the largest message that a client may send.
	MessageBytes int
	// Fragments is the number of pieces that one such message may come in.
	Fragments int
	// HalfOpen is the number of unfinished handshakes on one transport.
	HalfOpen int
	// BacklogBytes is the Conn.Backlog past which a client is dropped for not reading.
	BacklogBytes int
	// Timeout is how long a client may leave the server unanswered.
	Timeout time.Duration
}

// Seats counts connections, in all and by address, across transports. It is safe for concurrent use.
type Seats struct {
	// Total and PerAddress are the limits. An IPv6 /64 counts as one address, since one home has that many.
	Total, PerAddress int
	// AnyLoopback lifts PerAddress for loopback, where a proxy or a load test stands for many clients.
	AnyLoopback bool

	mu    sync.Mutex
	taken int
	by    map[netip.Prefix]int
}

// Take claims a seat. It returns "" on success, and otherwise a cause for Acceptor.Dropped.
func (s *Seats) Take(addr netip.Addr) (cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	home := Home(addr)
	if s.taken >= s.Total {
		return "too many connections"
	}
	if s.by[home] >= s.PerAddress && (!s.AnyLoopback || !addr.IsLoopback()) {
		return "too many connections from one address"
	}
	if s.by == nil {
		s.by = map[netip.Prefix]int{}
	}
	s.taken++
	s.by[home]++
	return ""
}

// Free returns a seat that Take gave.
func (s *Seats) Free(addr netip.Addr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	home := Home(addr)
	s.taken--
	if s.by[home]--; s.by[home] == 0 {
		delete(s.by, home)
	}
}

// Home is the block of addresses that limits treat as one client's.
func Home(addr netip.Addr) netip.Prefix {
	addr = addr.Unmap().WithZone("")
	return netip.PrefixFrom(addr, min(addr.BitLen(), 64)).Masked()
}
