package godot_test

import (
	_ "embed"
	"fmt"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/godot"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

// lobbyScript is what the manual tells a stock client to do.
//
//go:embed testdata/lobby.gd
var lobbyScript string

// serveRooms starts a server that tells each player where it is.
func serveRooms(t *testing.T, name string, config deemster.Config) *servetest.Server {
	game, project := deemster.NewGame("rooms"), godot.NewProject(gameManifest)
	game.DeclareRooms(deemster.RoomKind{Name: "match", Seats: 2})
	godot.Event[Announce](project.Node("Calls").RPC("announce"))
	announcements := deemster.DeclareEvent[Announce](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		announcements.EmitTo(tx, peer, Announce{fmt.Sprint(tx.Room().Name, " on ", name)})
		return nil
	})
	config.Godot = project
	return servetest.Start(t, game, config)
}

// A guest is a real Godot with the lobby's script.
type guest struct {
	*client
	lobby string
}

func newGuest(t *testing.T) guest {
	c := (&rig{t: t}).launch()
	return guest{c, c.Add(lobbyScript)}
}

func (g guest) call(format string, args ...any) {
	g.t.Helper()
	g.Do("Net.heard = []\n" + g.lobby + "." + fmt.Sprintf(format, args...))
}

func (g guest) isIn(where string) {
	g.t.Helper()
	g.Wait("Net.heard")
	if got := fmt.Sprint(g.Eval("Net.heard")); got != "[announce "+where+"]" {
		g.t.Errorf("the client heard %s, want to be in %s", got, where)
	}
}

func TestAStockClientPicksItsRoom(t *testing.T) {
	t.Parallel()
	g := newGuest(t)
	open, members := serveRooms(t, "open", deemster.Config{}), serveRooms(t, "members", deemster.Config{Login: login.Guest{}})
	byAuth := func(s *servetest.Server, auth, credential string) {
		g.call(`join_by_auth("127.0.0.1", %d, %q, %q)`, s.Addr.Port(), auth, credential)
	}

	g.call(`join_by_path(%q, "match/path")`, open.Addr)
	g.isIn("match/path on open")
	byAuth(open, "room:match/auth", "")
	g.isIn("match/auth on open")
	byAuth(open, "", "")
	g.isIn("main on open")
	byAuth(members, "room:match/login", login.NewGuestKey())
	g.isIn("match/login on members")
	byAuth(members, "", login.NewGuestKey())
	g.isIn("main on members")
}

func TestAStockClientAsksWhereItsRoomIs(t *testing.T) {
	t.Parallel()
	nats := porttest.Address(t)
	saves := storetest.SQLite(t)
	serve := func(name, scheme string) *servetest.Server {
		cluster := deemster.Cluster{Address: scheme + nats}
		return serveRooms(t, name, deemster.Config{Store: store.At(saves), Cluster: cluster})
	}
	host, friend, a := newGuest(t), newGuest(t), serve("a", "embedded://")
	host.call(`join_anywhere(%q, "match/friday")`, a.Addr)
	host.isIn("match/friday on a")

	b := serve("b", "nats://")
	friend.call(`join_anywhere(%q, "match/friday")`, b.Addr)
	friend.isIn("match/friday on a")
}
