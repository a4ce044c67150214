package inspector_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/guard"
	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/gatewaytest"
	"github.com/deemster/deemster/internal/testkit/guardtest"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
	"github.com/deemster/deemster/worker"
)

func TestMain(m *testing.M) {
	guardtest.BeHost()
	m.Run()
}

const counterManifest = `{"format":1,
	"scenes":{"res://counter.tscn":{"root":"Counter","nodes":[{"path":".","script":"res://counter.gd"}]}},
	"scripts":{"res://counter.gd":{"rpcs":[{"name":"buy","any_peer":true,"transfer":"reliable","args":[{"name":"price","type":{"name":"int"}}]}]}}}`

func TestThePageWithStockGodotInAGoRoomAndAGuardedOne(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sure(os.WriteFile(filepath.Join(dir, "project.godot"), []byte("config_version=5\n"), 0o600))
	sure(os.WriteFile(filepath.Join(dir, "counter.gd"), []byte("extends Node\n@rpc(\"any_peer\")\nfunc buy(_price: int):\n\tpass\n"), 0o600))
	engine := enginetest.Start(t, dir)
	engine.Do("vars.counter = load('res://counter.gd').new()\nvars.counter.name = 'Counter'\nroot.add_child(vars.counter)")
	connect := func(server *servetest.Server) (id string) {
		engine.Do(fmt.Sprintf("var peer := ENetMultiplayerPeer.new()\npeer.create_client('127.0.0.1', %d)\nmultiplayer.multiplayer_peer = peer", server.Addr.Port()))
		engine.Wait("1 in multiplayer.get_peers()")
		return fmt.Sprint(engine.Eval("str(multiplayer.get_unique_id())"))
	}
	kick := func(page *browsertest.Page) {
		page.Press("1")
		page.Click("#peers button")
		page.Click("#kick button")
		engine.Wait("multiplayer.get_peers().is_empty()")
	}

	project := godot.NewProject([]byte(counterManifest))
	project.Mount("res://counter.tscn", "")
	godot.Request[Buy](project.Node("Counter").RPC("buy"))
	r := newRig(t, 0, deemster.Config{Godot: project})
	id := connect(r.Server)
	engine.Do("vars.counter.buy.rpc_id(1, 5)\nvars.counter.buy.rpc_id(1, 500)")
	page := browsertest.Open(t, r.url, browsertest.Viewport{})
	says(t, page, "#peers", "Godot, ENetid "+id)
	page.Do(`location.hash += "&view=world&table=0&entity=1&slot=0&field=2&as=2"`)
	says(t, page, "#detail", "50 → 45Buy peer 2 {Price: 5}")
	page.Press("3")
	says(t, page, "#tallies", "anonymous, Godot id "+id)
	kick(page)

	a := &admin{t: t}
	guarded := guardtest.Start(t, guard.Config{Run: guardtest.Command("127.0.0.1"), Server: deemster.Config{Admin: "127.0.0.1:0", OnAdmin: a.listening}})
	id = connect(guarded)
	page.Close()
	page = browsertest.Open(t, a.url+"/#view=world", browsertest.Viewport{})
	says(t, page, "#guarded", "Its state is in its Godot host")
	says(t, page, "#peers", "Godot, ENetid "+id)
	equal(t, "the views", page.Eval(`document.querySelector("#tabs").textContent`), any("OverviewRefusals"))
	engine.Do("multiplayer.multiplayer_peer.set_target_peer(1)\nmultiplayer.multiplayer_peer.put_packet(PackedByteArray([0]))") // half an RPC
	page.Press("3")
	says(t, page, "#feed", "peer 2malformed")
	kick(page)
}

func TestThePageWithAGatewaysWorker(t *testing.T) {
	t.Parallel()
	a, dir := &admin{t: t}, t.TempDir()
	const crate = `{"channels": [{"zone": 0, "distance": 50, "frequency": 100, "properties": ["position", "gold"]}], "fields": {"gold": {"type": "int", "min": 0}}}`
	for _, name := range []string{"crate_def.json", "player_def.json"} {
		sure(os.WriteFile(filepath.Join(dir, name), []byte(crate), 0o600))
	}
	g := gatewaytest.Start(t, gateway.Config{Dir: dir, Timeout: time.Hour, Server: deemster.Config{Login: login.Guest{}, Admin: "127.0.0.1:0", OnAdmin: a.listening}})
	created := false
	w := must(worker.Dial(t.Context(), worker.Config{
		Address:  worker.Address{Gateway: g.Workers, Secret: gatewaytest.Secret, Name: "west"},
		OnCreate: func(*worker.Worker) { created = true },
	}))
	defer w.Close()
	commitUntil := func(what string, holds func() bool) {
		g.Wait(what, func() bool {
			sure(w.Poll())
			sure(w.Commit())
			return holds()
		})
	}
	commitUntil("the world is made", func() bool { return created })
	chest := must(w.SpawnAs("chest", "crate", worker.Props{"gold": 7}))
	sure(chest.SetPosition(geom.Vec3{X: 5, Z: 5}))
	shows := func(text string) func() bool {
		return func() bool { return get[struct{ Matches int }](a, "/entities?table=0&search="+text).Matches == 1 }
	}
	commitUntil("the chest is there", shows("chest"))
	sure(chest.Set("gold", 4321))
	commitUntil("its gold has changed", shows("4321"))

	page := browsertest.Open(t, a.url, browsertest.Viewport{})
	says(t, page, "#workers", "westworker127.0.0.1:")
	page.Press("2")
	page.Click(`#tables a:has-text("Object")`)
	says(t, page, "#table-name", "Object")
	page.Click(`#entities tr:has-text("4321") a`)
	says(t, page, "#detail", "Holderwest")
	page.Click(`#detail tr:has-text("4321") a`)
	says(t, page, "#detail table:last-child", "worker west")
	page.Click(`#tables a:has-text("crate")`)
	says(t, page, "#table-name", "crate")
	page.Click(`#entities tr:has-text("4321") a`)
	page.Click(`#detail:has-text("crate#") a:text("gold")`)
	says(t, page, "#detail", "7 → 4321")
}

