// These tests reach the registry through whole servers. Beside export_test.go they would have Go compile all that
// imports the registry a second time.

package served_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

type (
	Hero struct {
		Gold int `deemster:"save,min=0"`
		// Missed tells of the travel that it has come back from.
		Missed string
	}
	Sword struct {
		Name string `deemster:"save"`
	}
	// Sign is each room's own.
	Sign struct {
		Room, Kind, Code string
	}
	Till struct {
		Tolls int `deemster:"save"`
	}

	Decor struct {
		Colour string `deemster:"choose"`
	}
	Banner struct{ Words string }
	// A Motto goes on a Banner.
	Motto struct {
		Words string `deemster:"choose"`
	}

	// Go costs a coin.
	Go   struct{ To string }
	Drop struct{}
	Pay  struct{}
	List struct{ Listed bool }
	Say  struct {
		To, Text string
		Fail     bool
	}
	Chat struct {
		From string
		Text string `deemster:"maxlen=20"`
	}
	Heard struct{ From, Text string }
)

const purse = 10

// These tests mostly wait, so more of them run at once than there are cores.
func TestMain(m *testing.M) {
	sure(flag.Set("test.parallel", "6"))
	m.Run()
}

var kinds = []deemster.RoomKind{
	{Name: "match", Seats: 2},
	{Name: "zone", Persistent: true, Names: []string{"north", "south"}},
	{Name: "home", Persistent: true, Max: 2},
	{Name: "crypt", Persistent: true, TravelOnly: true, Seats: 1},
}

func declare(kinds ...deemster.RoomKind) *deemster.Game {
	game := deemster.NewGame("realm")
	for _, kind := range kinds {
		game.DeclareRooms(kind)
	}
	heroes, swords := deemster.Declare[Hero](game), deemster.Declare[Sword](game)
	signs, tills := deemster.Declare[Sign](game), deemster.Declare[Till](game)
	deemster.DeclareProperties(game, Decor{})
	mottoes, banners := deemster.DeclareArguments(game, Motto{}), deemster.Declare[Banner](game)
	game.OnCreate(func(tx *deemster.Tx) error {
		tills.Spawn(tx, Till{})
		return nil
	})
	game.OnStart(func(tx *deemster.Tx) error {
		signs.Spawn(tx, Sign{tx.Room().Name, tx.Room().Kind, tx.Room().Code})
		return nil
	})
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		if motto, given := mottoes.Of(tx, peer); given {
			banners.Spawn(tx, Banner(motto))
		}
		hero := Hero{Gold: purse}
		if failed, back := peer.FailedTravel(tx); back {
			hero.Missed = fmt.Sprint(failed)
		}
		// A vault is for those who have paid at most once, and the cellar for nobody.
		saved := must(heroes.Get(tx, heroes.SpawnAvatar(tx, peer, hero)))
		if name := tx.Room().Name; name == "home/vault" && saved.Gold < purse-1 || name == "home/cellar" {
			return deemster.Refuse("members_only")
		}
		return nil
	})
	game.OnFirstJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		return swords.Spawn(tx, Sword{peer.Identity(tx)}).SetParent(tx, heroes.AvatarRef(tx, peer).Entity)
	})
	pay := func(tx *deemster.Tx, from deemster.Peer) error {
		hero, _ := heroes.Avatar(tx, from)
		till, err := tills.Only(tx)
		hero.Gold--
		till.Tolls++
		return err
	}
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Go) error {
		from.Travel(tx, ask.To)
		return pay(tx, from)
	}).TellRefusals()
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, _ Pay) error {
		tx.AwaitSave()
		return pay(tx, from)
	})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, _ Drop) error {
		for sword := range swords.All(tx) {
			if sword.Parent(tx) == heroes.AvatarRef(tx, from).Entity {
				tx.AwaitSave()
				return sword.SetParent(tx, deemster.Entity{})
			}
		}
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, ask List) error {
		tx.SetListed(ask.Listed)
		return nil
	})
	heard := deemster.DeclareEvent[Heard](game)
	chat := deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, chat Chat) error {
		if from == deemster.Host {
			heard.Emit(tx, Heard(chat))
		}
		return nil
	}).ServerOnly().TellRefusals()
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, ask Say) error {
		chat.SendTo(tx, ask.To, Chat{tx.Room().Name, ask.Text})
		if ask.Fail {
			return deemster.Refuse("no")
		}
		return nil
	}).TellRefusals()
	return game
}

// A realm is some servers on one store, and their players.
type realm struct {
	*testing.T
	store   string
	kinds   []deemster.RoomKind
	nats    string
	players []*player
}

func newRealm(t *testing.T, store string) *realm {
	t.Parallel()
	return &realm{T: t, store: store, kinds: kinds}
}

// byName takes the credential for the identity.
var byName = login.Check(func(_ context.Context, name string) (string, error) { return name, nil })

func (r *realm) serve(config deemster.Config) *servetest.Server {
	config.Login = byName
	if config.Store == nil && r.store != "" {
		config.Store = store.At(r.store)
	}
	return servetest.Start(r.T, declare(r.kinds...), config)
}

// member starts a server of the realm's cluster, the first of which has its NATS.
func (r *realm) member(config deemster.Config) *servetest.Server {
	config.Cluster.Address = "nats://" + r.nats
	if r.nats == "" {
		r.nats = porttest.Address(r.T)
		config.Cluster.Address = "embedded://" + r.nats
	}
	config.Drain, config.Lease = cmp.Or(config.Drain, time.Nanosecond), cmp.Or(config.Lease, time.Minute)
	return r.serve(config)
}

