package served_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/persist/sqlstore"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
)

func TestAClientChoosesItsRoom(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serve(deemster.Config{})
	r.join("ann", udp(s), "").is("main", purse)
	r.join("bob", udp(s), "zone/south").is("zone/south", purse)
	r.join("cat", web(s)+"/proxy/rooms/match/friday", "").is("match/friday", purse)
	r.join("dan", web(s), "zone").is("zone/south", purse)

	host := r.join("eve", udp(s), "match/new")
	equal(t, "the room's name", host.Name(), "match/"+host.Code())
	r.join("fay", udp(s), "match").is("match/friday", purse)
	if stranger := r.join("gus", udp(s), "match"); stranger.Name() == host.Name() || stranger.Code() == "" {
		t.Fatalf("a stranger is in %s, and the private room is %s", stranger.Name(), host.Name())
	}
	r.join("hal", web(s), "code/"+strings.ToLower(host.Code())).is(host.Name(), purse)

	for choice, reason := range map[string]string{
		"duel": `no kind of room called "duel"`, "zone/west": `no room called "zone/west"`, "match/Friday": "a-z", "match/a/b": "a-z",
		"main/x": "no room called", "code/12": "not a room's code", "code/AAAAAA": "no such room", "home/AAAAAA": "no such room",
		"match/friday": "is full", "crypt": "only be travelled to", "crypt/one": "only be travelled to", "ticket/AAAA": "the ticket is",
	} {
		r.refused("ivy", udp(s), choice, reason)
	}
}

func TestACrowdNeverOverfillsARoomAndLeavesNoneHalfEmpty(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serve(deemster.Config{})
	for i := range 20 {
		r.dial(fmt.Sprint("any", i), []string{udp(s), web(s)}[i%2], "match")
	}
	in := map[string]int{}
	for _, p := range r.players {
		p.arrive(1)
		in[p.Name()]++
	}
	for i := range 10 {
		r.dial(fmt.Sprint("named", i), udp(s), "match/final")
	}
	for _, p := range r.players[20:] {
		if r.until("it has an answer", func() bool { return p.Status() != client.Connecting }); p.Status() == client.Connected {
			in[p.Name()]++
		} else {
			equal(t, "the reason", p.Reason(), "the room is full")
		}
	}
	for name, players := range in {
		equal(t, "the players in "+name, players, 2)
	}
	equal(t, "the rooms", len(in), 11)
}

func TestASecondLoginTakesOverInAFullRoomAndAcrossRooms(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serve(deemster.Config{})
	first := r.join("ann", udp(s), "match/final")
	r.join("bob", udp(s), "match/final")
	sure(ask(first, Pay{}))
	second := r.join("ann", web(s), "match/final")
	second.is("match/final", purse-1)
	r.join("ann", udp(s), "zone/north").is("zone/north", purse-1)
	r.until("both are out", func() bool { return first.Status() == client.Closed && second.Status() == client.Closed })
	equal(t, "the reasons", first.Reason()+", "+second.Reason(), "logged in elsewhere, logged in elsewhere")
}

func TestDirectionsOpenAndReserveNothing(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serve(deemster.Config{})
	var named, public, private directions
	for range 5 {
		equal(t, "a name", fetch(s, http.MethodPost, "/match/final", &named), http.StatusOK)
		equal(t, "any room", fetch(s, http.MethodPost, "/match", &public), http.StatusOK)
		equal(t, "a new room", fetch(s, http.MethodPost, "/match/new", &private), http.StatusOK)
	}
	equal(t, "the address", fmt.Sprint(named.Host, ":", named.Port), udp(s))
	equal(t, "the rooms that have opened", strings.Count(s.Log(), "room opened"), 1)

	r.join("ann", public.URL, "").is(public.Room, purse)
	r.join("bob", udp(s), public.Room).is(public.Room, purse)
	r.join("cat", named.URL, "").is("match/final", purse)
	r.join("dan", udp(s), strings.TrimPrefix(named.Auth, "room:")).is("match/final", purse)
	equal(t, "a full room", fetch(s, http.MethodPost, "/match/final", nil), http.StatusConflict)

	forged := []byte(strings.TrimPrefix(private.Auth, "room:"))
	forged[len("ticket/")] ^= 'a' ^ 'b'
	r.refused("eve", udp(s), string(forged), "the ticket is")
	r.join("eve", udp(s), "code/"+private.Code).is(private.Room, purse) // a friend may be the first
	r.join("fay", private.URL, "").is(private.Room, purse)
	equal(t, "the listed matches", len(listed(s, "match")), 2)

	for path, status := range map[string]int{"/duel": 400, "/code/AAAAAA": 404, "/crypt": 403, "/crypt/one": 403} {
		equal(t, path, fetch(s, http.MethodPost, path, nil), status)
	}
	equal(t, "a list of no kind", fetch(s, http.MethodGet, "?kind=duel", nil), 400)
}

