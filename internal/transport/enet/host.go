package enet

import (
	"container/list"
	"net/netip"
	"slices"
	"time"

	"github.com/deemster/deemster/internal/core/mem"
	"github.com/deemster/deemster/internal/transport/link"
)

// coldAfter is a pause between polls after which most clients have written, and the caches have lost them.
const coldAfter = 10 * time.Millisecond

// Host is an ENet server. It implements link.Transport, and is not safe for concurrent use.
type Host struct {
	*endpoint
	acceptor link.Acceptor
	quota    *link.Quota
	take     func(from netip.AddrPort, datagram []byte) // receive, bound once so that Poll does not allocate
	closed   bool

	// conns is in order of arrival. Routing starts from the address, so a slot need be unique only
	// there: it can be random, and there can be more connections than the 4,095 that slots could name.
	conns    []*hostConn
	byAddr   map[netip.AddrPort]*hostConn // the newest
	accepted int

	handshakes map[netip.AddrPort]*list.Element
	halfOpen   list.List // of *handshake, oldest first
}

// hostConn is a connection with what the host knows about it.
type hostConn struct {
	*conn
	// older is the next connection from the same address, or nil.
	older          *hostConn
	id             uint32
	accepted, gone bool
}

// NewHost serves the clients that write to socket, which it now owns.
func NewHost(socket link.Socket, acceptor link.Acceptor, config Config) *Host {
	h := &Host{
		endpoint:   newEndpoint(socket, config, acceptor.Dropped),
		acceptor:   acceptor,
		quota:      config.Quota,
		byAddr:     map[netip.AddrPort]*hostConn{},
		handshakes: map[netip.AddrPort]*list.Element{},
	}
	h.take = h.receive
	return h
}

// Poll implements link.Transport.
func (h *Host) Poll(now time.Duration) int {
	if h.closed {
		return 0
	}
	if now-h.now >= coldAfter {
		h.prefetch()
	}
	h.now = now
	return h.socket.Receive(h.take)
}

// prefetch asks for what the clients' datagrams will need, one pointer further in each pass.
func (h *Host) prefetch() {
	for _, g := range h.conns {
		mem.Prefetch(g)
	}
	for _, g := range h.conns {
		mem.Prefetch(g.conn)
	}
	for _, g := range h.conns {
		mem.PrefetchHeld(g.receiver)
	}
	for _, g := range h.conns {
		link.Prefetch(g.receiver)
	}
}

func (h *Host) receive(from netip.AddrPort, datagram []byte) {
	if h.closed {
		return
	}
	from = unmapped(from)
	head, body, ok := parseHeader(datagram)
	if !ok {
		h.dropped(from, causeMalformed)
		return
	}
	if head.label.slot() == noSlot {
		h.answerConnect(from, head, body)
		return
	}
	for g := h.byAddr[from]; g != nil; g = g.older {
		if g.in == head.label {
			body, ok = h.expand(from, head, body)
			if ok {
				h.pass(g, head, body)
			}
			return
		}
	}
	h.verify(from, head, body)
}

func (h *Host) pass(g *hostConn, head header, body []byte) {
	g.receive(head, body, h.now)
	if g.state == ended {
		h.remove(g)
	}
}

// admit turns a handshake whose client has proved itself into a connection. It returns nil if there is
// no room in the quota.
func (h *Host) admit(s *handshake) *hostConn {
	// A client that gives its slot to a new connection has forgotten the old one.
	if old := h.predecessor(s.remote, s.out.slot()); old != nil {
		h.replace(old)
	}
	if h.closed {
		return nil
	}
	if h.quota != nil {
		if cause := h.quota.Take(s.remote.Addr()); cause != "" {
			h.socket.Send(s.remote, appendHangUp(s.begin(h.scratch[:], h.now)))
			h.dropped(s.remote, cause)
			return nil
		}
	}
	g := &hostConn{conn: newConn(h.endpoint, s.route, s.terms, h.now), id: s.terms.id}
	h.conns = append(h.conns, g)
	g.older = h.byAddr[g.remote]
	h.byAddr[g.remote] = g

	receiver, err := h.acceptor.Accept(g.conn, link.Hello{Remote: g.remote, Data: s.data})
	switch {
	case err != nil:
		g.Close(err.Error())
	case !g.gone:
		g.receiver, g.accepted = receiver, true
		h.accepted++
	}
	return g
}

// Forget ends the connections from an address without a word, since whoever is there now is another client.
func (h *Host) Forget(addr netip.AddrPort) {
	addr = unmapped(addr)
	for h.byAddr[addr] != nil {
		h.replace(h.byAddr[addr])
	}
}

func (h *Host) replace(old *hostConn) {
	old.agreed = true
	old.end(causeReplaced)
	h.remove(old)
}

// predecessor is the connection that the client at addr keeps, or kept, in its own slot.
func (h *Host) predecessor(addr netip.AddrPort, slot uint16) *hostConn {
	return h.find(addr, func(g *hostConn) bool { return g.out.slot() == slot })
}

// find returns a connection from an address that matches, or nil.
func (h *Host) find(addr netip.AddrPort, matches func(*hostConn) bool) *hostConn {
	g := h.byAddr[addr]
	for g != nil && !matches(g) {
		g = g.older
	}
	return g
}

// remove forgets an ended connection. It leaves conns to Flush, which may be walking it.
func (h *Host) remove(g *hostConn) {
	if g.gone {
		return
	}
	g.gone = true
	h.unlist(g)
	if h.quota != nil {
		h.quota.Free(g.remote.Addr())
	}
	if g.accepted {
		h.accepted--
	}
	g.finish(h.now)
}

// unlist takes a connection out of those from its address.
func (h *Host) unlist(g *hostConn) {
	newest := h.byAddr[g.remote]
	at := &newest
	for *at != g {
		at = &(*at).older
	}
	*at = g.older
	if newest == nil {
		delete(h.byAddr, g.remote)
	} else {
		h.byAddr[g.remote] = newest
	}
}

func isGone(g *hostConn) bool { return g.gone }

// Flush implements link.Transport.
func (h *Host) Flush(now time.Duration) {
	if h.closed {
		return
	}
	h.now = now
	h.expireHandshakes()
	anyGone := false
	for _, g := range h.conns {
		if now < g.wake {
			continue
		}
		g.flush(now)
		if g.state == ended {
			h.remove(g)
			anyGone = true
		}
	}
	if h.closed {
		return // A callback closed the host.
	}
	if anyGone {
		h.conns = slices.DeleteFunc(h.conns, isGone)
	}
	h.pool.trim(now)
	h.socket.Flush()
}

// Open implements link.Transport.
func (h *Host) Open() int { return h.accepted }

// Close sends each client one DISCONNECT, frees their quota and closes the socket. Queued messages are
// discarded, and receivers are not called.
func (h *Host) Close() error {
	if h.closed {
		return nil
	}
	h.closed = true
	for _, g := range h.conns {
		g.Close("")
		g.end(causeLeft)
		h.remove(g)
	}
	h.conns = nil
	clear(h.handshakes)
	h.halfOpen.Init()
	h.socket.Flush()
	return h.socket.Close()
}
