package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/examples/arena/rules"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/pagetest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

// A page is the real page in a real Chromium. Its scripts find the exports of web/game.js as globals.
type page struct {
	*browsertest.Page
	site *pagetest.Site
	peer deemster.Peer
}

func visit(t *testing.T, server *servetest.Server) page {
	site := pagetest.NewSite(t, server)
	p := page{Page: browsertest.Open(t, site.URL, browsertest.Viewport{}), site: site}
	p.Do(`
		Object.assign(window, await import("/game.js"));
		await predicting;
		window.me = () => player(room.peer);
		window.text = (id) => document.getElementById(id).textContent;`)
	p.Wait(`me() && text("wares")`)
	p.EvalInto("room.peer", &p.peer)
	return p
}

func (p page) click(within, label string) {
	p.Click(fmt.Sprintf(`%s button:enabled:has-text(%q) >> nth=-1`, within, label))
}

// chooseBuyer picks the first of the other players.
func (p page) chooseBuyer() {
	p.Wait(`document.getElementById("buyer").length > 1`)
	p.Do(`document.getElementById("buyer").selectedIndex = 1`)
}

func (p page) shows(id, text string) { p.Wait(fmt.Sprintf(`text(%q).includes(%q)`, id, text)) }

// point puts the mouse on a place in the level.
func (p page) point(to geom.Vec2) {
	var pixel geom.Vec2
	p.EvalInto(fmt.Sprintf(`((field) => {
		const at = field.getContext("2d").getTransform().transformPoint({x: %v, y: %v}), box = field.getBoundingClientRect();
		return {x: box.left + at.x, y: box.top + at.y};
	})(document.getElementById("field"))`, to.X, to.Y), &pixel)
	p.MouseMove(pixel.X, pixel.Y)
}

// picture saves a screenshot if $SCREENSHOTS names a folder.
func (p page) picture(name string) {
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		p.Screenshot(filepath.Join(folder, name+".png"))
	}
}

// The players use keys and buttons. The test lowers the goal, and carries them across the level.
func TestAPageAndGodotPlayAMatch(t *testing.T) {
	a := newArena()
	server := serve(t, a)
	server.Do(func(tx *deemster.Tx) { sure(a.matches.Only(tx)).Goal = killPoints + 2 })
	web := visit(t, server)
	engine := join(t, server.Addr.String())
	var webID int
	engine.Wait("Lobby.members.size() == 2")
	engine.EvalInto("Lobby.members.keys().filter(func(id): return id != Net.me)[0]", &webID)
	carry := func(peer deemster.Peer, to geom.Vec2) {
		server.Do(func(tx *deemster.Tx) { sure(a.player(tx, peer)).Position = to })
		web.Wait(fmt.Sprintf(`player(%d).position.x === %v`, peer, to.X))
	}

	web.click("#roster", "Join Blue")
	engine.Wait(fmt.Sprintf("Lobby.team_of(%d) == 1", webID))
	web.click("#roster", "Join Red")
	engine.click("Bow")
	engine.Wait("Inventory.items.size() == 2")
	engine.chooseBuyer()
	engine.click("Offer")
	web.click("#offers", "Accept")
	web.click("#offers", "Pay 20")
	web.click("#bag", "Equip")
	engine.Wait(fmt.Sprintf(`Shop.gold == 60 and Inventory.weapons[%d] == "bow"`, webID))
	web.click("#wares", "Potion")
	web.shows("bag", "Potion")
	web.chooseBuyer()
	web.Fill("#price", "15")
	web.click("#bag", "Offer")
	web.click("#offers", "Withdraw")
	web.Wait(`text("offers") === ""`)

	web.Fill("#words", "ready, noob?")
	web.Press("Enter")
	engine.reads("Player 1: ready, ***?")
	engine.say("<img src=x> <i>yes</i>")
	web.shows("lines", "Player 2: <img src=x> <i>yes</i>")
	web.click("#roster", "Mute")
	web.click("#roster", "Unmute")
	engine.Do(`Cosmetics.emoted.connect(func(id, index): vars.emote = [id, index])`)
	web.Do(`room.on("event", (name, value, from) => name === "Emote" && (window.emote = [from, value.index]))`)
	engine.click("Ready")
	web.Wait(`players()[1].member.ready`)
	web.picture("lobby")
	web.click("#roster", "Ready")
	web.Wait(`fighting()`)
	engine.Wait(`Match.phase == "playing"`)

	carry(web.peer, at(-230, -120))
	web.Press("KeyE")
	web.shows("gold", "85 gold")
	web.KeyDown("KeyA")
	web.Wait(`me().fighter.state.velocity.x < 0`)
	web.Press("Space")
	web.Wait(`text("dash") !== "ready"`)
	web.KeyUp("KeyA")
	web.Wait(`me().fighter.state.velocity.x === 0`)

	carry(web.peer, at(-150, 80))
	carry(web.peer+1, at(-110, 100))
	engine.Do("Aim.pointer = Vector2(-150, 80)")
	engine.Wait("Aim.assist_target != null and Aim.assist_target.position == Vector2(-150, 80)")
	engine.tap("attack")
	web.shows("hp", "75")
	web.Press("KeyQ")
	web.shows("hp", "100")
	server.Do(func(tx *deemster.Tx) { _ = a.give(tx, web.peer, a.items.Spawn(tx, Item{potion})) })
	web.shows("bag-count", "4 of 6")
	web.Click(`#bag button:text("Drink") >> nth=0`)
	web.shows("bag-count", "3 of 6")
	web.ClickAgain() // a double click, whose second half finds the other potion there

	carry(web.peer+1, at(150, -60))
	repeat(server, func() { web.Press("Digit2") }, "the page's emote arrives", func() bool {
		return engine.Eval(fmt.Sprintf(`vars.get("emote") == [%d, 1]`, webID)) == true
	})
	repeat(server, func() { engine.tap("emote_2") }, "Godot's emote arrives", func() bool {
		return web.Eval(`String(window.emote)`) == fmt.Sprint(web.peer+1, ",2")
	})
	server.Do(func(tx *deemster.Tx) { sure(a.player(tx, web.peer+1)).HP = 45 })
	web.point(at(150, -40))
	web.MouseDown()
	web.shows("shots", "1 of ")
	web.picture("match")
	web.shows("lines", "Player 1 beat Player 2")
	web.MouseUp()
	engine.reads("Player 1 beat Player 2")
	engine.Wait(fmt.Sprintf("absf(Movement.fighter(%d).look - %v) < 0.01", webID, web.Eval("me().fighter.shown.look")))

	carry(web.peer, at(0, 0))
	web.shows("roster", "Red wins")
	engine.Wait(`Match.winner == 0 and Match.score == [12, 0]`)
	web.picture("result")
	equal(t, "the potions after a double click", web.Eval(`room.all("Item").filter((item) => item.state.kind === "potion").length`), any(1.0))
	for _, entry := range server.Refusals() {
		if entry.Request != "Attack" { // a held button can ask again before the news of a death has come
			t.Errorf("an honest player's %s was refused: %v", entry.Request, entry.Refusal)
		}
	}

	web.Do(`
		for (let lines = 0; lines < 10; lines++) {
			document.getElementById("words").value = "gg";
			document.getElementById("say").requestSubmit();
		}`)
	pagetest.Shows(web.Page, "#deemster-refusal", "Not so fast.")
}