func TestDirectionsCarryTheOptions(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serve(deemster.Config{})
	var way directions
	equal(t, "an option that does not fit", fetch(s, http.MethodPost, "/match?colour=%ff", &way), http.StatusBadRequest)
	equal(t, "one that does, beside a proxy's name", fetch(s, http.MethodPost, "/match/new?colour=red&via=cdn", &way), http.StatusOK)
	equal(t, "the authentication data has it", strings.HasSuffix(way.Auth, "?colour=red"), true)
	equal(t, "its room", r.join("ann", way.URL, "").Name(), way.Room)
}

func TestOneAddressCannotAskWithoutEnd(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	s := r.serve(deemster.Config{Limits: deemster.Limits{ConnectionsPerAddress: 1}})
	r.until("it is told to wait", func() bool {
		return fetch(s, http.MethodPost, "/match/new", new(directions)) == http.StatusTooManyRequests
	})
	r.join("ann", udp(s), "match") // which has an allowance of its own

	request := must(http.NewRequest(http.MethodPost, "http://"+udp(s)+"/deemster/rooms/match", nil))
	request.Header.Set("Origin", "https://other.example")
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	equal(t, "another site's request", response.StatusCode, http.StatusForbidden)
}

func TestRoomsAreListedLimitedAndClosedWhenEmpty(t *testing.T) {
	storetest.Each(t, func(t *testing.T, address string) {
		r := newRealm(t, address)
		s := r.serve(deemster.Config{Limits: deemster.Limits{Rooms: 3, Linger: time.Millisecond}})
		ann, bob := r.join("ann", udp(s), "home/new"), r.join("bob", udp(s), "home/bob")
		r.refused("cat", udp(s), "home/cat", "no more rooms")
		cat := r.join("cat", udp(s), "match/final")
		r.refused("dan", udp(s), "zone/north", "no more rooms")
		want := []listing{{"home/bob", "home", 1, 0}, {"match/final", "match", 1, 2}, {"main", "main", 0, 0}}
		r.until("the list is whole", func() bool { return slices.Equal(listed(s, ""), want) })
		sure(ask(cat, List{false}))
		r.until("the match is not listed", func() bool { return len(listed(s, "match")) == 0 })

		code := ann.Code()
		for _, p := range []*player{ann, bob, cat} {
			sure(errors.Join(ask(p, Pay{}), ask(p, Drop{})))
			p.Close()
		}
		r.until("they have closed", func() bool { return strings.Count(s.Log(), "room closed") == 3 })
		home, match := r.join("dan", udp(s), "code/"+code), r.join("cat", udp(s), "match/final")
		equal(t, "the tolls and swords in a persistent room", [2]int{home.tolls(), count(home.swords)}, [2]int{1, 2})
		equal(t, "the tolls and swords in a match", [2]int{match.tolls(), count(match.swords)}, [2]int{0, 0})
		hero, _ := match.heroes.Mine()
		equal(t, "the gold of a match's player", hero.State().Gold, purse-1)
	})
}

func TestARoomThatNobodyJoinsLeavesNothingInTheStore(t *testing.T) {
	storetest.Each(t, func(t *testing.T, address string) {
		r := newRealm(t, address)
		s := r.serve(deemster.Config{})
		r.refused("", udp(s), "home/stranger", "the login failed")
		r.refused("ann", udp(s), "code/AAAAAA", "no such room")
		r.join("ann", udp(s), "match/final").travel("home/ann")
		r.until("it has stopped", r.stop(s))
		db := must(sqlstore.Open(t.Context(), address))
		defer db.Close()
		var owners []string
		for _, save := range must(db.List(t.Context())) {
			owners = append(owners, save.Name)
		}
		equal(t, "the saves", strings.Join(owners, " "), "ann home/ann main")
	})
}

func TestAKindCanBeTheDefaultAndNeedsNoStore(t *testing.T) {
	t.Parallel()
	game := deemster.NewGame("realm")
	game.DeclareRooms(deemster.RoomKind{Name: "match", Seats: 2, Default: true})
	game.DeclareRooms(deemster.RoomKind{Name: "crypt", TravelOnly: true})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Go) error {
		from.Travel(tx, ask.To)
		return nil
	})
	local := new(deemster.Local)
	s, room := servetest.Start(t, game, deemster.Config{Local: local}), client.New("realm")
	defer room.Close()
	in := func(kind string) func() bool {
		return func() bool {
			room.Update()
			return room.Status() == client.Connected && strings.HasPrefix(room.Name(), kind+"/")
		}
	}
	sure(room.ConnectLocal(local))
	s.Wait("it is in a match", in("match"))
	sure(client.Ask(room, Go{"crypt"}, nil))
	s.Wait("it is in a crypt", in("crypt"))
	equal(t, "the main room", fetch(s, http.MethodPost, "/main", nil), http.StatusBadRequest)
}

