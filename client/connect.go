package client

import (
	"encoding/json"
	"fmt"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/core/roomname"
	"github.com/deemster/deemster/internal/protocol/native/dial"
	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/pipe"
	"github.com/deemster/deemster/internal/util/sealed"
)

// SetCredential sets what the room logs in with: a guest key or a JWT, as the server asks. It is presented with each
// later connection, so a game may replace a token before that expires.
func (r *Room) SetCredential(credential string) { r.session().Credential = credential }

// Choose sets the room that the next Connect asks for, such as "match" or "code/K7QX2M"; see [deemster.RoomKind].
//
// When the player travels, or its room moves, the status is Reconnecting and then Connected again. It is then a new
// player, whose entities are spawned afresh.
func (r *Room) Choose(room string) { r.session().Choice = room }

// SetOption gives a property that the chosen room is to have, or an argument for each join, by its name in snake_case.
// The value is a bool, a number or a string. See [deemster.DeclareProperties] and [deemster.DeclareArguments].
func (r *Room) SetOption(name string, value any) {
	s := r.session()
	text, err := json.Marshal(value)
	if err != nil {
		s.Problems = append(s.Problems, fmt.Errorf("the option %q: %w", name, err))
		return
	}
	if s.Options == nil {
		s.Options = map[string]json.RawMessage{}
	}
	s.Options[name] = text
}

// Name is that of the room that the player last joined, and "" before the first.
func (r *Room) Name() string {
	if w := r.session().Welcome; w != nil {
		return w.Room
	}
	return ""
}

// Code is what others can join that room by, or "" if it has none.
func (r *Room) Code() string { return roomname.CodeOf(r.Name()) }

// Connect starts to join the server at "HOST:PORT" or "dtls://HOST:PORT" over ENet, or at a ws:// or wss:// address. It waits
// only to look up an ENet host's name; [Room.Status] tells how the rest goes. It fails on a bad declaration.
//
// An encrypted address may end in # and the fingerprint that the server prints, and then trusts that certificate alone.
// A session has secrets even without a login, so a public address has to be an encrypted one, or to end in "#insecure".
//
// If an earlier run of the program has ended without [Room.Close], within the server's grace, this is the same player in
// the same room. The secret for that is kept in the user's cache folder. Two runs at once are two players.
func (r *Room) Connect(address string) error {
	s := r.session()
	if s.Status == mirror.Closed {
		s.Memory = nil
		if !s.Forgetful {
			s.Memory = dial.NewMemory(address)
		}
	}
	return dial.Connect(s, address)
}

// SetComeBack says whether later calls of [Room.Connect] store and use that secret, as they do by default. A player who
// logs in is led back to its room without it.
func (r *Room) SetComeBack(on bool) { r.session().Forgetful = !on }

// ConnectLocal starts to join the server in this process that has local in its Config.
func (r *Room) ConnectLocal(local *deemster.Local) error {
	transport := sealed.Open((*sealed.Box[pipe.Transport])(local))
	if r.Status() == Closed {
		r.session().Local, r.session().Memory = true, nil
	}
	return r.session().Connect(func(receiver link.Receiver) mirror.Line { return dial.Local(transport, receiver) })
}