// strafes has the host run up and down in reach of a bow, and keeps everyone in full strength.
func (a *arena) strafes(tx *deemster.Tx) error {
	for peer := range tx.Peers() {
		p := sure(a.player(tx, peer))
		p.HP, *p.Energy, p.Ready = maxHP, fullEnergy, true
	}
	host := sure(a.player(tx, deemster.Host))
	way := host.Velocity.Y
	if way == 0 || math.Abs(host.Position.Y) > 90 {
		way = math.Copysign(1, -host.Position.Y)
	}
	a.steers.Ask(tx, deemster.Host, Steer{Direction: at(0, math.Copysign(1, way))})
	return nil
}

func TestThePageOnABadLink(t *testing.T) {
	a := newArena()
	a.game.HostPlays()
	a.game.OnTick(a.strafes)
	server := serve(t, a)
	web := visit(t, server)
	web.click("#wares", "Bow")
	web.shows("bag", "Bow")
	web.click("#bag", "Equip")
	web.Wait(`fighting() && weapon().kind === "bow"`)
	server.Do(func(tx *deemster.Tx) {
		sure(a.player(tx, web.peer)).Position, sure(a.player(tx, deemster.Host)).Position = at(-200, 0), at(120, 0)
	})
	web.Wait(`me().position.x === -200`)
	web.Fill("#delay", "150")
	web.Fill("#loss", "5")
	web.Wait(`parseInt(text("round-trip")) >= 150`)
	web.Do(`
		window.corrections = [];
		room.on("correction", (_, distance) => distance > 0.5 && corrections.push(distance));
		addEventListener("keydown", () => {
			const before = me().position;
			requestAnimationFrame(() => (window.moved = Math.abs(me().position.y - before.y)));
		});`)
	press := func(key string) (moved float64) {
		web.Do(`window.moved = null`)
		web.KeyDown(key)
		web.Wait(`moved !== null && me().fighter.state.velocity.y !== 0`)
		web.KeyUp(key)
		web.Wait(`me().fighter.state.velocity.y === 0 && Math.abs(me().position.y - me().fighter.state.position.y) < 1e-6`)
		web.EvalInto("moved", &moved)
		return moved
	}

	for _, key := range []string{"KeyW", "KeyS"} {
		if moved := press(key); moved < 1e-4 {
			t.Errorf("the fighter moved %v in the frame that %s was pressed", moved, key)
		}
	}
	t.Logf("corrections on open ground: %v", web.Eval("corrections"))
	web.Click("#predict")
	equal(t, "the distance moved in that frame without prediction", press("KeyW"), 0)
	web.Click("#predict")

	const hits = 8
	server.Do(func(tx *deemster.Tx) { sure(a.player(tx, web.peer)).Position = at(-200, 0) })
	web.Wait(`Math.abs(me().position.y) < 0.1`)
	web.Do(`window.rewound = []; room.on("event", (name, hit) => name === "Hit" && rewound.push(Math.round(hit.rewound)))`)
	web.point(at(120, 0))
	web.MouseDown()
	web.Wait(fmt.Sprintf(`rewound.length >= %d && rewound.some((distance) => distance > %d)`, hits, rules.FighterRadius+aimSlack))
	web.MouseUp()
	missed := server.Refusals(codeMissed)
	t.Logf("round trip %v; %d missed; the hits were rewound by %v px", web.Eval(`text("round-trip")`), len(missed), web.Eval("rewound"))
}

