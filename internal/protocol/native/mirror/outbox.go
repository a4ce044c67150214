package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/deemster/deemster/internal/core/mem"
	"github.com/deemster/deemster/internal/core/schema"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/transport/link"
)

// ErrLost is the outcome of a request whose session ended first. The server may or may not have run it.
var ErrLost = errors.New("the session ended before the request was answered")

// ErrNotConnected refuses what needs a session.
var ErrNotConnected = errors.New("the room is not connected")

// ErrTooMany refuses a request while maxPending others are not settled.
var ErrTooMany = errors.New("too many requests are waiting for the server")

// maxPending bounds the requests that are not settled.
const maxPending = 4096

// outbox is what frames repeat, besides inputs.
type outbox struct {
	frame, lastRequest uint64
	reportedIn         uint64 // the first frame to carry the newest report
	exact              bool   // the next frame has to carry the newest reports as they are
	pending            []pending
	judged             []pending // those that wait for a save, or for the timeline
	reporting          []*Entity
	encoded            []encodedReport
	out                wire.Frame
	buffer             []byte
}

type pending struct {
	wire.Request
	done     Done
	reply    heard
	deferred bool
	// doneIn is the step of the snapshot that brought its outcome, or 0.
	doneIn uint64
}

// Done hears how a request ended: with an answer or a Notice, with neither, or with ErrLost.
type Done func(reply *Event, payload mem.Ptr, err error)

// Ask sends a request. Done may be nil, and is never called for an unreliable one.
func (s *Session) Ask(t *schema.Type, payload mem.Ptr, to uint64, done Done) error {
	if s.Welcome == nil || s.Status == Closed {
		return ErrNotConnected
	}
	kind, err := Match(t, s.Welcome.Requests, "request")
	switch {
	case err != nil:
		s.leave(outdated(err))
		return err
	case s.Welcome.Requests[kind].Drives != "":
		return fmt.Errorf("%s is an input: hold it instead of asking", t.Name())
	}
	if !slices.Contains(s.asked, t) {
		s.asked = append(s.asked, t)
	}
	value := forServer(codec.Append(nil, t, payload, 0), &s.Welcome.Requests[kind])
	if err := s.fits(t.Name(), value); err != nil {
		return err
	}
	return s.AskEncoded(uint64(kind), value, to, done)
}

// AskEncoded is Ask for any kind and any bytes, which it keeps.
func (s *Session) AskEncoded(kind uint64, value []byte, to uint64, done Done) error {
	if s.Welcome == nil || s.Status == Closed {
		return ErrNotConnected
	}
	reliable := kind >= uint64(len(s.Welcome.Requests)) || !s.Welcome.Requests[kind].Unreliable
	if reliable && len(s.pending)+len(s.judged) >= maxPending {
		return ErrTooMany
	}
	request := wire.Request{Kind: kind, Seen: s.seen(), Input: s.lastInput, To: to, Value: value}
	if s.reportedIn > s.Header.Frame {
		request.Frame, s.exact = s.reportedIn, true
	}
	if reliable {
		s.lastRequest++
		request.Number = s.lastRequest
		s.pending = append(s.pending, pending{Request: request, done: done})
	}
	if s.Status == Connected {
		s.sendRequest(&request)
	}
	return nil
}

// fits refuses a value for which the server would drop the connection, again after each resume.
func (s *Session) fits(name string, value []byte) error {
	if most := s.Welcome.MaxMessage / 2; len(value) > most {
		return fmt.Errorf("%s has %d bytes, and the server takes %d", name, len(value), most)
	}
	return nil
}

func (s *Session) sendRequest(request *wire.Request) {
	s.buffer = request.Append(append(s.buffer[:0], wire.TypeRequest))
	if request.Number == 0 {
		s.line.Send(wire.UnreliableChannel, link.Ordered, s.buffer)
	} else {
		s.line.Send(wire.ReliableChannel, link.Reliable, s.buffer)
	}
}

func (s *Session) resend() {
	for i := range s.pending {
		s.sendRequest(&s.pending[i].Request)
	}
}

// judge takes the outcomes of a snapshot.
func (s *Session) judge() {
	for len(s.pending) > 0 && s.pending[0].Number <= s.Header.Request {
		s.judged = append(s.judged, s.pending[0])
		s.pending = s.pending[1:]
	}
	for _, h := range s.heard {
		switch i, found := slices.BinarySearchFunc(s.judged, h.reply, byNumber); {
		case found && h.deferral:
			s.judged[i].deferred = !h.over
		case found:
			s.judged[i].reply = h
		}
	}
	for i := range s.judged {
		if p := &s.judged[i]; !p.deferred && p.doneIn == 0 {
			p.doneIn = s.Header.Step
		}
	}
}

// settle ends the requests whose outcomes came by a step. A callback may ask again, or leave.
func (s *Session) settle(step uint64) {
	for i := 0; i < len(s.judged); {
		p := s.judged[i]
		if p.doneIn == 0 || p.doneIn > step {
			i++
			continue
		}
		s.judged = slices.Delete(s.judged, i, i+1)
		if p.done != nil {
			p.done(p.reply.event, p.reply.payload, nil)
		}
	}
}

func byNumber(p pending, number uint64) int { return cmp.Compare(p.Number, number) }

func (s *Session) failPending() {
	s.settle(math.MaxUint64)
	failed := slices.Concat(s.judged, s.pending)
	s.judged, s.pending = nil, nil
	for _, p := range failed {
		if p.done != nil {
			p.done(nil, mem.Ptr{}, ErrLost)
		}
	}
}

// nextFrame encodes the frame of a step that ended some steps ago. The bytes are good until the next message.
func (s *Session) nextFrame(ago float64) []byte {
	s.frame++
	f, first := &s.out, max(len(s.inputs)-wire.FrameInputs, 0)
	*f = wire.Frame{
		Number: s.frame, Ack: s.ack, Behind: s.ack.Step*wire.SeenScale - s.seen(), FirstInput: s.lastInput + 1 - uint64(len(s.inputs)-first),
		Inputs: f.Inputs[:0], Reports: f.Reports[:0], Requests: f.Requests[:0], Presses: s.olderPresses(first),
	}
	for _, in := range s.inputs[first:] {
		f.Inputs = append(f.Inputs, in.Input)
	}
	s.carryReports(f, s.steps(s.now)-ago)
	s.encoded = slices.DeleteFunc(s.encoded, func(r encodedReport) bool { return r.frame <= s.Header.Frame })
	for _, r := range s.encoded {
		f.Reports = append(f.Reports, r.Report)
	}
	size := 0
	for _, p := range s.pending {
		size += max(len(p.Value), 1)
		if size > wire.FrameRequestBytes || len(f.Requests) == wire.FrameRequests {
			break
		}
		f.Requests = append(f.Requests, p.Request)
	}
	s.buffer, s.sentAt[s.frame%uint64(len(s.sentAt))] = f.Append(s.buffer[:0]), s.now
	return s.buffer
}
