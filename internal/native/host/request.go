package host

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/deemster/deemster/internal/mem"
	"github.com/deemster/deemster/internal/native/wire"
	"github.com/deemster/deemster/internal/world"
)

// slack is how far from its usual delay a client's message may come: a lost frame or two, and jitter.
const slack = 80 * time.Millisecond

// seen turns the step that a client claims to have shown into one to rewind to, as the message arrives. A claim
// that its delay does not explain counts as the usual one. That holds for a newer one too, or a client that
// holds its acknowledgements back could choose any moment since.
func (s *session) seen(claim uint64) float64 {
	if claim == 0 {
		return 0
	}
	h := s.host
	now, step, spare := float64(h.room.Steps()), float64(claim)/wire.SeenScale, max(h.steps(slack), 2)
	usual := now - s.roundTrip - float64(h.delay)
	oldest := usual
	if s.conn.hello.Stream { // a lost segment stalls a stream, and its acknowledgements with it
		oldest = min(usual, float64(s.ack.Step)-float64(h.delay))
	}
	if step < oldest-spare || step > usual+1+spare {
		step = usual
	}
	return min(max(step, 1), now)
}

// judge decodes a request or an input, and has the room judge it. It returns the payload if that accepted.
func (s *session) judge(in world.Input, kind uint64, value []byte) (request *world.Request, accepted mem.Ptr) {
	h := s.host
	if kind >= uint64(len(h.payloads)) || (h.room.Game.Requests[kind].Drives != nil) != (in.Kind == world.Drive) {
		s.malformed("request", errors.New("unknown kind"))
		return nil, mem.Ptr{}
	}
	in.Peer, in.Request, in.Payload, in.Size = s.peer, h.room.Game.Requests[kind], h.payloads[kind], len(value)
	if in.Seen != 0 {
		in.Seen = max(in.Seen, float64(h.room.Steps())-h.steps(h.config.Rewind))
	}
	in.Request.Type.Zero(in.Payload)
	r := wire.Reader{Data: value}
	if h.codec.Read(&r, in.Request.Type, in.Payload); r.End() != nil {
		s.malformed(in.Request.Type.Name(), r.Err)
		s.tell(kind, in.Number, world.CodeMalformed)
	} else if h.room.Apply(in) == nil {
		return in.Request, in.Payload
	}
	return nil, mem.Ptr{}
}

// A held is a request that waits for what its client did before asking.
type held struct {
	wire.Request
	seen  float64
	until time.Duration
}

// request takes the next numbered request, whichever way it came, or one with no number.
func (s *session) request(q *wire.Request) {
	if q.Number != 0 && q.Number != s.requestsTaken+1 {
		return
	}
	ask := held{*q, s.seen(q.Seen), s.host.now + bufferTime}
	if s.requestsTaken = max(s.requestsTaken, q.Number); q.Number == 0 || len(s.held) == 0 && s.due(&ask) {
		s.run(&ask)
		return
	}
	ask.Value = bytes.Clone(q.Value)
	s.held = append(s.held, ask) // the limit on messages bounds these, since none waits long
}

func (s *session) due(ask *held) bool {
	return s.inputs.done >= ask.Input && s.frame >= ask.Frame || s.host.now >= ask.until
}

// runRequests judges those that need wait no longer.
func (s *session) runRequests() {
	n := 0
	for ; n < len(s.held) && s.due(&s.held[n]); n++ {
		s.run(&s.held[n])
	}
	s.held = slices.Delete(s.held, 0, n)
}

func (s *session) run(ask *held) {
	s.requestsDone = max(s.requestsDone, ask.Number)
	if !s.mayRequest("request") {
		s.tell(ask.Kind, ask.Number, world.CodeRate)
		return
	}
	request, payload := s.judge(world.Input{Kind: world.Ask, Number: ask.Number, Seen: ask.seen}, ask.Kind, ask.Value)
	if request != nil && request.Relay != nil {
		_ = s.host.room.Apply(world.Input{Kind: world.Forward, Peer: s.peer, Request: request, Payload: payload, To: world.Peer(ask.To)})
	}
}

// tell sends the Notice for a request that the room never got to judge, if its kind has them.
func (s *session) tell(kind, number uint64, code string) {
	game := s.host.room.Game
	if kind < uint64(len(game.Requests)) && game.Requests[kind].Tell != nil {
		value := wire.AppendBytes(wire.AppendBytes(nil, game.Requests[kind].Type.Name()), code)
		s.queue(event{step: s.host.room.Steps() + 1, kind: uint64(game.Notice.Index), reply: number, value: value})
	}
}
