//go:build !windows

package hosts

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"time"
)

// listensOnUDP sends a byte that ENet ignores. The system refuses that at once if the port is closed.
func listensOnUDP(addr netip.AddrPort) bool {
	const patience = 30 * time.Millisecond
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(addr))
	if err != nil {
		return false
	}
	defer conn.Close()
	var one [1]byte
	_, err = conn.Write(one[:])
	if err != nil || conn.SetReadDeadline(time.Now().Add(patience)) != nil {
		return false
	}
	_, err = conn.Read(one[:])
	if errors.Is(err, os.ErrDeadlineExceeded) { // this process may only have been held up, and a second write would tell of that
		_, err = conn.Write(one[:])
		return err == nil
	}
	return false
}
