package admission

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/deemster/deemster/internal/core/ending"
	"github.com/deemster/deemster/internal/protocol/godot/auth"
	"github.com/deemster/deemster/internal/protocol/godot/wire"
	"github.com/deemster/deemster/internal/room/join"
	"github.com/deemster/deemster/internal/serve/registry"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/util/entropy"
)

const (
	// authPrefix starts the authentication data that chooses a room.
	authPrefix = "room:"
	// silence is how long a client that need not authenticate has to begin all the same. Godot gives no other sign of that.
	silence = time.Second
	// firstPeerID is the lowest that a client can have.
	firstPeerID = 2
)

var (
	errNoGodot   = ending.Unsupported.Because("it is no native client: a stock Godot one needs Config.Godot, and a gateway's worker the address in --worker-listen")
	errElsewhere = ending.Moved.Because("its room is on another server, and stock Godot cannot be sent on: ask POST /deemster/rooms first")
	// errExposed fits the 123 bytes of a WebSocket's reason for closing.
	errExposed      = ending.Login.Because("the login came unencrypted: connect with wss:// or DTLS, or start the server with --allow-plain-credentials")
	errExposedCause = errors.New("its authentication data came unencrypted from a public address, so others may have read it: have the game connect with " +
		"wss:// or dtls_client_setup, name a TLS proxy with --proxy, or give --allow-plain-credentials")
)

// stock is the protocol of a Godot client without the add-on.
type stock struct {
	*client
	// talk is the line to its login check, if it has one.
	talk *auth.Exchange
	// exchange says that it is in Godot's authentication exchange. That is over once both sides have said that they are done.
	exchange, serverDone, clientDone bool
	// gaveCredential is for an exchange that goes on with a host.
	gaveCredential bool
}

func (s *stock) greet() {
	config := &s.gate.config
	if config.Godot == nil {
		s.refuse(errNoGodot)
		return
	}
	if config.Godot.Guarded != nil && config.Godot.Guarded.GivesIDs {
		s.greetWithoutID()
		return
	}
	if s.hello.Stream { // it says nothing until it has its peer id. On ENet it has chosen its own.
		s.hello.Data = uint32(firstPeerID + entropy.Below(config.Entropy, math.MaxInt32-firstPeerID))
		s.conn.Send(0, link.Reliable, binary.LittleEndian.AppendUint32(nil, s.hello.Data))
	}
	if int32(s.hello.Data) < firstPeerID {
		s.refuse(ending.Protocol.Because("its peer id is invalid"))
		return
	}
	if s.ownExchange() || config.Login != nil {
		s.exchange = !s.hostAuthenticates()
		s.talk = auth.NewExchange(s.ctx, config.Clock, s.hello.Remote)
		s.login = s.check
	}
	s.pinned = s.ownExchange() && config.Clustered // what was said in it could not be said again on another server
	if strings.Contains(s.hello.Path, link.RoomsPath) || len(config.Game.Kinds) == 0 {
		s.choseIn(s.hello.Path)
	}
}

// greetWithoutID is for a host that will give the client its peer id. The client says nothing before then.
func (s *stock) greetWithoutID() {
	if s.hello.Stream {
		s.choseIn(s.hello.Path)
	} else {
		s.refuse(ending.Unsupported.Because("it came by ENet, and a host on WebSocket cannot take its peer id: host on ENet, which serves both"))
	}
}

// hearForHost passes an exchange that is the host's own on to the room, and reports whether it has taken the message.
// A choice of room starts an exchange with admission instead, unless the host is known to have one.
func (s *stock) hearForHost(guarded *Guarded, message, data []byte, chooses bool) bool {
	switch {
	case !guarded.Authenticates && (s.exchange || chooses && s.phase == greeting):
		return false
	case chooses && s.heard == 1:
		if s.phase == greeting {
			s.ask(strings.TrimPrefix(string(data), authPrefix))
			s.begin()
		}
		return true
	case s.talk != nil && !s.gaveCredential:
		s.gaveCredential = len(data) > 0 && s.talk.Put(data)
	default:
		s.keep(message)
	}
	if s.phase == greeting {
		s.choseIn(s.hello.Path)
	}
	return true
}

func (s *stock) hostAuthenticates() bool {
	guarded := s.gate.config.Godot.Guarded
	return guarded != nil && guarded.Authenticates
}

func (s *stock) ownExchange() bool { return s.gate.config.Godot.Authenticate != nil }

func (s *stock) choseIn(path string) {
	s.ask(link.ChoiceIn(path))
	s.begin()
}

