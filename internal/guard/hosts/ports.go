package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"runtime"
	"time"
)

// freePort returns one that is free for both transports, and that no host has been given.
func (p *Pool) freePort() (port uint16, err error) {
	const mostTries = 20
	for range mostTries {
		port, err = unusedPort()
		if err == nil && p.claim(port) {
			return port, nil
		}
	}
	return 0, cmp.Or(err, errors.New("all that were tried are taken"))
}

func unusedPort() (uint16, error) {
	stream, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback.AsSlice()})
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	addr := stream.Addr().(*net.TCPAddr).AddrPort()
	datagrams, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(addr))
	if err != nil {
		return 0, err
	}
	return addr.Port(), datagrams.Close()
}

// claim keeps a port for as long as a host may take to listen on it.
func (p *Pool) claim(port uint16) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.claimed, func(_ uint16, at time.Time) bool { return time.Since(at) > startPatience })
	_, taken := p.claimed[port]
	p.claimed[port] = time.Now()
	return !taken
}

// listensOnTCP does not get as far as a handshake, so the game sees no player.
func listensOnTCP(addr netip.AddrPort) bool {
	conn, err := net.DialTimeout("tcp", addr.String(), time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	return conn.LocalAddr().String() != addr.String() // a socket can connect to itself
}

// checkPrivate refuses a host that also listens on another of this machine's addresses than loopback.
func (h *Host) checkPrivate() error {
	listens, line := listensOnUDP, `peer.set_bind_ip("127.0.0.1") before its create_server`
	if h.WebSocket {
		listens, line = listensOnTCP, `"127.0.0.1" as the second argument of its create_server`
	}
	reached := !h.Addr.Addr().IsLoopback()
	for _, addr := range otherAddresses() {
		reached = reached || addr != h.Addr.Addr() && listens(netip.AddrPortFrom(addr, h.Addr.Port()))
	}
	if reached {
		return fmt.Errorf("the host can be reached from outside, so players could go around the guard: add %s, "+
			"or give --firewalled if a firewall covers its ports", line)
	}
	return nil
}

// otherAddresses lists this machine's addresses at which a host answers only if it listens on all of them.
func otherAddresses() (others []netip.Addr) {
	if runtime.GOOS == "linux" || runtime.GOOS == "windows" { // where no firewall stands in the way of this one
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 2})}
	}
	all, _ := net.InterfaceAddrs()
	for _, one := range all {
		prefix, err := netip.ParsePrefix(one.String())
		if addr := prefix.Addr(); err == nil && addr.Is4() && !addr.IsLoopback() {
			others = append(others, addr)
		}
	}
	return others
}