// until updates every player meanwhile.
func (r *realm) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			for _, p := range r.players {
				r.Logf("%s is %v in %q: %s", p.name, p.Status(), p.Name(), p.Reason())
			}
			r.Fatalf("gave up waiting until %s", what)
		}
		for _, p := range r.players {
			p.Update()
		}
	}
}

// stop has the players play on while a server stops.
func (r *realm) stop(s *servetest.Server) (stopped func() bool) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.Stop()
	}()
	return func() bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	}
}

type player struct {
	*client.Room
	realm  *realm
	name   string
	heroes *client.Table[Hero]
	swords *client.Table[Sword]
	signs  *client.Table[Sign]
	tills  *client.Table[Till]
	heard  []Heard
	// visits counts the rooms that it has been in.
	visits int
}

func udp(s *servetest.Server) string { return s.Addr.String() }
func web(s *servetest.Server) string { return "ws://" + s.Addr.String() }

func (r *realm) dial(name, address, choice string) *player {
	p := &player{Room: client.New("realm"), realm: r, name: name}
	p.heroes, p.swords = client.Declare[Hero](p.Room), client.Declare[Sword](p.Room)
	p.signs, p.tills = client.Declare[Sign](p.Room), client.Declare[Till](p.Room)
	p.signs.OnSpawn(func(client.Entity[Sign]) { p.visits++ })
	client.On(p.Room, func(heard Heard, _ deemster.Peer) { p.heard = append(p.heard, heard) })
	p.SetCredential(name)
	p.Choose(choice)
	sure(p.Connect(address))
	r.players = append(r.players, p)
	r.Cleanup(p.Close)
	return p
}

func (r *realm) join(name, address, choice string) *player {
	r.Helper()
	p := r.dial(name, address, choice)
	p.arrive(1)
	return p
}

func (r *realm) refused(name, address, choice, reason string) {
	r.Helper()
	p := r.dial(name, address, choice)
	r.until(name+" has an answer", func() bool { return p.Status() != client.Connecting })
	if p.Status() != client.Closed || !strings.Contains(p.Reason(), reason) {
		r.Fatalf("asking for %q, %s is %v in %q because %q, and should be told %q", choice, name, p.Status(), p.Name(), p.Reason(), reason)
	}
}

func (p *player) arrive(visit int) {
	p.realm.Helper()
	p.realm.until(p.name+" is in", func() bool {
		_, has := p.heroes.Mine()
		return p.Status() == client.Closed || p.Status() == client.Connected && p.visits >= visit && has
	})
	if p.Status() == client.Closed {
		p.realm.Fatalf("%s is out: %s", p.name, p.Reason())
	}
	for sign := range p.signs.All() {
		equal(p.realm, "the room that the game is told", sign.State(), Sign{p.Name(), strings.Split(p.Name(), "/")[0], p.Code()})
	}
}

func ask[T any](p *player, request T) (outcome error) {
	p.realm.Helper()
	done := false
	sure(client.Ask(p.Room, request, func(err error) { outcome, done = err, true }))
	p.realm.until("a request has its outcome", func() bool { return done })
	return outcome
}

func (p *player) travel(to string) {
	p.realm.Helper()
	visits := p.visits
	sure(ask(p, Go{to}))
	p.arrive(visits + 1)
}

// is checks where the player is, what it has, and that it carries its own sword and no other.
func (p *player) is(room string, gold int) {
	p.realm.Helper()
	hero, _ := p.heroes.Mine()
	var carried []string
	for sword := range p.swords.All() {
		if sword.Parent() == hero.Ref().Entity {
			carried = append(carried, sword.State().Name)
		}
	}
	if p.Name() != room || hero.State().Gold != gold || !slices.Equal(carried, []string{p.name}) {
		p.realm.Fatalf("%s is in %s with %d gold and the swords %q, and should be in %s with %d", p.name, p.Name(), hero.State().Gold, carried, room, gold)
	}
}

func (p *player) tolls() (n int) {
	for till := range p.tills.All() {
		n += till.State().Tolls
	}
	return n
}

func count[T any](table *client.Table[T]) int { return len(slices.Collect(table.All())) }

type listing struct {
	Name, Kind   string
	Taken, Seats int
}

type directions struct {
	Room, Code, Host, URL, Auth string
	Port                        int
}

func fetch(s *servetest.Server, method, path string, into any) (status int) {
	response := must(http.DefaultClient.Do(must(http.NewRequest(method, "http://"+s.Addr.String()+"/deemster/rooms"+path, nil))))
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))
	if response.StatusCode == http.StatusOK {
		sure(json.Unmarshal(body, into))
	}
	return response.StatusCode
}

func listed(s *servetest.Server, kind string) []listing {
	var reply struct{ Rooms []listing }
	if status := fetch(s, http.MethodGet, "?kind="+kind, &reply); status != http.StatusOK {
		panic(http.StatusText(status))
	}
	return reply.Rooms
}

func opened(s *servetest.Server, room string) bool {
	return strings.Contains(s.Log(), `msg="room opened" room=`+room+"\n")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	sure(err)
	return value
}

func sure(err error) {
	if err != nil {
		panic(err)
	}
}
