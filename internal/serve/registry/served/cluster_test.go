package served_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/internal/testkit/tcpproxy"
)

// pair returns once each server has heard of the other. The first has the main room and NATS.
func (r *realm) pair(second deemster.Config) (a, b *servetest.Server) {
	a, b = r.member(deemster.Config{}), r.member(second)
	r.until("a room goes to the second", func() bool {
		var seat directions
		fetch(a, "POST", "/match/new", &seat)
		return seat.Port == int(b.Addr.Port()) && len(listed(b, "main")) == 1
	})
	return a, b
}

// unlimited is for tests that open rooms until one is on a certain server.
var unlimited = []deemster.RoomKind{{Name: "match"}, {Name: "home", Persistent: true}}

func TestAClientMayComeToAnyServer(t *testing.T) {
	r := newRealm(t, storetest.Postgres(t))
	a, b := r.pair(deemster.Config{})
	a.MayFail, b.MayFail = true, true // of the bad address
	r.join("ann", web(b), "").is("main", purse)
	equal(t, "the main room is on the second too", opened(b, "main"), false)

	on := map[bool]int{}
	for i := range 8 {
		host := r.join(fmt.Sprint("host", i), udp(a), "match/new")
		r.join(fmt.Sprint("guest", i), web(b), "code/"+host.Code()).is(host.Name(), purse)
		equal(t, host.Name()+" is on one server", opened(a, host.Name()), !opened(b, host.Name()))
		on[opened(a, host.Name())]++
	}
	if on[true] == 0 || on[false] == 0 {
		t.Fatalf("the first server got %d rooms, and the second %d", on[true], on[false])
	}

	north, south, match := r.join("bob", udp(a), "zone/north"), r.join("cat", udp(b), "zone/south"), r.join("dan", udp(b), "match")
	r.until("the match is listed on both", func() bool { return len(listed(a, "match")) == 1 && len(listed(b, "match")) == 1 })
	r.join("eve", udp(a), "match").is(match.Name(), purse)
	r.refused("fay", udp(a), match.Name(), "is full")
	r.refused("fay", udp(b), match.Name(), "is full")
	r.refused("fay", udp(b), "code/AAAAAA", "no such room")
	chat(r, north, south, match)
	for i, to := range []string{"zone/south", "main", "zone/north"} {
		north.travel(to)
		north.is(to, purse-1-i)
	}
}

func TestAServerWithoutItsStoreIsAskedLast(t *testing.T) {
	r := newRealm(t, storetest.Postgres(t))
	saves, gone := cutAtTravel(r.store, false)
	a, b := r.pair(deemster.Config{Store: saves})
	b.MayFail = true
	gone.Store(true)
	const rooms = 12
	for range rooms {
		var seat directions
		fetch(b, "POST", "/match/new", &seat)
		equal(t, "the new room's port", seat.Port, int(a.Addr.Port()))
	}
	equal(t, "a player's room is on the first", opened(a, r.join("ann", udp(b), "match/new").Name()), true)
	gone.Store(false)
	r.until("it gets rooms again", func() bool {
		var seat directions
		fetch(b, "POST", "/match/new", &seat)
		return seat.Port == int(b.Addr.Port())
	})
}

func TestADrainMovesPersistentRoomsAndWaitsForMatches(t *testing.T) {
	r := newRealm(t, storetest.Postgres(t))
	r.kinds = unlimited
	a, b := r.pair(deemster.Config{Drain: time.Hour})
	// there returns a player in a new room on the second server.
	there := func(kind string, address func(*servetest.Server) string) *player {
		for i := 0; ; i++ {
			if p := r.join(fmt.Sprint(kind, i), address(a), fmt.Sprint(kind, "/", i)); opened(b, p.Name()) {
				return p
			}
		}
	}
	dweller, duellist := there("home", udp), there("match", web)
	home := dweller.Name()
	sure(ask(dweller, Pay{}))

	stopped := r.stop(b)
	dweller.arrive(2)
	dweller.is(home, purse-1)
	equal(t, "its tolls", dweller.tolls(), 1)
	equal(t, "it is on the first", opened(a, home), true)
	newcomer := r.join("new", udp(b), "match/new")
	equal(t, "a new room is on the first", opened(a, newcomer.Name()), true)
	sure(ask(duellist, Pay{}))
	equal(t, "the match's visits, and whether the server has stopped", fmt.Sprint(duellist.visits, stopped()), "1 false")
	duellist.Close()
	r.until("the server has stopped", stopped)
}

