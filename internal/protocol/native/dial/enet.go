// Package dial makes the Go client's connections. None waits for the network, and a failure to connect arrives
// like any other end, at the receiver's Closed.
package dial

import (
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/transport/enet"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/pipe"
	"github.com/deemster/deemster/internal/transport/udp"
)

// closeWait bounds the wait for a polite end to be heard.
const closeWait = time.Second

var limits = link.Limits{MessageBytes: wire.MaxMessage, Fragments: 1 << 15, HalfOpen: 1, BacklogBytes: wire.MaxMessage, Timeout: 30 * time.Second}

// UDP connects over ENet, from a new port.
func UDP(server netip.AddrPort, receiver link.Receiver) mirror.Line {
	return target{server: server}.enet(link.NativeData, receiver)
}

// enet takes ENet's connect data.
func (t target) enet(data uint32, receiver link.Receiver) mirror.Line {
	server := netip.AddrPortFrom(t.server.Addr().Unmap(), t.server.Port())
	if err := t.CheckSecret(server.Addr()); err != nil {
		return &failed{receiver, err}
	}
	local := ":0"
	if server.Addr().IsLoopback() {
		local = netip.AddrPortFrom(server.Addr(), 0).String()
	}
	if t.IsEncrypted() {
		return t.overDTLS(local, server, data, receiver)
	}
	socket, err := udp.Listen(local)
	if err != nil {
		return &failed{receiver, err}
	}
	return enetWith(data, socket, server, enet.Config{Seed: rand.Uint64()}, time.Sleep, receiver)
}

// ENet connects over a socket, which it then owns. A polite end calls wait between its tries, and if that is
// nil it makes only one.
func ENet(socket link.Socket, server netip.AddrPort, seed uint64, wait func(time.Duration), receiver link.Receiver) mirror.Line {
	return enetWith(link.NativeData, socket, server, enet.Config{Seed: seed}, wait, receiver)
}

func enetWith(data uint32, socket link.Socket, server netip.AddrPort, config enet.Config, wait func(time.Duration), receiver link.Receiver) mirror.Line {
	config.Limits = limits
	return &enetLine{Client: enet.Dial(socket, server, data, receiver, config), socket: socket, wait: wait}
}

type enetLine struct {
	*enet.Client
	socket link.Socket
	wait   func(time.Duration)
	now    time.Duration
	// A receiver may hang up from inside Poll or Flush, and then the socket has to outlive that call.
	busy, hung, polite bool
}

func (l *enetLine) Poll(now time.Duration) (n int) {
	l.during(now, func() { n = l.Client.Poll(now) })
	return n
}

func (l *enetLine) Flush(now time.Duration) { l.during(now, func() { l.Client.Flush(now) }) }

func (l *enetLine) during(now time.Duration, work func()) {
	l.now, l.busy = now, true
	work()
	l.busy = false
	if l.hung {
		l.Hang(l.polite)
	}
}

func (l *enetLine) Hang(polite bool) {
	l.hung, l.polite = true, polite
	if l.busy {
		return
	}
	const pause = 5 * time.Millisecond
	if polite { // or the server would keep the connection's place until it timed out
		l.Close("")
	}
	l.Client.Flush(l.now)
	for end := l.now + closeWait; polite && l.wait != nil && l.Connected() && l.now < end; l.now += pause {
		l.wait(pause)
		l.Client.Poll(l.now)
		l.Client.Flush(l.now)
	}
	_ = l.socket.Close()
}

// Local connects within the process.
func Local(transport *pipe.Transport, receiver link.Receiver) mirror.Line {
	return localLine{transport.Dial(receiver)}
}

type localLine struct{ *pipe.End }

func (localLine) Flush(time.Duration) {}
func (l localLine) Hang(bool)         { l.Close("") }

// failed is a connection that could not even be tried.
type failed struct {
	receiver link.Receiver
	err      error
}

func (*failed) Send(uint8, link.Mode, []byte) {}
func (*failed) Flush(time.Duration)           {}
func (*failed) Hang(bool)                     {}

func (f *failed) Poll(time.Duration) int {
	f.receiver.Closed(f.err.Error())
	return 0
}
