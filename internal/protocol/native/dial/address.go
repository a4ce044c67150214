package dial

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"

	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/trust"
)

// Connect starts a session at an address, from which a cluster may send it on.
func Connect(session *mirror.Session, address string) error {
	first, err := To(address)
	if err != nil {
		return err
	}
	if session.Status == mirror.Closed {
		session.Entry, session.Elsewhere, session.Local = address, To, false
	}
	return session.Connect(first)
}

// To returns what connects to "HOST:PORT" or dtls:// over ENet, or to a ws:// or wss:// address. It waits only to look up an
// ENet host's name. Every session has secrets, so a plain connection to a public address fails unless its mark allows it.
func To(address string) (func(link.Receiver) mirror.Line, error) {
	t, err := aim(address)
	if err != nil {
		return nil, err
	}
	if t.IsWebSocket() {
		return func(receiver link.Receiver) mirror.Line {
			return t.webSocket([]string{link.NativeSubprotocol}, receiver)
		}, nil
	}
	return func(receiver link.Receiver) mirror.Line { return t.enet(link.NativeData, receiver) }, nil
}

// AsGodot is To for a stock Godot client. Each connection comes with the peer id that it has drawn, which is zero on
// WebSocket, where the server gives one.
func AsGodot(address string) (func(link.Receiver) (mirror.Line, int32), error) {
	t, err := aim(address)
	if err != nil {
		return nil, err
	}
	if t.IsWebSocket() {
		return func(receiver link.Receiver) (mirror.Line, int32) { return t.webSocket(nil, receiver), 0 }, nil
	}
	return func(receiver link.Receiver) (mirror.Line, int32) {
		const first = 2
		id := first + rand.Int32N(math.MaxInt32-first)
		return t.enet(uint32(id), receiver), id
	}, nil
}

// A target is where connections go.
type target struct {
	trust.Address
	// server is set for ENet.
	server netip.AddrPort
}

func aim(address string) (t target, err error) {
	t.Address, err = trust.Parse(address)
	if err == nil && !t.IsWebSocket() {
		t.server, err = resolve(t.Place)
	}
	return t, err
}

func resolve(address string) (netip.AddrPort, error) {
	if strings.Contains(address, "/") {
		return netip.AddrPort{}, errors.New("the address is not HOST:PORT, and one with a path must start with ws:// or wss://")
	}
	server, err := net.ResolveUDPAddr("udp", address)
	if err == nil && server.IP == nil {
		err = fmt.Errorf("%q has no host", address)
	}
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("the address is not HOST:PORT, dtls://HOST:PORT, ws://HOST:PORT or wss://HOST:PORT: %w", err)
	}
	return server.AddrPort(), nil
}
