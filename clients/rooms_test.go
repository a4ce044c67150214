package clients_test

import (
	"crypto/tls"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/certtest"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

type (
	// A Guide tells which server has its room.
	Guide struct{ Server, Skin string }
	Setup struct {
		Map  string `deemster:"choose"`
		Hard bool   `deemster:"choose"`
	}
	Look struct {
		Skin string `deemster:"choose"`
	}
	Ware struct {
		Name string `deemster:"save"`
	}
	Take   struct{ Name string }
	Travel struct{ To string }
)

func openRealm(t *testing.T, name string, config deemster.Config) *servetest.Server {
	game := deemster.NewGame("realm")
	game.DeclareRooms(deemster.RoomKind{Name: "match", Seats: 2})
	game.DeclareRooms(deemster.RoomKind{Name: "zone", Persistent: true, Names: []string{"north", "south"}})
	heroes, items := deemster.Declare[Guide](game), deemster.Declare[Ware](game)
	deemster.DeclareProperties(game.In("match"), Setup{Hard: true})
	looks := deemster.DeclareArguments(game, Look{})
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		look, _ := looks.Of(tx, peer)
		heroes.SpawnAvatar(tx, peer, Guide{name, look.Skin})
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Take) error {
		return items.Spawn(tx, Ware(ask)).SetOwner(tx, from)
	})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Travel) error {
		from.Travel(tx, ask.To)
		return nil
	})
	config.Login, config.Web = login.Guest{}, os.DirFS("js/testdata/web")
	return servetest.Start(t, game, config)
}

func TestRealClientsFindRoomsAndFollowThem(t *testing.T) {
	for name, scheme := range map[string]string{"browser": "ws://", "godot-enet": "", "godot-wss": "wss://"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			saves, nats, identity := storetest.SQLite(t), porttest.Address(t), certtest.ECDSA(t)
			open := func(name, cluster string) *servetest.Server {
				config := deemster.Config{Store: store.At(saves), Cluster: deemster.Cluster{Address: cluster + nats}}
				if scheme == "wss://" {
					config.TLS = &tls.Config{Certificates: []tls.Certificate{identity.Certificate}}
				}
				return openRealm(t, name, config)
			}
			start, a := startGodot, open("a", "embedded://")
			if name == "browser" {
				start = startBrowser
			}
			d := start(t, a)
			if scheme == "wss://" {
				d.script.Do(fmt.Sprintf(`
					var trusted := X509Certificate.new()
					trusted.load(%q)
					vars.trust = TLSOptions.client(trusted, "localhost")`, identity.Path))
			}
			enter := func(room string, at *servetest.Server, choice string) {
				d.enter(room, scheme+at.Addr.String(), d.guestKey(room), choice)
			}

			d.script.Do(`vars.options = {"map": "a+b é", "hard": false}`)
			enter("host", a, "match")
			d.script.Do(`vars.options = {"skin": "red"}`)
			enter("hero", a, "zone/north")
			d.wait("hero", "place", []string{"zone/north", "a"})
			d.script.Wait("vars.host.room_code")
			code := fmt.Sprint(d.script.Eval("vars.host.room_code"))
			match := "match/" + code
			d.wait("host", "place", []string{match, "a"})

			// Both of those rooms are on a, so b sends their guests on, and gets the next new room.
			b := open("b", "nats://")
			enter("friend", b, "code/"+strings.ToLower(code))
			d.wait("friend", "place", []string{match, "a"})
			enter("third", b, match)
			d.wait("third", "reason", "the room is full")
			d.script.Do(`vars.host.list("match")`)
			d.wait("host", "listed", [][]any{{match, "match", 2, 2}})
			d.script.Do(`vars.host.listWith({"hard": true})`)
			d.wait("host", "listed", []any{})
			d.script.Do(`vars.friend.listWith({"hard": false, "map": "a+b é"})`)
			d.wait("friend", "listed", [][]any{{match, "a+b é", false}})

			d.script.Do(`vars.hero.ask("Take", {"name": "sword"})`)
			d.script.Do(`vars.hero.ask("Travel", {"to": "zone/south"})`)
			d.wait("hero", "place", []string{"zone/south", "b", "sword"})

			b.Stop()
			d.wait("hero", "place", []string{"zone/south", "a", "sword"})
			d.wait("hero", "arrivals", []string{"zone/north", "zone/south", "zone/south"})
			d.wait("hero", "skin", "red")
			d.wait("friend", "arrivals", []string{match})
		})
	}
}
