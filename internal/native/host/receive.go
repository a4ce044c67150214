package host

import (
	"errors"
	"log/slog"
	"time"

	"github.com/deemster/deemster/internal/mem"
	"github.com/deemster/deemster/internal/native/wire"
	"github.com/deemster/deemster/internal/rate"
	"github.com/deemster/deemster/internal/world"
)

func (s *session) receive(message []byte) {
	if !s.count(rate.Weight(len(message))) {
		return
	}
	r := wire.Reader{Data: message}
	switch r.Fixed(1) {
	case wire.TypeFrame:
		if err := s.host.frame.Parse(r.Data); err != nil {
			s.malformed("frame", err)
		} else {
			s.receiveFrame(&s.host.frame)
		}
	case wire.TypeRequest:
		if request := r.Request(); r.End() != nil {
			s.malformed("request", r.Err)
		} else {
			s.request(&request)
		}
	case wire.TypeBye:
		s.dismiss("it left")
	default:
		s.malformed("message", errors.New("unknown type"))
	}
}

// count charges messages, and reports whether the client may go on.
func (s *session) count(n int) bool {
	if limit := s.host.config.Messages; !s.ended && !s.messages.TakeN(limit, s.host.now, n) {
		s.expel("too many messages", "per_second", limit.Count)
	}
	return !s.ended
}

func (s *session) refuse(what, code string, details ...slog.Attr) {
	_ = s.host.room.Apply(world.Input{Kind: world.Offend, Peer: s.peer, Text: what, Refusal: world.Refuse(code, details...)})
}

// mayRequest charges a request, or anything else that can make an audit entry. A flood makes one entry a step.
func (s *session) mayRequest(what string) bool {
	h, limit := s.host, s.host.config.Requests
	if s.requests.Take(limit, h.now) {
		return true
	}
	if next := h.room.Steps() + 1; s.floodedIn != next {
		s.floodedIn = next
		s.refuse(what, world.CodeRate, slog.Int("limit", limit.Count), slog.Duration("per", limit.Per))
	}
	return false
}

func (s *session) malformed(what string, err error) {
	if s.mayRequest(what) {
		s.refuse(what, world.CodeMalformed, slog.String("error", err.Error()))
	}
}

func (s *session) receiveFrame(f *wire.Frame) {
	h := s.host
	if f.Number <= s.frame {
		return
	}
	if s.frame = f.Number; f.Step > s.sent || len(f.Inputs) > wire.FrameInputs {
		s.malformed("frame", errors.New("it acknowledges a step that was not sent, or has too many inputs"))
		return
	}
	if f.Step > s.ack.Step {
		const smoothing = 8
		sample := float64(h.room.Steps() - f.Step)
		if s.ack.Step == 0 {
			s.roundTrip = sample
		}
		s.roundTrip += (sample - s.roundTrip) / smoothing
		s.ack, s.ackedAt = f.Ack, h.now
		s.dropEvents(func(e *event) bool { return e.step <= f.Step })
	}
	for i := range f.Inputs {
		s.queueInput(f.FirstInput+uint64(i), &f.Inputs[i])
	}
	// Reports go first: a shot is asked for from where the player has just moved to.
	for i := 0; i < len(f.Reports) && s.count(1); i++ {
		s.report(&f.Reports[i])
	}
	for i := 0; i < len(f.Requests) && !s.ended; i++ {
		if f.Requests[i].Number == s.requestsDone+1 && s.count(1) {
			s.request(&f.Requests[i])
		}
	}
}

// slack is how much later than its usual delay a client's message may come: a lost frame or two, and jitter.
const slack = 80 * time.Millisecond

// seen turns the step that a client claims to have shown into one to rewind to, as the message arrives. A claim
// that its delay does not explain counts as the usual one, so that lying gains nothing.
func (s *session) seen(claim uint64) float64 {
	h := s.host
	now, step := float64(h.room.Steps()), float64(claim)/wire.SeenScale
	if claim == 0 {
		return 0
	}
	// A stream that stalls holds the acknowledgements back too, so their age counts as measured delay.
	if trip := max(s.roundTrip, now-float64(s.ack.Step)); step < now-trip-float64(h.delay)-max(h.steps(slack), 2) {
		step = now - s.roundTrip - float64(h.delay)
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

// request judges the next numbered request, whichever way it came, or one with no number.
func (s *session) request(q *wire.Request) {
	h := s.host
	if q.Number != 0 && q.Number != s.requestsDone+1 {
		return
	}
	s.requestsDone = max(s.requestsDone, q.Number)
	if !s.mayRequest("request") {
		s.tell(q.Kind, q.Number, world.CodeRate)
		return
	}
	request, payload := s.judge(world.Input{Kind: world.Ask, Number: q.Number, Seen: s.seen(q.Seen)}, q.Kind, q.Value)
	if request != nil && request.Relay != nil {
		_ = h.room.Apply(world.Input{Kind: world.Forward, Peer: s.peer, Request: request, Payload: payload, To: world.Peer(q.To)})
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

// report drops in silence what an honest client sends before it hears of a removal or of a new token.
func (s *session) report(p *wire.Report) {
	h := s.host
	i, seated := s.seatOf[p.Entity]
	if !seated || s.seats[i].rep == nil || s.seats[i].rep.entity.Token != p.Token || s.floodedIn > h.room.Steps() {
		return
	}
	t, e := s.seats[i].rep.table, s.seats[i].rep.entity
	if p.Field >= uint64(len(t.described.Fields)) {
		s.malformed("report", errors.New("unknown field"))
		return
	}
	field, r := t.described.Fields[p.Field].Go, wire.Reader{Data: p.Value}
	if h.codec.ReadField(&r, field, field.In(t.row)); r.End() != nil {
		s.malformed("report", r.Err)
		return
	}
	in := world.Input{Kind: world.Report, Peer: s.peer, Entity: e.Handle, Field: field.Index, Token: p.Token, Payload: t.row, Size: len(p.Value)}
	if h.room.Apply(in) != nil {
		s.mayRequest("report")
	}
}
