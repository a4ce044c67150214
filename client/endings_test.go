package client_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/core/ending"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/testkit/simtest"
	"github.com/deemster/deemster/store"
)

type (
	Ledger struct {
		Orders int `deemster:"save"`
	}
	Order   struct{ Durable, Kick bool }
	Receipt struct{ Orders int }
	Tip     struct{}
)

// A shop is a simulated server with a store, and one customer.
type shop struct {
	*simtest.Sim
	t        *testing.T
	customer *simtest.Native
	orders   *client.Query[Order, Receipt]
	ran      int
	outcomes []any
}

func openShop(t *testing.T) *shop {
	s, game := &shop{t: t}, deemster.NewGame("shop")
	ledgers := deemster.Declare[Ledger](game)
	game.OnCreate(func(tx *deemster.Tx) error {
		ledgers.Spawn(tx, Ledger{})
		return nil
	})
	deemster.HandleQuery(game, func(tx *deemster.Tx, from deemster.Peer, order Order) (Receipt, error) {
		ledger, err := ledgers.Only(tx)
		if err != nil {
			return Receipt{}, err
		}
		ledger.Orders++
		s.ran++
		if order.Durable {
			tx.AwaitSave()
		}
		if order.Kick {
			from.Kick(tx, "closing time")
		}
		return Receipt{ledger.Orders}, nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, _ Tip) error {
		tx.AwaitSave()
		return nil
	}).Silent()
	s.Sim = simtest.Open(t, game, deemster.Config{Store: store.At(filepath.Join(t.TempDir(), "shop.db"))})
	t.Cleanup(func() { must(s.Close()) })
	room := client.New("shop")
	s.orders = client.DeclareQuery[Order, Receipt](room)
	s.customer = s.Connect(room)
	s.Until("the customer is in", func() bool { return s.customer.Session.Header.Step > 0 })
	return s
}

// order notes the receipt's number, or else the error.
func (s *shop) order(order Order) {
	at := len(s.outcomes)
	s.outcomes = append(s.outcomes, "pending")
	must(s.orders.Ask(order, func(receipt Receipt, err error) {
		s.outcomes[at] = receipt.Orders
		if err != nil {
			s.outcomes[at] = err
		}
	}))
}

// orderLate sends an order that waits on the server, for an input that never comes.
func (s *shop) orderLate(order Order) {
	s.customer.Edit = func(message []byte) [][]byte {
		if message[0] != wire.TypeRequest {
			return [][]byte{message}
		}
		request := (&wire.Reader{Data: message[1:]}).Request()
		request.Input = 99
		return [][]byte{request.Append([]byte{wire.TypeRequest})}
	}
	s.order(order)
}

// deliver has the server read what was sent, in one tick.
func (s *shop) deliver() {
	s.customer.Session.Update(s.Net.Now())
	s.Tick(1)
}

// ends checks how many orders have run, and what the customer was told, once the session is over.
func (s *shop) ends(ran int, outcomes ...any) {
	s.t.Helper()
	s.Until("the session is over", func() bool { return s.customer.Status() == client.Closed && len(s.Room.Peers()) == 0 })
	if s.ran != ran || !slices.Equal(s.outcomes, outcomes) {
		s.t.Errorf("%d orders ran, with the outcomes %v; want %d with %v", s.ran, s.outcomes, ran, outcomes)
	}
}

func TestARequestThatWaitsRunsWhenItsClientLeaves(t *testing.T) {
	s := openShop(t)
	s.orderLate(Order{})
	s.customer.Close()
	s.ends(1, client.ErrLost)
}

func TestARequestThatWaitsRunsWhenItsRoomCloses(t *testing.T) {
	s := openShop(t)
	s.orderLate(Order{})
	s.deliver()
	s.Live.Stop(ending.Ended.Because("the room is over"))
	s.ends(1, 1)
}

func TestAKickSettlesEveryRequestAsItEnded(t *testing.T) {
	s := openShop(t)
	s.order(Order{Durable: true})
	s.order(Order{Kick: true})
	s.order(Order{})
	s.orderLate(Order{})
	s.ends(2, 1, 2, deemster.CodeRefused, deemster.CodeRefused)
	if s.customer.Reason() != "closing time" {
		t.Errorf("the reason is %q", s.customer.Reason())
	}
}

func TestAClientThatMissesItsKickHearsOfItOnComingBack(t *testing.T) {
	s := openShop(t)
	s.order(Order{Kick: true})
	s.customer.Session.Update(s.Net.Now())
	s.customer.Frozen = true
	s.Tick(2)
	s.customer.Drop()
	s.customer.Frozen = false
	s.ends(1, client.ErrLost)
	if s.customer.Reason() != "closing time" {
		t.Errorf("the reason is %q", s.customer.Reason())
	}
}

func TestAStopSettlesAReplyThatWaitsOnlyIfItsSaveWasWritten(t *testing.T) {
	for durable, saved := range map[any]bool{1: true, client.ErrLost: false} {
		s := openShop(t)
		s.orderLate(Order{Durable: true})
		s.order(Order{})
		s.deliver()
		s.Live.Stop(ending.Ended.Because("the room is over"))
		s.Live.Stopped(saved)
		s.ends(2, durable, 2)
	}
}

func TestARequestBeyondThosePendingFailsAtOnce(t *testing.T) {
	s := openShop(t)
	s.customer.Edit = func([]byte) [][]byte { return nil }
	for range 4096 {
		must(client.Ask(s.customer.Room, Tip{}, nil))
	}
	if err := client.Ask(s.customer.Room, Tip{}, nil); !errors.Is(err, deemster.CodeRate) {
		t.Errorf("one more gave %v", err)
	}
	s.customer.Edit = nil
	s.Until("there is room for another", func() bool { return client.Ask(s.customer.Room, Tip{}, nil) == nil })
}

func TestASilentRequestDoesNotShowThatItWaitsForASave(t *testing.T) {
	s := openShop(t)
	var outcome error
	must(client.Ask(s.customer.Room, Tip{}, func(err error) { outcome = err }))
	s.deliver()
	if !errors.Is(outcome, deemster.CodeUnknown) {
		t.Errorf("after the tick that judged it, the outcome is %v", outcome)
	}
}