func TestAGameWithOneRoomAnswersAlike(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	r.kinds = nil
	s := r.serve(deemster.Config{})
	var seat directions
	equal(t, "the status", fetch(s, http.MethodPost, "", &seat), http.StatusOK)
	equal(t, "the seat", seat, directions{Room: "main", Host: "127.0.0.1", Port: int(s.Addr.Port()), URL: web(s)})
	ann := r.join("ann", seat.URL, "main")
	r.until("it is listed", func() bool { return listed(s, "")[0] == listing{"main", "main", 1, 0} })
	r.refused("bob", udp(s), "match", `no kind of room called "match"`)
	r.refused("bob", udp(s), "code/AAAAAA", "no such room")
	sure(ask(ann, Say{To: "*", Text: "hello"}))
	r.until("it hears itself", func() bool { return slices.Equal(ann.heard, []Heard{{"main", "hello"}}) })
}

func TestRoomsSendEachOtherMessagesAndEachReplays(t *testing.T) {
	r, folder := newRealm(t, storetest.SQLite(t)), t.TempDir()
	s := r.serve(deemster.Config{Record: folder})
	s.MayFail = true // of the bad address
	chat(r, r.join("ann", udp(s), "zone/north"), r.join("bob", udp(s), "zone/south"), r.join("cat", web(s), "match/final?colour=red&words=hello"))
	r.players[0].travel("match/final")
	r.until("it has stopped", r.stop(s))
	files := must(filepath.Glob(filepath.Join(folder, "*.replay")))
	equal(t, "the recordings", len(files), 4)
	for _, file := range files {
		if err := deemster.Serve(context.Background(), declare(kinds...), deemster.Config{Replay: file, Log: slog.New(slog.DiscardHandler)}); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

// chat takes players in zone/north, zone/south and a match.
func chat(r *realm, north, south, match *player) {
	for _, say := range []Say{{"zone/south", "one", false}, {"zone", "kind", false}, {"zone/south", "undone", true}, {"nowhere", "bad", false},
		{"*", strings.Repeat("long", 6), false}, {"*", "all", false}} {
		err := ask(north, say)
		equal(r, say.Text+" is refused", err != nil, say.Fail || say.Text == "bad" || len(say.Text) > 20)
	}
	equal(r, "a client's own is refused", ask(south, Chat{"zone/north", "forged"}) != nil, true)
	for p, want := range map[*player]string{north: "kind all", south: "one kind all", match: "all"} {
		r.until("the last has come", func() bool { return slices.Contains(p.heard, Heard{"zone/north", "all"}) })
		var texts []string
		for _, heard := range p.heard {
			texts = append(texts, heard.Text)
		}
		equal(r, "what "+p.name+" hears", strings.Join(texts, " "), want)
	}
}

func TestBadKindsAndSettingsAreNamed(t *testing.T) {
	for want, kind := range map[string]deemster.RoomKind{
		`cannot be called "Duel"`: {Name: "Duel"}, `cannot be called "main"`: {Name: "main"}, "declared twice": {Name: "match"},
		"negative": {Name: "duel", Seats: -1}, `cannot be called "new"`: {Name: "duel", Names: []string{"new"}},
		"cannot be the Default": {Name: "duel", Default: true, TravelOnly: true},
	} {
		if err := declare(kinds[0], kind).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	game := deemster.NewGame("realm")
	game.DeclareRooms(kinds[0])
	for want, config := range map[string]deemster.Config{
		"needs a store": {Cluster: deemster.Cluster{Address: "embedded"}}, "must be a folder": {Record: filepath.Join(t.TempDir(), "one.replay")},
	} {
		config.Listen, config.Log = "127.0.0.1:0", slog.New(slog.DiscardHandler)
		if err := deemster.Serve(t.Context(), game, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACodeIsFoundThoughAnotherKindIsAtItsLimit(t *testing.T) {
	r := newRealm(t, storetest.SQLite(t))
	r.kinds = []deemster.RoomKind{{Name: "shed", Persistent: true, Max: 1}, {Name: "home", Persistent: true}}
	s := r.serve(deemster.Config{Limits: deemster.Limits{Linger: time.Millisecond}})
	r.join("bob", udp(s), "shed/bob")
	ann := r.join("ann", udp(s), "home/new")
	home, code := ann.Name(), ann.Code()
	ann.Close()
	r.until("it has closed", func() bool { return strings.Contains(s.Log(), "room closed") })
	r.join("ann", udp(s), "code/"+code).is(home, purse)
}

func TestARoomThatDoesNotOpenLeavesNoRecording(t *testing.T) {
	r, folder := newRealm(t, storetest.SQLite(t)), t.TempDir()
	s := r.serve(deemster.Config{Record: folder})
	r.refused("ann", udp(s), "code/AAAAAA", "no such room")
	equal(t, "the recordings", len(must(os.ReadDir(folder))), 1)
}
