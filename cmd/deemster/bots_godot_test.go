package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
	"github.com/deemster/deemster/internal/cli/bots"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/login"
)

const shooterManifest = "../../examples/shooter/godot.json"

// serveRange serves a game for stock clients alone. It calls enough once some players have each moved and then shot ten times.
func serveRange(t *testing.T, config deemster.Config, players int, enough func()) *servetest.Server {
	type Player struct {
		Position geom.Vec2 `deemster:"write=owner"`
		shots    int
	}
	type Shoot struct{}
	game := deemster.NewGame("range")
	game.DeclareRooms(deemster.RoomKind{Name: "lane"})
	shooters := deemster.Declare[Player](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		shooters.SpawnAvatar(tx, peer, Player{})
		return nil
	})
	var mu sync.Mutex
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, _ Shoot) error {
		me, err := shooters.Avatar(tx, from)
		if err != nil || me.Position == (geom.Vec2{}) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		me.shots++
		if me.shots == 10 {
			players--
		}
		if players == 0 {
			enough()
		}
		return nil
	})
	text, err := os.ReadFile(shooterManifest)
	if err != nil {
		t.Fatal(err)
	}
	config.Godot = godot.NewProject(text)
	godot.Spawn[Player](config.Godot, "res://player.tscn").NamedByOwner("").OwnerAuthority(".").OwnerPicksStart()
	godot.Request[Shoot](config.Godot.Node("Main").RPC("request_shoot"))
	return servetest.Start(t, game, config)
}

func TestStockBotsJoinMoveAndCall(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		scheme string
		login  login.Method
		args   []string
		logged string
	}{
		{"", nil, nil, "websocket=false"},
		{"ws://", nil, nil, "websocket=true"},
		{"", login.Guest{}, []string{"--login=guest", "--room=lane/one"}, "room=lane/one peer=4 identity=guest:"},
		{"ws://", login.Guest{}, []string{"--login=guest"}, "room=main peer=4 identity=guest:"},
	} {
		t.Run(fmt.Sprint(c.scheme, c.args), func(t *testing.T) {
			t.Parallel()
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			server := serveRange(t, deemster.Config{Login: c.login}, 3, interrupt)
			var out strings.Builder
			root := newRoot()
			root.SetOut(&out)
			root.SetArgs(append([]string{
				"bots", c.scheme + server.Addr.String(), "--godot", shooterManifest, "--authority=.", "-n=3", "--requests=20", "--duration=1m", "--json",
			}, c.args...))
			err := root.ExecuteContext(ctx)
			var s bots.Summary
			if err != nil || ctx.Err() == nil || json.Unmarshal([]byte(out.String()), &s) != nil {
				t.Fatalf("%v\n%s", err, &out)
			}
			if s.Peak != 3 || s.RoundTrip.P50 <= 0 || !strings.Contains(server.Log(), c.logged) || len(server.Refusals()) > 0 {
				t.Errorf("%+v, with the refusals %v", s, server.Refusals())
			}
		})
	}
}

func TestStockBotsOnWebSocketSayThatTheServerHasStopped(t *testing.T) {
	t.Parallel()
	playing := make(chan struct{})
	server := serveRange(t, deemster.Config{}, 1, sync.OnceFunc(func() { close(playing) }))
	go func() {
		<-playing
		server.Stop()
	}()
	out, _ := run(t, "bots", "ws://"+server.Addr.String(), "--godot", shooterManifest, "--authority=.", "-n=1", "--requests=20", "--duration=1m")
	if !strings.Contains(out, "1  the server is stopping\n") {
		t.Error(out)
	}
}

func TestStockBotsNameEachMistake(t *testing.T) {
	t.Parallel()
	address := serveRange(t, deemster.Config{}, 1, func() {}).Addr.String()
	for flag, want := range map[string]string{
		"--skip=Shoot": `no RPC "Shoot"`, "--scene=level.tscn": "it has res://bullet.tscn", "--authority=Hands": "no scene has a node",
		"--room=pit": "no kind of room", "--godot=" + os.DevNull: "--godot: ",
	} {
		if _, err := run(t, "bots", address, "--godot", shooterManifest, flag); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", flag, err)
		}
	}
	if _, err := run(t, "bots", address, "--authority=."); !strings.Contains(fmt.Sprint(err), "need --godot") {
		t.Errorf("with no manifest: %v", err)
	}
}