func TestAClientHearsOfAServerThatStartsLater(t *testing.T) {
	r := newRealm(t, storetest.Postgres(t))
	line := must(tcpproxy.Listen("tcp", ""))
	defer line.Close()
	a := r.member(deemster.Config{})
	line.Redirect(a.Addr.String())
	ann := r.join("ann", "ws://"+line.Host(), "zone/north")
	b := r.member(deemster.Config{})
	r.until("the first has heard of the second", func() bool {
		var seat directions
		fetch(a, "POST", "/match/new", &seat)
		return seat.Port == int(b.Addr.Port())
	})
	since := ann.Now()
	r.until("it has had time to say so", func() bool { return ann.Now() > since+time.Second })
	line.Cut() // and with it the only address that the client was given
	r.until("the connection is lost", func() bool { return ann.Status() != client.Connected })
	r.until("the second has led it back", func() bool { return ann.Status() == client.Connected })
}

func TestADrainEndsAtItsDeadline(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serve(deemster.Config{Drain: 200 * time.Millisecond, Cluster: deemster.Cluster{Address: "embedded"}})
	ann, bob := r.join("ann", udp(s), "match"), r.join("bob", web(s), "zone/north")
	sure(ask(ann, Go{"match/final"}))
	ann.arrive(2)
	r.until("the server has stopped", r.stop(s))
	r.until("they are told", func() bool { return ann.Status() != client.Connected && bob.Status() != client.Connected })
	equal(t, "the reasons", ann.Reason()+", "+bob.Reason(), "the server is stopping, the server is stopping")
	ann.Close()
	bob.Close()
	r.join("ann", udp(r.serve(deemster.Config{})), "").is("main", purse-1)
}

func TestAMatchThatOutlastsADrainSendsItsPlayersOn(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	a, b := r.pair(deemster.Config{})
	var seat directions
	r.until("a match goes to the second", func() bool {
		fetch(a, "POST", "/match/new", &seat)
		return seat.Port == int(b.Addr.Port())
	})
	ann := r.join("ann", udp(b), seat.Room)
	sure(ask(ann, Pay{}))
	r.until("the second has stopped", r.stop(b))
	ann.arrive(2)
	ann.is("main", purse-1)
}

func TestRoomsPlayOnAndAreFoundWithoutNATS(t *testing.T) {
	r := newRealm(t, storetest.Postgres(t))
	broker := r.member(deemster.Config{})
	a, b := r.member(deemster.Config{}), r.member(deemster.Config{})
	r.until("NATS has stopped", r.stop(broker))
	ann := r.join("ann", udp(a), "zone/north")
	r.until("the second knows of no room", func() bool { return len(listed(b, "zone")) == 0 })
	bob := r.join("bob", web(b), "zone/south")
	bob.travel("zone/north")
	bob.is("zone/north", purse-1)
	sure(ask(ann, Pay{}))
	equal(t, "the visits of one who stayed", ann.visits, 1)
	equal(t, "the openings of its room", strings.Count(a.Log()+b.Log(), `msg="room opened" room=zone/north`), 1)
}

func TestClientsOutlastADrainWithoutNATS(t *testing.T) {
	r := newRealm(t, storetest.Postgres(t))
	r.kinds = unlimited
	patient := deemster.Config{Limits: deemster.Limits{Grace: time.Minute}} // each dead address costs a client two seconds
	broker := r.member(patient)
	a, b := r.member(patient), r.member(patient)
	// roomOn has a player open rooms until one is on a server.
	roomOn := func(s *servetest.Server, name, kind string) *player {
		for try := 0; ; try++ {
			if p := r.join(name, udp(s), fmt.Sprint(kind, "/try", try)); opened(s, p.Name()) {
				return p
			}
		}
	}
	match := roomOn(b, "bob", "match").Name()
	knowsMatch := func() bool {
		return slices.ContainsFunc(listed(a, "match"), func(l listing) bool { return l.Name == match })
	}
	r.until("the second knows the third", knowsMatch)
	ann := roomOn(a, "ann", "home")
	home := ann.Name()
	sure(ask(ann, Pay{}))
	r.until("NATS has stopped", r.stop(broker))
	r.until("the second hears of no other", func() bool { return !knowsMatch() })
	latecomer := r.join("cat", udp(a), home)
	r.until("the second has stopped", r.stop(a))
	ann.arrive(2)
	ann.is(home, purse-1)
	latecomer.arrive(2)
	equal(t, "the room has reopened on the third", opened(b, home), true)
}

// The drain begins as soon as the first server has heard of the second, which the client may not have.
func TestADrainSendsClientsToAServerThatCameAfterThem(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	a := r.member(deemster.Config{})
	ann := r.join("ann", udp(a), "zone/north")
	sure(ask(ann, Pay{}))
	b := r.member(deemster.Config{})
	r.until("a room goes to the second", func() bool {
		var seat directions
		fetch(a, "POST", "/match/new", &seat)
		return seat.Port == int(b.Addr.Port())
	})
	stopped := r.stop(a)
	ann.arrive(2)
	ann.is("zone/north", purse-1)
	ann.Close()
	r.until("the first has stopped", stopped)
	equal(t, "it had to find the way by itself", strings.Contains(a.Log(), "turned away"), false)
}