type (
	Play    struct{}
	Receipt struct{ Number int }
)

// newLeague has a queue for matches of two, and a job that fails its first try and waits in its second.
func newLeague() *deemster.Game {
	game := newGame(0)
	game.DeclareRooms(deemster.RoomKind{Name: "match", Seats: 2, TravelOnly: true})
	queue := deemster.DeclareQueue(game, "match", deemster.Teams[Play]{Count: 2, Size: 1})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, play Play) error {
		queue.Enter(tx, play, from)
		return nil
	})
	receipts := deemster.DeclareJob(game, func(ctx context.Context, receipt Receipt, try deemster.Attempt) (Receipt, error) {
		switch {
		case receipt.Number == 0:
			return receipt, nil
		case try.Number > 1:
			<-ctx.Done()
		}
		return receipt, errors.New("the shop is <b>shut</b>")
	}).Tries(3, time.Hour).Limit(10, 1)
	receipts.OnDone(func(*deemster.Tx, Receipt, Receipt, error) error { return nil })
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, receipt Receipt) error {
		receipts.Start(tx, receipt)
		return nil
	})
	return game
}

func TestThePageWithAClusterItsQueueAndItsJobs(t *testing.T) {
	t.Parallel()
	nats := porttest.Address(t)
	saves := filepath.Join(t.TempDir(), "league.db")
	member := func(scheme string) *rig {
		cluster := deemster.Cluster{Address: scheme + nats}
		return startRig(t, newLeague(), deemster.Config{Login: byName, Store: store.At(saves), Cluster: cluster, Drain: time.Nanosecond, Lease: time.Minute})
	}
	first := member("embedded://")
	ann, bob := first.joinAs("ann", ""), first.joinAs("bob", "")
	for number := range 3 {
		sure(ask(first, ann, Receipt{number}))
	}
	sure(ask(first, ann, Play{}))
	second := member("nats://")

	page := browsertest.Open(t, first.url, browsertest.Viewport{})
	says(t, page, "#peers", "ann in the queue")
	says(t, page, "#jobs", "Receipt {Number: 1}try 2 of 3")
	says(t, page, "#jobs", "the shop is <b>shut</b>")
	says(t, page, "#jobs", "Receipt {Number: 2}waits for its turn")
	says(t, page, "#jobs", "Receipt1110")
	page.Click(".where a")
	says(t, page, "#queues", "match/Play1")
	says(t, page, "#servers", first.Addr.String()+" this one")
	says(t, page, "#servers", second.Addr.String()+"ready")

	// The match opens on the server with the least load, which has no other room.
	sure(client.Ask(bob.Room, Play{}, nil))
	first.until("both are in the match", func() bool { return ann.Code() != "" && bob.Code() != "" })
	says(t, page, "#room-list", ann.Name()+"on "+second.Addr.String())
	page.Do(fmt.Sprintf(`location.hash = "room=" + %q`, ann.Name()))
	says(t, page, "#room-missing", "is on the server at "+second.Addr.String())
	page.Close()

	// A ban there holds on the other server too.
	page = browsertest.Open(t, second.url, browsertest.Viewport{})
	page.AllowErrors("status of 410")
	says(t, page, "#peer-count", "matched by the queue")
	says(t, page, "#peers", "team 1")
	page.Click(`#peers tr:has-text("bob") button`)
	page.Click("#penalty [value=ban]")
	first.until("it is out", func() bool { return bob.Status() == client.Closed })
	contains(t, first.want(200, "GET", "/api/bans", ""), `"identity":"bob"`)
}

func TestThePageKeepsRoomsApart(t *testing.T) {
	t.Parallel()
	game := newGame(0)
	game.DeclareRooms(deemster.RoomKind{Name: "zone", Names: []string{"north", "south"}})
	r := startRig(t, game, deemster.Config{Login: byName, Drain: time.Nanosecond})
	ann := r.joinAs("ann", "zone/north")
	r.joinAs("bob", "zone/south")
	_ = ask(r, ann, Hurt{130})
	page := browsertest.Open(t, r.url, browsertest.Viewport{})
	page.Click(`#room-list a:has-text("zone/north")`)
	page.Click(`#tabs a:has-text("Refusals")`)
	says(t, page, "#feed", "peer 2 ann")
	page.Click(".where a")
	page.Click(`#room-list a:has-text("zone/south")`)
	says(t, page, "#peers", "2 bob")
	equal(t, "what is left of the other room", page.Eval(`document.querySelector("#refusals").textContent.includes("ann")`), any(false))
	page.Click("#peers button")
	page.Click("#kick button")
	says(t, page, "#peers", "Nobody is in the room")
	equal(t, "the request of the other room's peer 2", ask(r, ann, Hurt{1}), nil)
}
