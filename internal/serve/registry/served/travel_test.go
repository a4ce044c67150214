package served_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/persist/sqlstore"
	"github.com/deemster/deemster/internal/persist/storage"
	"github.com/deemster/deemster/internal/serve/backend"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/internal/util/sealed"
	"github.com/deemster/deemster/store"
)

func TestAPlayerTravelsWithWhatItCarries(t *testing.T) {
	storetest.Each(t, func(t *testing.T, address string) {
		r := newRealm(t, address)
		s := r.serve(deemster.Config{})
		s.MayFail = true // of the bad choice
		ann, bob := r.join("ann", udp(s), "zone/north"), r.join("bob", web(s), "zone/north")
		ann.travel("crypt/one")
		ann.is("crypt/one", purse-1)
		r.until("nothing of it is left behind", func() bool { return count(bob.heroes) == 1 && count(bob.swords) == 1 && bob.tolls() == 1 })

		bob.travel("crypt/one") // which has one seat
		bob.is("zone/north", purse)
		bob.missed("{crypt/one the room is full true}")
		equal(t, "the tolls", bob.tolls(), 1)
		equal(t, "a bad choice is refused", ask(bob, Go{"zone/west"}) != nil, true)
		bob.travel("match")
		bob.is("match/"+bob.Code(), purse-1)
		bob.missed("")

		// A login that names no room leads to the last persistent one.
		ann.Close()
		bob.Close()
		r.join("ann", web(s), "").is("crypt/one", purse-1)
		bob = r.join("bob", udp(s), "")
		bob.is("zone/north", purse-1)
		bob.travel("")
		bob.is("main", purse-2)
	})
}

// A cut is a store that a server loses for good at its first write of a travel, just before or just after that commits.
type cut struct {
	storage.Store
	after bool
	gone  *atomic.Bool
}

var errCut = errors.New("the store is cut off")

func cutAtTravel(address string, after bool) (*deemster.Store, *atomic.Bool) {
	s, gone := store.At(address), new(atomic.Bool)
	source := sealed.Open((*sealed.Box[backend.Source])(s))
	open := source.Open
	source.Open = func(ctx context.Context, address string) (storage.Store, error) {
		opened, err := open(ctx, address)
		return cut{opened, after, gone}, err
	}
	return s, gone
}

func (c cut) Lease(ctx context.Context, holder string, length time.Duration) (storage.Lease, error) {
	if c.gone.Load() {
		return nil, errCut
	}
	lease, err := c.Store.Lease(ctx, holder, length)
	return &leaseOf{lease, c}, err
}

func (c cut) Status(ctx context.Context, owner storage.Owner) (storage.Status, error) {
	if c.gone.Load() {
		return storage.Status{}, errCut
	}
	return c.Store.Status(ctx, owner)
}

type leaseOf struct {
	storage.Lease
	cut cut
}

func (l *leaseOf) Write(ctx context.Context, batch *storage.Batch) ([]storage.Owner, error) {
	for _, place := range batch.Places {
		if place.To != "" && !l.cut.gone.Swap(true) && l.cut.after {
			_ = must(l.Lease.Write(ctx, batch))
		}
	}
	if l.cut.gone.Load() {
		return nil, errCut
	}
	return l.Lease.Write(ctx, batch)
}

func (l *leaseOf) End(ctx context.Context) error {
	if l.cut.gone.Load() {
		return errCut
	}
	return l.Lease.End(ctx)
}

func TestATravelThatIsCutShortHappensWholeOrNotAtAll(t *testing.T) {
	for name, written := range map[string]bool{"before its write": false, "after its write": true} {
		t.Run(name, func(t *testing.T) {
			r := newRealm(t, storetest.Postgres(t))
			saves, gone := cutAtTravel(r.store, written)
			a := r.member(deemster.Config{Store: saves, Lease: 3 * time.Second})
			a.MayFail = true
			ann := r.join("ann", udp(a), "zone/north")
			b := r.member(deemster.Config{})
			r.until("they know each other", func() bool { return len(listed(b, "zone")) == 1 })
			sure(ask(ann, Pay{}))

			ann.travel("zone/south")
			equal(t, "the store was cut off", gone.Load(), true)
			bob := r.join("bob", udp(b), "zone/north")
			if written {
				ann.is("zone/south", purse-2)
				equal(t, "the tolls", bob.tolls(), 2)
			} else {
				ann.is("zone/north", purse-1)
				equal(t, "the tolls", bob.tolls(), 1)
			}
			a.WaitLog("its lease has ended")
			equal(t, "the room has reopened on the other", opened(b, "zone/north"), true)
		})
	}
}

