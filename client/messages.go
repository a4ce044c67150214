package client

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/core/mem"
	"github.com/deemster/deemster/internal/core/schema"
	"github.com/deemster/deemster/internal/protocol/native/mirror"
)

// Some outcomes of a request.
var (
	// ErrLost means that the session ended first. The server may or may not have run the request.
	ErrLost = mirror.ErrLost
	// ErrUnanswered means that a request was refused, and the server does not tell why. It is deemster.CodeRefused.
	ErrUnanswered error = deemster.CodeRefused
)

// On adds a callback for the events of type T. From is the sender of a relayed call, or zero.
func On[T any](room *Room, call func(event T, from deemster.Peer)) {
	e := event[T](room)
	e.On = append(e.On, func(payload mem.Ptr, from uint64) { call(*mem.As[T](payload), deemster.Peer(from)) })
}

func event[T any](room *Room) *mirror.Event {
	s := room.session()
	for _, e := range s.Events {
		if e.Type.Go == reflect.TypeFor[T]() {
			return e
		}
	}
	s.Events = append(s.Events, &mirror.Event{Type: describe[T](room, schema.Message)})
	return s.Events[len(s.Events)-1]
}

// Ask sends a request, which runs once even across a reconnection. It fails at once if the room has not connected.
// If the server has no request that T fits, it fails too, and the room closes with [CloseOutdated]. While 4,096 requests are
// pending, it fails with an error that is deemster.CodeRate.
//
// The callback, which may be nil, runs once the request's effects are in the tables, and saved if its handler
// waits for that. It gets nil only if the server has accepted the request. A refusal is deemster.CodeRefused, or its own
// deemster.Code if the server tells that. A silent request gets deemster.CodeUnknown either way, and one whose session
// ends first gets [ErrLost]. The callback is not called for an unreliable request.
func Ask[T any](room *Room, request T, done func(error)) error { return AskTo(room, 0, request, done) }

// AskTo is [Ask] for a relayed call that one player is to get, rather than all.
func AskTo[T any](room *Room, to deemster.Peer, request T, done func(error)) error {
	return ask(room, to, &request, func(reply *mirror.Event, payload mem.Ptr, err error) {
		if done != nil {
			done(outcome(reply, payload, err))
		}
	})
}

// Query asks requests of type T whose answers are an R.
type Query[T, R any] struct {
	room    *Room
	answers *mirror.Event
}

// DeclareQuery declares what the server has from deemster.HandleQuery.
func DeclareQuery[T, R any](room *Room) *Query[T, R] { return &Query[T, R]{room, event[R](room)} }

// Ask is like the function [Ask], and its callback also gets the answer.
func (q *Query[T, R]) Ask(request T, done func(answer R, err error)) error {
	return ask(q.room, 0, &request, func(reply *mirror.Event, payload mem.Ptr, err error) {
		var answer R
		if reply == q.answers {
			answer = *mem.As[R](payload)
		} else if err = outcome(reply, payload, err); err == nil {
			err = ErrUnanswered
		}
		done(answer, err)
	})
}

func outcome(reply *mirror.Event, payload mem.Ptr, err error) error {
	if reply != nil && reply.Type.Go == reflect.TypeFor[deemster.Notice]() {
		return mem.As[deemster.Notice](payload).Code
	}
	return err
}

// requestTypes holds a *schema.Type by reflect.Type, since a request needs no declaration.
var requestTypes sync.Map

func ask[T any](room *Room, to deemster.Peer, request *T, done mirror.Done) error {
	t, found := requestTypes.Load(reflect.TypeFor[T]())
	if !found {
		compiled, err := schema.Compile(reflect.TypeFor[T](), schema.Message, builtin)
		if err != nil {
			return err
		}
		t, _ = requestTypes.LoadOrStore(reflect.TypeFor[T](), compiled)
	}
	err := room.session().Ask(t.(*schema.Type), mem.Of(request), uint64(to), done)
	if errors.Is(err, mirror.ErrTooMany) {
		return fmt.Errorf("%w: %w", err, deemster.CodeRate)
	}
	return err
}
