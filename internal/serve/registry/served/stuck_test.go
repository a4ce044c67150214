package served_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/serve/loop"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/store"
)

// Block holds up its room.
type Block struct{}

// serveBlocking starts a server on which Block waits until release is closed.
func (r *realm) serveBlocking(config deemster.Config, release <-chan struct{}) *servetest.Server {
	game := declare(kinds...)
	deemster.Handle(game, func(*deemster.Tx, deemster.Peer, Block) error {
		<-release
		return nil
	})
	config.Login, config.Store, config.Lease, config.Limits.Stall = byName, store.At(r.store), 3*time.Second, time.Second
	s := servetest.Start(r.T, game, config)
	s.MayFail = true
	return s
}

func health(s *servetest.Server) int {
	response := must(http.Get("http://" + s.Addr.String() + "/healthz"))
	defer response.Body.Close()
	return response.StatusCode
}

func TestAStuckRoomReopensFromItsSave(t *testing.T) {
	for name, address := range map[string]string{"alone": "", "in a cluster": "embedded"} {
		t.Run(name, func(t *testing.T) {
			r, release := newRealm(t, storetest.SQLite(t)), make(chan struct{})
			s := r.serveBlocking(deemster.Config{Cluster: deemster.Cluster{Address: address}}, release)
			ann, bob := r.join("ann", udp(s), "zone/north"), r.join("bob", web(s), "zone/south")
			sure(ask(ann, Pay{}))
			sure(client.Ask(ann.Room, Block{}, nil))
			r.until("it is noticed", func() bool { return health(s) == http.StatusServiceUnavailable })
			sure(ask(bob, Pay{}))

			ann.arrive(2)
			ann.is("zone/north", purse-1)
			equal(t, "the log names the room", strings.Contains(s.Log(), `must not wait" room=zone/north`), true)
			equal(t, "the health while the handler still waits", health(s), http.StatusServiceUnavailable)
			sure(ask(ann, Pay{}))

			close(release)
			r.until("the server is well again", func() bool { return health(s) == http.StatusOK })
			sure(ask(ann, Pay{}))
			equal(t, "the visits of one who was elsewhere", bob.visits, 1)
			r.until("the server has stopped", r.stop(s))
			sure(s.Err)
			ann.Close()
			r.join("ann", udp(r.serve(deemster.Config{})), "").is("zone/north", purse-3)
		})
	}
}

func TestAStopSavesTheRoomsThatAreNotStuck(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serveBlocking(deemster.Config{Drain: time.Hour}, t.Context().Done())
	ann, bob := r.join("ann", udp(s), "match/final"), r.join("bob", udp(s), "zone/south")
	sure(client.Ask(ann.Room, Block{}, nil))
	r.until("it is noticed", func() bool { return health(s) == http.StatusServiceUnavailable })
	bob.travel("zone/north")
	r.until("the server has stopped", r.stop(s))
	if !errors.Is(s.Err, loop.ErrStuck) || !strings.Contains(s.Err.Error(), "match/final") {
		t.Errorf("Serve returned %v", s.Err)
	}
	ann.Close()
	bob.Close()
	next := r.serve(deemster.Config{})
	r.join("bob", udp(next), "").is("zone/north", purse-1)
	r.join("ann", udp(next), "").is("main", purse)
}