// The page looks at each frame after the game has drawn it, from the one in which a key goes down.
func TestADashAndADartShowInTheFrameOfThePress(t *testing.T) {
	a := newArena()
	a.game.HostPlays()
	a.game.OnTick(a.strafes)
	server := serve(t, a)
	web := visit(t, server)
	web.Wait(`fighting()`)
	server.Do(func(tx *deemster.Tx) {
		sure(a.player(tx, web.peer)).Position, sure(a.player(tx, deemster.Host)).Position = at(-200, 0), at(415, 0)
	})
	web.Wait(`me().position.x === -200`)
	web.Fill("#delay", "150")
	web.Fill("#loss", "5")
	web.Wait(`parseInt(text("round-trip")) >= 150`)
	web.point(at(200, 0))
	web.Do(`
		window.seen = { darts: new Set(), dashes: 0, first: null };
		room.on("spawn", (entity) => entity.table === "Dart" && seen.darts.add(entity));
		room.on("event", (name) => name === "Dashed" && seen.dashes++);
		addEventListener("keydown", ({ code }) => code !== "KeyW" && requestAnimationFrame(() => {
			const { shown, state } = me().fighter;
			seen.first = [room.all("Dart").filter((dart) => dart.predicted).length, seen.dashes, Number(shown.dash > state.dash)];
		}));`)
	press := func(key string) (first [3]int) {
		web.Do(`seen.first = null`)
		web.Press(key)
		web.Wait(`seen.first !== null`)
		web.EvalInto("seen.first", &first)
		return first
	}

	// A stall of this machine can outlast a dart, which then never becomes the server's.
	throws := 0
	for web.Eval(`[...seen.darts].filter((dart) => !dart.predicted).length < 2`) == true {
		throws++
		if throws > 8 {
			t.Fatal("the darts do not become the server's")
		}
		web.Do(`seen.cooldown = me().fighter.state.throw`)
		equal(t, "the predicted darts, dashes and dash cooldowns in the frame of a throw", press("KeyR"), [3]int{1, 0, 0})
		web.picture("dart")
		web.Wait(`me().fighter.state.throw > seen.cooldown && left(me().fighter.state.throw + 0.2) === 0 && !room.mine("Dart")`)
	}
	web.KeyDown("KeyW")
	equal(t, "the same in the frame of a dash", press("Space"), [3]int{0, 1, 1})
	web.KeyUp("KeyW")
	web.Wait(`me().fighter.state.dash > 0 && me().fighter.state.velocity.y === 0`)
	var counts [2]int
	web.EvalInto(`[seen.darts.size, seen.dashes]`, &counts)
	equal(t, "the darts and the dashes that were shown in all", counts, [2]int{throws, 1})

	web.chooseBuyer()
	web.site.ComesBack(web.Page, func() *servetest.Server {
		next := newArena()
		next.game.HostPlays()
		return serve(t, next)
	})
	web.shows("roster", "Lobby")
	equal(t, "the buyer, whose number is another's now,", web.Eval(`document.getElementById("buyer").value`), "")
	web.click("#wares", "Bow")
	web.shows("bag", "Bow")
	web.Close()
	pagetest.FitsAPhone(browsertest.Open(t, web.site.URL, pagetest.Phone), "#needs", "needs a keyboard")
}
