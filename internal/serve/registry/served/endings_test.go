package served_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/store"
)

func TestRequestsAroundATravelSettleAsTheyEnded(t *testing.T) {
	r := newRealm(t, t.TempDir()+"/realm.db")
	s := r.serve(deemster.Config{})
	for name, address := range map[string]func(*servetest.Server) string{"ann": udp, "bob": web} {
		p := r.join(name, address(s), "zone/north")
		outcomes := []error{client.ErrLost, client.ErrLost, client.ErrLost}
		sure(client.Ask(p.Room, Pay{}, func(err error) { outcomes[0] = err }))
		sure(client.Ask(p.Room, Go{"zone/south"}, func(err error) { outcomes[1] = err }))
		sure(client.Ask(p.Room, Pay{}, func(err error) { outcomes[2] = err }))
		p.arrive(2)
		p.is("zone/south", purse-2)
		// The last may have come after the player had gone.
		if !slices.Equal(outcomes[:2], []error{nil, nil}) || outcomes[2] == nil {
			t.Errorf("%s was told %v", name, outcomes)
		}
	}
}

func TestAStopOrADrainAnswersWhatWaitsForItsSave(t *testing.T) {
	type Pledge struct{}
	for _, name := range []string{"one room", "many", "a drain"} {
		t.Run(name, func(t *testing.T) {
			r := newRealm(t, "")
			config := deemster.Config{Login: byName, Store: store.At(storetest.Postgres(t))}
			switch name {
			case "one room":
				r.kinds = nil
			case "a drain":
				config.Cluster.Address, config.Drain = "embedded://"+porttest.Address(t), time.Nanosecond
			}
			game, ran := declare(r.kinds...), new(atomic.Int32)
			game.SetTickRate(2) // so that the stop comes before the tick that would answer
			deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, _ Pledge) error {
				tx.AwaitSave()
				ran.Add(1)
				return nil
			})
			s := servetest.Start(t, game, config)
			var outcomes []error
			for _, p := range []*player{r.join("ann", udp(s), ""), r.join("bob", web(s), "")} {
				sure(client.Ask(p.Room, Pledge{}, func(err error) { outcomes = append(outcomes, err) }))
			}
			r.until("both have run", func() bool { return ran.Load() == 2 })
			r.until("the server has stopped", r.stop(s))
			r.until("both are settled", func() bool { return len(outcomes) == 2 })
			equal(t, "the outcomes", errors.Join(outcomes...), nil)
		})
	}
}
