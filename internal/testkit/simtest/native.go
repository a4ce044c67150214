package simtest

import (
	"net/netip"
	"slices"

	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/protocol/native/dial"
	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/util/sealed"
)

// Native is a Go client of the native protocol. The Sim calls its Update.
type Native struct {
	*client.Room
	// Session is the room's inside.
	Session *mirror.Session
	// Addr is that of its newest connection. Each has another.
	Addr netip.AddrPort
	// Frozen stops the client, as a stalled process would.
	Frozen bool
	// Before and After, if set, run around each Update.
	Before, After func()
	// Tap, if set, borrows each message that arrives. Edit, if set, replaces each that is sent.
	Tap  func(message []byte)
	Edit func(message []byte) [][]byte

	receiver link.Receiver
}

// Connect starts to join with a room whose declarations are made.
func (s *Sim) Connect(room *client.Room) *Native {
	s.t.Helper()
	return s.ConnectTo(ServerAddr, room)
}

// ConnectTo is Connect for any server.
func (s *Sim) ConnectTo(addr netip.AddrPort, room *client.Room) *Native {
	s.t.Helper()
	n := &Native{Room: room, Session: sealed.Open((*sealed.Box[mirror.Session])(room))}
	dialer := func(to netip.AddrPort) func(link.Receiver) mirror.Line {
		return func(receiver link.Receiver) mirror.Line {
			n.Addr, n.receiver = s.nextAddr(), receiver
			return editor{dial.ENet(s.Net.Socket(n.Addr), to, uint64(s.dials), nil, tapped{receiver, &n.Tap}), n}
		}
	}
	n.Session.Entry = addr.String()
	n.Session.Elsewhere = func(address string) (func(link.Receiver) mirror.Line, error) {
		to, err := netip.ParseAddrPort(address)
		return dialer(to), err
	}
	s.natives = slices.DeleteFunc(s.natives, func(earlier *Native) bool { return earlier.Room == room })
	err := n.Session.Connect(dialer(addr))
	if err != nil {
		s.t.Fatalf("%v", err)
	}
	s.natives = append(s.natives, n)
	return n
}

func (s *Sim) updateNatives() {
	for _, n := range s.natives {
		if n.Before != nil && !n.Frozen {
			n.Before()
		}
		if !n.Frozen {
			n.Session.Update(s.Net.Now())
		}
		if n.After != nil && !n.Frozen {
			n.After()
		}
	}
	if s.OnFrame != nil {
		s.OnFrame()
	}
}

// Drop ends the client's connection without a word to the server, so that it resumes from another address.
func (n *Native) Drop() { n.receiver.Closed("dropped by the test") }

type editor struct {
	mirror.Line
	native *Native
}

func (e editor) Send(channel uint8, mode link.Mode, message []byte) {
	if e.native.Edit == nil {
		e.Line.Send(channel, mode, message)
		return
	}
	for _, edited := range e.native.Edit(message) {
		e.Line.Send(channel, mode, edited)
	}
}