func TestATravellerCannotStayBehindByNamingItsOldRoom(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serve(deemster.Config{})
	ann, bob := r.join("ann", udp(s), "zone/north"), r.join("bob", udp(s), "zone/north")
	ann.OnStatus(func(status client.Status) {
		if status == client.Reconnecting {
			ann.Close()
		}
	})
	sure(ask(ann, Go{"zone/south"}))
	r.until("it has left", func() bool { return ann.Status() == client.Closed && count(bob.heroes) == 1 })
	r.join("ann", udp(s), "zone/north").is("zone/south", purse-1)
}

func (p *player) missed(want string) {
	p.realm.Helper()
	hero, _ := p.heroes.Mine()
	equal(p.realm, "what the game was told", hero.State().Missed, want)
}

func TestARefusedTravellerIsBackInItsSeatWithItsFare(t *testing.T) {
	r := newRealm(t, storetest.Postgres(t))
	a := r.member(deemster.Config{})
	b := r.member(deemster.Config{})
	ann, bob := r.join("ann", udp(a), "match/one"), r.join("bob", web(b), "match/one")
	ann.OnStatus(func(status client.Status) {
		if status == client.Reconnecting {
			equal(t, "a stranger who asks for its seat meanwhile", fetch(a, http.MethodPost, "/match/one", new(directions)), http.StatusConflict)
		}
	})
	ann.travel("home/cellar")
	ann.is("match/one", purse)
	ann.missed("{home/cellar members_only true}")
	equal(t, "the tolls", ann.tolls(), 0)
	equal(t, "the log says why", strings.Contains(a.Log()+b.Log(), "code=travel to=home/cellar why=members_only refunded=true"), true)

	began := time.Now()
	bob.travel("zone/south")
	r.until("the seat of one who has arrived is free", func() bool { return listed(a, "match")[0].Taken == 1 })
	equal(t, "that was heard of, and not timed out", time.Since(began) < 29*time.Second, true)
}

func TestATravellerWithNoSaveComesBackToo(t *testing.T) {
	r := newRealm(t, "")
	s := servetest.Start(t, declare(kinds...), deemster.Config{Store: store.At(storetest.SQLite(t))})
	ann := r.join("ann", udp(s), "match/one")
	r.join("bob", udp(s), "match/one")
	ann.travel("home/cellar")
	equal(t, "its room", ann.Name(), "match/one")
	ann.missed("{home/cellar members_only false}")
}

func TestASaveThatLeadsToARoomWhichRefusesItComesFree(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serve(deemster.Config{})
	bob := r.join("bob", udp(s), "home/vault")
	sure(ask(bob, Pay{}))
	sure(ask(bob, Pay{}))
	bob.Close()
	r.join("bob", udp(s), "").is("main", purse-2)
	r.refused("bob", udp(s), "home/vault", "members_only")

	db := must(sqlstore.Open(t.Context(), r.store))
	defer db.Close()
	for _, choice := range []string{"", "main", "home/cellar"} {
		name := "stuck in " + choice
		sure(db.Import(t.Context(), &storage.Export{Saves: []storage.Save{{
			Owner: storage.Owner{Kind: storage.Player, Name: name}, Place: storage.Place{Room: "zone/north", To: "home/cellar", From: "zone/north"},
		}}}))
		stuck := r.join(name, web(s), choice)
		equal(t, "its room", stuck.Name(), "zone/north")
		stuck.missed("{home/cellar members_only false}")
	}
}
