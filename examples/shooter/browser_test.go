package main

import (
	"fmt"
	"testing"

	"github.com/deemster/deemster/deemstertest"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/pagetest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

func TestABrowserAndGodotFightSideBySide(t *testing.T) {
	server := serve(t, manifest)
	site := pagetest.NewSite(t, server)
	page := browsertest.Open(t, site.URL, pagetest.Phone)
	pagetest.FitsAPhone(page, "#help", "shoot them")
	const globals = `
		window.room = (await import("/main.js")).room;
		window.me = () => room.mine("Player");
		window.other = () => room.all("Player").find((player) => player !== me());`
	page.Do(globals + `
		room.on("spawn", (entity) => { if (entity === other()) window.otherStart = entity.shown.position });`)
	page.Wait(`me().state.position.y === 560 && (window.enemy = room.all("Enemy")[2])`)
	engine := join(t, "godot", server.Addr.String())
	engineSaw := engine.watchEnemy()
	page.Wait(`otherStart.y === 560`)

	seeEachOther := func() {
		var at geom.Vec2
		page.EvalInto(`new Promise(requestAnimationFrame).then(() => me().shown.position)`, &at)
		engine.Wait(fmt.Sprintf(`node("Main/Players").get_children().any(
			func(p): return not p.own and p.position.distance_to(Vector2(%f, %f)) < 1)`, at.X, at.Y))
		var there [2]float64
		engine.EvalInto(engine.self+".position", &there)
		page.Wait(fmt.Sprintf(`Math.hypot(other().shown.position.x - %f, other().shown.position.y - %f) < 1`, there[0], there[1]))
	}
	seeEachOther()

	page.KeyDown("ArrowUp")
	page.Wait(`me().shown.position.y < 530`)
	page.KeyUp("ArrowUp")
	// The page steers by itself, since a round trip to the test for each key would overshoot on a busy machine.
	page.Do(`
		const key = (code, down) => dispatchEvent(new KeyboardEvent(down ? "keydown" : "keyup", { code }));
		const deadline = performance.now() + 25000;
		for (let next = 0; enemy.state.hp === 30 && performance.now() < deadline; await new Promise(requestAnimationFrame)) {
			const { x, y } = me().shown.position, gap = enemy.state.position.x - x;
			key("ArrowRight", gap > 16);
			key("ArrowLeft", gap < -16);
			key("ArrowUp", y > 430);
			key("ArrowDown", y < 390);
			const shoot = Math.abs(gap) <= 16 && y >= 390 && y <= 430 && performance.now() > next;
			key("Space", shoot);
			if (shoot) next = performance.now() + 3000;
		}
		dispatchEvent(new Event("blur"));`)
	page.Wait(`enemy.shown.hp === 20`)
	engine.Wait(engineSaw + ".seen == [30, 20]")

	engine.hit(engineSaw)
	page.Wait(`enemy.shown.hp === 10`)
	engine.Wait(engineSaw + ".seen == [30, 20, 10]")
	seeEachOther()

	var before, after geom.Vec2
	page.EvalInto(`me().shown.position`, &before)
	page.Reload()
	page.Do(globals)
	page.Wait(`me()`)
	page.EvalInto(`me().shown.position`, &after)
	if after.Dist(before) > 2 {
		t.Errorf("a reload has moved the player from %v to %v", before, after)
	}

	engine.Stop()
	site.ComesBack(page, func() *servetest.Server { return serve(t, manifest) })
	page.Wait(`me().state.position.y === 560`)
	page.Do(`
		const button = document.querySelector("[value=Space]");
		for (let taps = 0; taps < 5; taps++) button.onpointerdown(), button.onpointerup();`)
	pagetest.Shows(page, "#deemster-refusal", "still reloading")
}

func TestAPlayerIsHiddenUntilItHasPickedItsStart(t *testing.T) {
	m := newMatch(t)
	viewer, _ := m.enter(xy(300, 560))
	newcomer := m.Join("newcomer")
	seenBy := func(p *deemstertest.Player) bool {
		_, seen := deemstertest.Seen[Player](p)[deemstertest.Avatar[Player](newcomer)]
		return seen
	}
	if m.Tick(second); seenBy(viewer) || !seenBy(newcomer) {
		t.Error("only its owner should see a player with no position")
	}
	if m.start(newcomer, xy(400, 560)); !seenBy(viewer) {
		t.Error("a player who has picked its start is still hidden")
	}
}