// check runs the game's own exchange, or else takes the client's first data for its credential.
func (s *stock) check(ctx context.Context) (proof, error) {
	config := &s.gate.config
	if s.ownExchange() {
		identity, err := runCheck(func() (string, error) { return config.Godot.Authenticate(ctx, s.talk) })
		return proof{identity: identity}, err
	}
	credential, err := s.talk.Receive()
	if err != nil {
		return proof{}, err
	}
	return config.checkOf(string(credential))(ctx)
}

func authIn(message []byte) (data []byte, isAuth bool) {
	kind, err := wire.KindOf(message)
	if err != nil || kind != wire.KindAuth {
		return nil, false
	}
	data, err = wire.ParseAuth(message)
	return data, err == nil
}

// isCredential takes all authentication data for one but a choice of room, since what a game's own exchange says is not known.
func isCredential(message []byte) bool {
	data, _ := authIn(message)
	return len(data) > 0 && !bytes.HasPrefix(data, []byte(authPrefix))
}

func (s *stock) hear(message []byte) {
	data, isAuth := authIn(message)
	choice, chooses := bytes.CutPrefix(data, []byte(authPrefix))
	if guarded := s.gate.config.Godot.Guarded; guarded != nil && s.hearForHost(guarded, message, data, chooses) {
		return
	}
	s.exchange = s.exchange || isAuth && s.phase == greeting
	switch {
	case chooses && s.phase == greeting:
		s.ask(string(choice))
		s.begin()
		return
	case chooses && s.heard == 1 && !s.ownExchange(): // it has chosen by its URL too, or there is only one room
	case !s.authenticating():
		s.keep(message)
	case !isAuth: // an honest client's first unreliable message can overtake its last word here
	case len(data) == 0:
		s.clientDone = true
		s.confirm()
	case s.talk != nil && s.phase <= loggingIn && !s.talk.Put(data):
		s.refuseFor(errLogin, errors.New("it sent more than the check read"))
	}
	if s.phase == greeting {
		s.choseIn(s.hello.Path)
	}
}

func (s *stock) authenticating() bool { return s.exchange && (!s.serverDone || !s.clientDone) }

func (s *stock) poll() {
	s.passOn()
	expectsCredential := s.talk != nil && !s.ownExchange()
	switch {
	case s.phase == greeting && !expectsCredential && s.gate.now-s.since > silence:
		s.choseIn(s.hello.Path)
	case s.phase == greeting && s.overdue():
		s.refuseFor(errLogin, s.tooSlow())
	case s.phase != joining || !s.authenticating():
	case !s.serverDone && s.arrival.Outcome().State == join.Ready:
		s.say([]byte("ok"))
		s.send(nil)
		s.serverDone = true
		s.since = s.gate.now
		s.confirm()
	case s.serverDone && s.overdue():
		s.refuseFor(errLogin, s.tooSlow())
	}
}

// passOn sends what the game's own check has said.
func (s *stock) passOn() {
	if s.talk == nil {
		return
	}
	for data := s.talk.Take(); data != nil; data = s.talk.Take() {
		s.send(data)
	}
}

func (s *stock) prepare(a *join.Arrival) {
	if s.authenticating() {
		a.NeedConfirm()
	}
}

func (s *stock) confirm() {
	if !s.authenticating() && s.arrival != nil {
		s.arrival.Confirm()
	}
}

// send takes authentication data, or none to say that the server is done.
func (s *stock) send(data []byte) { s.conn.Send(0, link.Reliable, wire.AppendAuth(nil, data)) }

// say reaches only a client that is authenticating, and keeps out of an exchange that is the game's own.
func (s *stock) say(text []byte) {
	s.passOn()
	if s.exchange && !s.serverDone && !s.ownExchange() {
		s.send(text)
	}
}

func (s *stock) sendTo(seat registry.Seat) {
	text, _ := json.Marshal(DirectionsTo(seat, seat.Room, s.options, s.gate.config.Game.Kinds)) // it is only strings and a number
	s.say(text)
	s.refuse(errElsewhere)
}

// explain has three ways: the exchange, the game's Kicked event, and on WebSocket the reason for closing.
func (s *stock) explain(reason ending.Reason) {
	godot := s.gate.config.Godot
	switch {
	case godot == nil || reason == errElsewhere:
	case reason == errExposed: // it is in an exchange, and a game's own gets this too, since ENet has no other way
		s.send([]byte(reason.Text))
	case s.authenticating():
		s.say([]byte(reason.Text))
	case godot.SayKicked != nil:
		godot.SayKicked(s.gate.log, s.conn, s.hello, reason)
	}
}
