package served_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/store"
)

func TestOneQueueSpansTheServersOnEachDatabase(t *testing.T) {
	type Wealth struct{ Gold int }
	type Play struct{}
	for name, address := range map[string]func(testing.TB) string{"SQLite": storetest.SQLite, "PostgreSQL": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			r := newRealm(t, address(t))
			nats := porttest.Address(t)
			var servers []*servetest.Server
			for _, scheme := range []string{"embedded://", "nats://"} {
				game := declare(kinds...)
				queue := deemster.DeclareQueue(game, "match", deemster.Teams[Wealth]{Count: 2, Size: 1})
				deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, _ Play) error {
					queue.Enter(tx, Wealth{purse}, from)
					return nil
				})
				cluster := deemster.Cluster{Address: scheme + nats}
				servers = append(servers, servetest.Start(t, game, deemster.Config{
					Login: byName, Store: store.At(r.store), Cluster: cluster, Drain: time.Nanosecond, Lease: time.Minute,
				}))
			}
			ann := r.join("ann", udp(servers[0]), "main")
			bob := ann
			for i := 0; !opened(servers[1], bob.Name()); i++ {
				bob = r.join(fmt.Sprint("bob", i), web(servers[1]), "match/new")
			}
			sure(ask(ann, Play{}))
			sure(ask(bob, Play{}))
			ann.arrive(2)
			bob.arrive(2)
			equal(t, "her room is a match", strings.HasPrefix(ann.Name(), "match/"), true)
			ann.is(bob.Name(), purse)
			bob.is(ann.Name(), purse)
			r.refused("eve", udp(servers[0]), ann.Name(), "no place for you")
			r.refused("eve", udp(servers[1]), ann.Name(), "no place for you")
		})
	}
}
