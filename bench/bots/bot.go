//go:build unix

package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/deemster/deemster/bench/internal/rows"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/link"
	"github.com/deemster/deemster/internal/native/dial"
	"github.com/deemster/deemster/internal/native/mirror"
	"github.com/deemster/deemster/internal/native/wire"
	"github.com/deemster/deemster/internal/sealed"
	"github.com/deemster/deemster/internal/udp"
)

// A bot is a link.Receiver that reads no more of a snapshot than its step, unless it has a room.
type bot struct {
	socket *meter
	line   mirror.Line
	sums   *totals
	random *rand.Rand
	err    error

	room    *client.Room
	session *mirror.Session
	decoder link.Receiver

	out              wire.Frame
	steer            wire.Request
	direction        geom.Vec2
	untilTurn        int
	first, snapshots uint64
}

func newBot(server netip.AddrPort, delay time.Duration, sums *totals, random *rand.Rand, decodes bool) (*bot, error) {
	socket, err := udp.Listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &bot{socket: &meter{Socket: socket, sums: sums, delay: delay}, sums: sums, random: random}
	b.line = dial.ENet(b.socket, server, random.Uint64(), nil, b)
	if !decodes {
		b.line.Send(wire.ReliableChannel, link.Reliable, wire.JSON(wire.TypeHello, wire.Hello{Version: wire.Version}))
		return b, nil
	}
	b.room = client.New("bench")
	client.Declare[rows.NPC](b.room)
	client.Declare[rows.Player](b.room)
	b.session = sealed.Open((*sealed.Box[mirror.Session])(b.room))
	return b, b.session.Connect(func(receiver link.Receiver) mirror.Line {
		b.decoder = receiver
		return b.line
	})
}

func (b *bot) Closed(reason string) { b.err = errors.New("the server dropped a bot: " + reason) }

func (b *bot) Receive(message []byte) {
	if b.sums.Payload += len(message); b.decoder != nil {
		b.decoder.Receive(message)
	}
	switch message[0] {
	case wire.TypeWelcome:
		var welcome wire.Welcome
		b.err = json.Unmarshal(message[1:], &welcome)
		b.steer.Kind = uint64(slices.IndexFunc(welcome.Requests, func(r wire.Struct) bool { return r.Name == "Steer" }))
		b.sums.Ready++
	case wire.TypeSnapshot:
		r := wire.Reader{Data: message[1:]}
		if step := r.Header().Step; step > b.out.Step {
			if b.out.Ack, b.snapshots = b.out.Add(step), b.snapshots+1; b.first == 0 {
				b.first = step
			}
		}
	case wire.TypeClose:
		b.Closed(string(message[1:]))
	}
}

// frame reads, and once a tick sends. Steering starts when every bot is in.
func (b *bot) frame(now time.Duration, due, playing bool) error {
	if b.socket.now = now; due && playing {
		if b.untilTurn--; b.untilTurn < 0 {
			b.direction, b.untilTurn = geom.FromAngle(b.random.Float64()*2*math.Pi), b.random.IntN(4*tickRate-1)
		}
		b.sendSteer()
	}
	if b.room == nil {
		if b.line.Poll(now); due && b.first != 0 {
			b.out.Number++
			b.line.Send(wire.UnreliableChannel, link.Ordered, b.out.Append(nil))
		}
		b.line.Flush(now)
		return b.err
	}
	b.session.Update(now)
	switch ticks := b.out.Step + 1 - b.first; {
	case b.room.Status() == client.Closed:
		return errors.New(b.room.Reason())
	case ticks > 5*tickRate && float64(b.snapshots) < 0.98*float64(ticks):
		return fmt.Errorf("the real client got %d of %d ticks", b.snapshots, ticks)
	}
	return b.err
}

func (b *bot) sendSteer() {
	b.steer.Value = b.steer.Value[:0]
	for _, x := range [...]float64{b.direction.X, b.direction.Y} {
		b.steer.Value = binary.LittleEndian.AppendUint64(b.steer.Value, math.Float64bits(x))
	}
	b.line.Send(wire.UnreliableChannel, link.Ordered, b.steer.Append([]byte{wire.TypeRequest}))
}

// A meter is a socket that counts what arrives, and holds back what leaves.
type meter struct {
	link.Socket
	sums       *totals
	now, delay time.Duration
	held       []held
}

type held struct {
	due  time.Duration
	to   netip.AddrPort
	data []byte
}

func (m *meter) Receive(take func(netip.AddrPort, []byte)) int {
	const headers = 28 // IPv4 and UDP
	return m.Socket.Receive(func(from netip.AddrPort, datagram []byte) {
		m.sums.Packets, m.sums.Wire = m.sums.Packets+1, m.sums.Wire+headers+len(datagram)
		take(from, datagram)
	})
}

func (m *meter) Send(to netip.AddrPort, datagram []byte) {
	m.held = append(m.held, held{m.now + m.delay, to, bytes.Clone(datagram)})
}

func (m *meter) Flush() {
	for ; len(m.held) > 0 && m.held[0].due <= m.now; m.held = m.held[1:] {
		m.Socket.Send(m.held[0].to, m.held[0].data)
	}
	m.Socket.Flush()
}
