package clients_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

// The clients of these tests were written for the first release of a game.
type (
	Gem    struct{ Cut string }
	Knight struct {
		Hp   int
		Gems deemster.List[Gem]
	}
	Heal   struct{ By int }
	Healed struct{ By int }
)

func firstRelease(game *deemster.Game) {
	type Cloud struct{ Size int }
	deemster.Declare[Cloud](game)
	release(game, Knight{Hp: 5, Gems: deemster.ListOf(Gem{"oval"})}, func(me *Knight, ask Heal) Healed {
		me.Hp += ask.By
		return Healed(ask)
	})
}

// grownRelease adds fields everywhere, and drops a table that no client uses.
func grownRelease(game *deemster.Game) {
	type Gem struct {
		Carats float32
		Cut    string
	}
	type Knight struct {
		Name string
		Gems deemster.List[Gem]
		Hp   int
	}
	type Heal struct {
		Spell string
		By    int
	}
	type Healed struct {
		Over float64
		By   int
	}
	release(game, Knight{Name: "Kay", Hp: 7, Gems: deemster.ListOf(Gem{2, "pear"})}, func(me *Knight, ask Heal) Healed {
		me.Hp += ask.By
		return Healed{0.5, ask.By}
	})
}

func renamedRelease(game *deemster.Game) {
	type Knight struct {
		Health int
		Gems   deemster.List[Gem]
	}
	release(game, Knight{}, func(_ *Knight, ask Heal) Healed { return Healed(ask) })
}

func release[Row, Ask, Answer any](game *deemster.Game, start Row, heal func(*Row, Ask) Answer) {
	knights := deemster.Declare[Row](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		knights.SpawnAvatar(tx, peer, start)
		return nil
	})
	deemster.HandleQuery(game, func(tx *deemster.Tx, from deemster.Peer, ask Ask) (Answer, error) {
		me, err := knights.Avatar(tx, from)
		return heal(me, ask), err
	})
}

const knightPage = `<!doctype html><script type="module">
	import { connect } from "/deemster/deemster.js";
	window.room = connect();
	setInterval(() => {
		room.update();
		const state = room.mine("Knight")?.state;
		window.shown = state && state.hp + " " + state.gems[0]?.cut;
	}, 15)</script>`

func TestClientsOutlastADeployThatTheyFitAndAreStoppedByOneThatTheyDoNot(t *testing.T) {
	t.Parallel()
	var server *servetest.Server
	config := deemster.Config{Web: fstest.MapFS{"index.html": {Data: []byte(knightPage)}}}
	deploy := func(declare func(*deemster.Game)) {
		if server != nil {
			server.Stop()
		}
		game := deemster.NewGame("keep")
		declare(game)
		server = servetest.Start(t, game, config)
		config.Listen = server.Addr.String()
	}
	open := func() *browsertest.Page {
		page := browsertest.Open(t, "http://"+config.Listen, browsertest.Viewport{Width: 100, Height: 100})
		page.AllowErrors(`has no field "hp"; it has health, gems`, "WebSocket connection to")
		return page
	}
	deploy(firstRelease)
	page, engine, room := open(), enginetest.Start(t, "godot"), client.New("keep")
	engine.Do(fmt.Sprintf(`
		vars.room = DeemsterRoom.new()
		root.add_child(vars.room)
		vars.room.connect_to_server(%q)`, config.Listen))
	knights, heals := client.Declare[Knight](room), client.DeclareQuery[Heal, Healed](room)
	if err := room.Connect(config.Listen); err != nil {
		t.Fatal(err)
	}
	until := func(what string, holds func() bool) { server.Wait(what, func() bool { room.Update(); return holds() }) }
	show := func(want string) {
		t.Helper()
		until("Go shows "+want, func() bool {
			me, has := knights.Mine()
			return has && fmt.Sprint(me.State().Hp, " ", me.State().Gems.At(0).Cut) == want
		})
		page.Wait(fmt.Sprintf("window.shown === %q", want))
		engine.Wait(fmt.Sprintf(`"%%d %%s" %% [vars.room.mine("Knight").state.hp, vars.room.mine("Knight").state.gems[0].cut] == %q`, want))
	}
	show("5 oval")

	deploy(grownRelease)
	show("7 pear")
	var answer Healed
	_ = heals.Ask(Heal{2}, func(healed Healed, _ error) { answer = healed })
	until("Go has its answer", func() bool { return answer.By == 2 })
	page.Do(`room.ask("Heal", {by: 2})`)
	engine.Do(`vars.room.ask("Heal", {by = 2})`)
	show("9 pear")

	deploy(renamedRelease)
	until("Go is stopped", func() bool { return room.CloseCode() == client.CloseOutdated })
	page.Wait(`room.closeCode === "outdated" && /hp/.test(room.reason)`)
	engine.Wait(`vars.room.close_code == DeemsterClose.OUTDATED and "hp" in vars.room.reason`)
	open().Wait(`room.closeCode === "outdated" && /hp/.test(room.reason)`) // which was stale before it first connected
}
