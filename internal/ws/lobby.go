package ws

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"github.com/deemster/deemster/internal/link"
)

// lobby bounds the TCP connections that are not WebSockets yet.
//
// When it is full, the address that holds the most places loses its oldest. Turning newcomers away
// instead would let whoever filled the lobby keep everyone else out.
type lobby struct {
	limit   int
	report  func(remote netip.AddrPort, cause string)
	running *sync.WaitGroup

	mu     sync.Mutex
	guests []guest // Oldest first.
	places map[netip.Prefix]int
}

type guest struct {
	conn   net.Conn
	remote netip.AddrPort
	home   netip.Prefix
	served bool
}

// track is the HTTP server's ConnState hook.
func (l *lobby) track(conn net.Conn, state http.ConnState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if state == http.StateNew {
		l.running.Add(1)
		l.admit(conn, addrPort(conn.RemoteAddr()))
		return
	}
	ended := state == http.StateClosed || state == http.StateHijacked
	if ended {
		defer l.running.Done()
	}
	switch i := slices.IndexFunc(l.guests, func(g guest) bool { return g.conn == conn }); {
	case i < 0: // It lost its place.
	case !ended:
		l.guests[i].served = true
	default:
		if left := l.remove(i); !left.served {
			l.report(left.remote, "unfinished handshake")
		}
	}
}

func (l *lobby) admit(conn net.Conn, remote netip.AddrPort) {
	if l.places == nil {
		l.places = map[netip.Prefix]int{}
	}
	home := link.Home(remote.Addr())
	l.guests = append(l.guests, guest{conn: conn, remote: remote, home: home})
	l.places[home]++
	if len(l.guests) <= l.limit {
		return
	}
	most := 0
	for _, places := range l.places {
		most = max(most, places)
	}
	loser := l.remove(slices.IndexFunc(l.guests, func(g guest) bool { return l.places[g.home] == most }))
	_ = tcpOf(loser.conn).Close()
	l.report(loser.remote, "too many unfinished handshakes")
}

func (l *lobby) remove(i int) guest {
	g := l.guests[i]
	l.guests = slices.Delete(l.guests, i, i+1)
	if l.places[g.home]--; l.places[g.home] == 0 {
		delete(l.places, g.home)
	}
	return g
}

// tcpOf returns the socket under conn. Closing that never waits, whereas TLS tries to say goodbye.
func tcpOf(conn net.Conn) *net.TCPConn {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	tcp, _ := conn.(*net.TCPConn) // The listener makes nothing else.
	return tcp
}
