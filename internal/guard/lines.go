package guard

import (
	"errors"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/deemster/deemster/internal/guard/hosts"
	"github.com/deemster/deemster/internal/transport/enet"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/udp"
	"github.com/deemster/deemster/internal/transport/ws"
	"github.com/deemster/deemster/internal/util/clock"
)

// The host is trusted, so it may send whatever Godot can.
const hostMessageBytes, hostFragments = 32 << 20, 1 << 20

// A line is one client's connection to its host.
type line interface {
	Send(channel uint8, mode link.Mode, message []byte)
	Close(reason string)
}

// lines is all of a room's, on the host's transport.
type lines interface {
	// dial returns nil if there can be no more.
	dial(hello link.Hello, receiver link.Receiver) line
	poll(now time.Duration)
	flush(now time.Duration)
	// open counts those that have yet to end.
	open() int
	close()
}

func (g *guard) openLines(host *hosts.Host, bell *clock.Bell) (lines, error) {
	if host.WebSocket {
		const closeAfter = 200 * time.Millisecond
		config := ws.ClientConfig{MessageBytes: hostMessageBytes, Timeout: g.transport.Timeout, CloseAfter: closeAfter, Bell: bell}
		return &socketLines{address: "ws://" + host.Addr.String() + "/", config: config}, nil
	}
	local := ":0"
	if host.Addr.Addr().IsLoopback() {
		local = netip.AddrPortFrom(host.Addr.Addr(), 0).String()
	}
	socket, err := udp.Listen(local)
	if err != nil {
		return nil, err
	}
	if err := socket.Ring(bell); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	limits := g.transport
	limits.MessageBytes, limits.Fragments = hostMessageBytes, hostFragments
	config := enet.Config{Limits: limits, Seed: rand.Uint64(), Decompress: g.compression.Decompressor(true)}
	return enetLines{enet.NewDialer(socket, host.Addr, config)}, nil
}

type enetLines struct{ *enet.Dialer }

func (l enetLines) dial(hello link.Hello, receiver link.Receiver) line {
	if client := l.Dial(hello.Data, receiver); client != nil {
		return client
	}
	return nil
}

func (l enetLines) poll(now time.Duration)  { l.Poll(now) }
func (l enetLines) flush(now time.Duration) { l.Flush(now) }
func (l enetLines) open() int               { return l.Open() }
func (l enetLines) close()                  { _ = l.Close() }

type socketLines struct {
	address string
	config  ws.ClientConfig
	clients []*ws.Client
}

func (l *socketLines) dial(hello link.Hello, receiver link.Receiver) line {
	config := l.config
	if hello.Subprotocol != "" {
		config.Subprotocols = []string{hello.Subprotocol}
	}
	client := ws.Dial(l.address, receiver, config)
	l.clients = append(l.clients, client)
	return client
}

func (l *socketLines) poll(now time.Duration) {
	l.clients = slices.DeleteFunc(l.clients, func(client *ws.Client) bool {
		ended := clock.Happened(client.Done())
		client.Poll(now)
		return ended
	})
}

func (*socketLines) flush(time.Duration) {}
func (l *socketLines) open() int         { return len(l.clients) }

func (l *socketLines) close() {
	for _, client := range l.clients {
		client.Cut()
	}
}
