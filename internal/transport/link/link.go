// Package link is the seam between protocols and transports. A protocol sees connections that carry
// whole messages; a transport sees an acceptor. Neither imports the other.
//
// Everything here is called from one goroutine. Times are durations on a monotonic clock that the
// caller owns, so a test can jump it.
package link

import (
	"net/netip"
	"strings"
	"time"
)

// Mode says what a sender needs from a message's delivery. A stream transport delivers all of them
// reliably and in order, but may discard the two unreliable kinds rather than queue them.
type Mode uint8

const (
	// Reliable messages arrive once, in the order of their channel.
	Reliable Mode = iota
	// Ordered messages may be lost. They never arrive before a reliable message that was sent earlier
	// on their channel, nor after any message that was sent later on it.
	Ordered
	// Unordered messages may be lost or overtaken, and arrive at most once.
	Unordered
)

// Hello is what a client said while it connected.
type Hello struct {
	Remote netip.AddrPort
	// Exposed says that what the client sends crosses a public network in the clear.
	Exposed bool
	// Stream is true on WebSocket and false on ENet.
	Stream bool
	// Data is ENet's connect data. Once a stock Godot client is admitted, it is that one's peer id on either transport.
	Data uint32
	// Path, Query and Subprotocol come from the WebSocket upgrade.
	Path, Query, Subprotocol string
}

// ChoiceIn returns the choice of room in a WebSocket path, which a proxy may have put something in front of.
func ChoiceIn(path string) string {
	_, choice, _ := strings.Cut(path, RoomsPath)
	return strings.TrimSuffix(choice, "/")
}

// RoomsRoute is where rooms are listed over HTTP, and below which directions to one are asked for.
const RoomsRoute = "/deemster/rooms"

// RoomsPath is what a choice of room follows in a WebSocket path.
const RoomsPath = "/rooms/"

// How a client of the native protocol marks itself, since a stock one may connect and stay silent. The connect
// data is no valid Godot peer id.
const (
	NativeData        = 1
	NativeSubprotocol = "deemster"
)

// Native reports whether the client speaks the native protocol.
func (h Hello) Native() bool { return h.Data == NativeData || h.Subprotocol == NativeSubprotocol }

// Conn is one client's connection. Its methods do nothing once it is closed.
type Conn interface {
	// Send queues a copy of message. The channel is ENet's; one that the client did not open means 0.
	Send(channel uint8, mode Mode, message []byte)
	// Backlog is the number of reliable bytes that are queued or not yet known to have left safely.
	Backlog() int
	// Fit is the size of the largest message that travels in one piece.
	Fit() int
	// Close delivers what is queued, gives the client a moment to read it, and then disconnects, all
	// within a bounded time. The receiver hears nothing more, not even Closed.
	Close(reason string)
}

// SendEarly tells a connection that it gets nothing more before the next Flush. One that can will send what it has now,
// while that is still in the cache, and reuse the memory for the next.
func SendEarly(conn Conn) {
	if eager, ok := conn.(interface{ SendEarly() }); ok {
		eager.SendEarly()
	}
}

// Receiver takes what arrives on one connection. It may call the Conn from inside either method.
type Receiver interface {
	// Receive borrows message until it returns.
	Receive(message []byte)
	// Closed is the last call when the client left or the transport dropped it.
	Closed(reason string)
}

// Prefetch tells a receiver that messages are about to come. One that passes them on can start to fetch the next from memory.
func Prefetch(receiver Receiver) {
	if early, ok := receiver.(interface{ Prefetch() }); ok {
		early.Prefetch()
	}
}

// Acceptor is offered each client that has completed its transport's handshake.
type Acceptor interface {
	// Accept returns the connection's receiver. After an error the transport closes the connection.
	Accept(conn Conn, hello Hello) (Receiver, error)
	// Dropped reports input that a transport refused. The cause is a constant, such as "message too
	// large". It may be called for every datagram of a flood, so it has to bound what it logs.
	Dropped(remote netip.AddrPort, cause string)
}

// Stray is the cause for a datagram that belongs to no connection. An honest client's last ones are such.
const Stray = "datagram for no connection"

// Disconnected is the reason when the other end has hung up on ENet, which has no room for another.
const Disconnected = "disconnected"

// TimedOut is the reason when the other end has been silent for too long.
const TimedOut = "timed out"

// Unanswered is the reason when the other end has never answered.
const Unanswered = "handshake timed out"

// Transport is one way for clients to arrive. It never blocks its caller on the network.
type Transport interface {
	// Poll hands over a bounded amount of what has arrived, and returns how many datagrams or
	// messages that was.
	Poll(now time.Duration) int
	// Flush sends what was queued, and runs resends and timeouts.
	Flush(now time.Duration)
	// Open counts the accepted connections, those still closing included.
	Open() int
	// Close frees the transport at once, and waits for its goroutines.
	Close() error
}

// Socket carries datagrams for ENet: UDP, DTLS on top of another Socket, or a simulated network.
type Socket interface {
	// Receive lends a bounded number of waiting datagrams to take, and returns how many. It never waits.
	Receive(take func(from netip.AddrPort, datagram []byte)) int
	// Send queues a copy of datagram. Datagrams to one address are cheapest when they follow each
	// other and have the same size.
	Send(to netip.AddrPort, datagram []byte)
	// Flush writes the queue. What the network will not take is lost, as on any UDP path.
	Flush()
	// Close frees the socket, and waits for its goroutines.
	Close() error
}
