package godot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/gatewaytest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

// worlds is a gateway, and an engine with its workers and a client, which is vars.client.
type worlds struct {
	rig
	dir    string
	config gateway.Config
	life   *life
}

// A life is as long as its test, unless it is ended first.
type life struct {
	testing.TB
	cleanups []func()
}

func (l *life) Cleanup(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

func (l *life) end() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
	l.cleanups = nil
}

// serve starts the gateway. A later one has the same addresses and store.
func (w *worlds) serve() *gatewaytest.Gateway {
	server := gatewaytest.Start(w.life, w.config)
	w.config.Workers, w.config.Server.Listen = strings.TrimPrefix(server.Workers, "ws://"), server.Addr.String()
	return server
}

func newWorlds(t *testing.T, timeout time.Duration, workers ...string) *worlds {
	t.Helper()
	t.Parallel()
	w := &worlds{rig: rig{Godot: enginetest.Start(t, "."), t: t}, dir: t.TempDir()}
	if err := os.CopyFS(w.dir, os.DirFS("testdata/gateway")); err != nil {
		t.Fatal(err)
	}
	w.config = gateway.Config{Dir: w.dir, Timeout: timeout, Server: deemster.Config{Login: login.Guest{}, Store: store.At(filepath.Join(w.dir, "world.db"))}}
	w.life = &life{TB: t}
	t.Cleanup(w.life.end)
	server := w.serve()
	w.Do(`vars.side = load("res://testdata/gateway/side.gd")`)
	for _, name := range workers {
		w.Do(fmt.Sprintf("vars.%s = vars.side.new(root)\nvars.%[1]s.work(%q, %q, %[1]q)", name, server.Workers, gatewaytest.Secret))
		w.Wait("vars." + name + "._worker.is_welcome")
	}
	w.Do(fmt.Sprintf("vars.client = vars.side.new(root)\nvars.client.join(%q)", server.Addr))
	w.Wait("vars.client.me.get_node('Object').state.has('hp') and vars.client.me.get_node('Object').state.has('aim')")
	w.Do("vars.me = vars.client.me\nvars.id = DeemsterObject.of(vars.me).id")
	return w
}

func TestAWorldWhoseFirstSpawnsFailIsCreatedAgain(t *testing.T) {
	t.Parallel()
	w := enginetest.Start(t, ".")
	w.AllowErrors(`add a scene for the type "cart"`, "the world stays empty")
	server := gatewaytest.Start(t, gateway.Config{Dir: "testdata/gateway", Timeout: time.Minute})
	work := func(name, slip string) {
		w.Do(fmt.Sprintf(`var side = load("res://testdata/gateway/side.gd").new(root)
%s
side.created.connect(func(): vars.%s = [side.spawn("ball") != null, side.spawn("cart") != null])
side.work(%q, %q)
vars.side = side`, slip, name, server.Workers, gatewaytest.Secret))
	}
	work("first", `side.scenes.erase("cart")`)
	w.Wait(`vars.get("first") == [true, false] and vars.side.all("ball").is_empty()`)
	w.Do(fmt.Sprintf("vars.client = load('res://testdata/gateway/side.gd').new(root)\nvars.client.join(%q)", server.Addr))
	w.Wait(`vars.side.all("player").size() == 1`)
	w.Do("vars.side.queue_free()")
	work("second", "")
	w.Wait(`vars.get("second") == [true, true] and vars.side.all("player").size() == 1 and vars.side.all("ball").size() == 1`)
}

func TestAWorldsPropertiesActionsAndEvents(t *testing.T) {
	w := newWorlds(t, time.Minute, "a")
	w.Do("vars.body = vars.a.find(vars.id)")
	w.want(`[vars.id, "granted", true, true] in vars.a.heard`, "true")
	w.want(`DeemsterObject.of(vars.me).state.hp`, "10") // the scene's default was published

	w.Do(`vars.body.position = Vector2(3, 4)
vars.body.rotation = 1.0
vars.body.bag.append("rope")`)
	w.Wait(`vars.me.position.distance_to(Vector2(3, 4)) < 0.02 and absf(vars.me.rotation - 1.0) < 0.01 and vars.me.bag == ["rope"]`)
	w.Do(`vars.body.bag.append("lamp")`)
	w.Wait(`[vars.id, "bag", ["rope", "lamp"]] in vars.client.heard`)
	w.want("[vars.me.ticks, vars.body.ticks > 0]", "[0, true]")

	// A teleport is drawn only at either end.
	w.Do(`
		vars.drawn = {}
		vars.note = func(): vars.drawn[roundi(vars.me.position.x)] = true
		vars.client.room.updated.connect(vars.note)
		vars.body.position = Vector2(43, 4)
		DeemsterObject.of(vars.body).jump()`)
	w.Wait(`vars.drawn.has(43)`)
	w.Do("vars.client.room.updated.disconnect(vars.note)")
	w.want("roundi(DeemsterObject.of(vars.me).state.position.x)", "43")
	w.want(`vars.drawn.keys().all(func(x): return x in [3, 43])`, "true")

	w.Do(`DeemsterObject.of(vars.me).report("aim", 0.5)`)
	w.Wait("vars.body.aim == 0.5 and vars.me.aim == 0.5")

	w.Do(`vars.answers = [await vars.client.act({action = "wave", times = 4}), await vars.client.act({action = "wave", times = 2})]`)
	w.want("vars.answers.map(func(answer): return answer.ok)", "[false, true]")
	w.Wait(`[vars.id, "action", true, {"action": "wave", "times": 2}] in vars.a.heard`)
	w.Do(`DeemsterObject.of(vars.body).emit("waved", {hand = "left"})`)
	w.Wait(`[vars.id, "waved", {"hand": "left"}] in vars.client.heard`)

	// No file lists the mood, until this edit.
	if log := w.Log(); !strings.Contains(log, "WARNING: Deemster: ") || !strings.Contains(log, "mood") {
		t.Errorf("the worker was not warned:\n%s", log)
	}
	file := filepath.Join(w.dir, "player_def.json")
	text, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, []byte(strings.Replace(string(text), `"bag"`, `"bag", "mood"`, 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	w.Wait(`DeemsterObject.of(vars.me).state.has("mood")`)
	w.Do("vars.body.mood = 7\nvars.body.hp = 9")
	w.Wait(`vars.me.hp == 9 and [vars.me.mood] == [7] and vars.client.me == vars.me`)

	w.AllowErrors("the gateway refused a tick", "only its holder can", `add a scene for the type "tree"`)
	w.Do("vars.body.hp = -1\nvars.body.bag.clear()")
	w.Wait(`not is_instance_valid(vars.body) and vars.a.holds(vars.id)`)
	w.want("[vars.a.find(vars.id).hp, vars.a.find(vars.id).bag.size()]", "[9, 2]")
	w.Do(`DeemsterObject.of(vars.me).emit("waved")`)
	w.want(`vars.a.spawn("tree")`, "null")
	if errors := w.Errors(); len(errors) != 3 {
		t.Errorf("errors: %q", errors)
	}

	w.Do("vars.client.room.close()")
	w.Wait("vars.client.me == null and not is_instance_valid(vars.me) and vars.a.find(vars.id) == null")
}

// newSides has the workers vars.west and vars.east, on either side of x = 0.
func newSides(t *testing.T) *worlds {
	t.Helper()
	w := newWorlds(t, time.Minute, "a", "b")
	// The player's body keeps the east occupied, and this post the west.
	w.Do(`
		vars.east = vars.a if vars.a.holds(vars.id) else vars.b
		vars.west = vars.b if vars.east == vars.a else vars.a
		vars.post = DeemsterObject.of(vars.west.spawn("ball", {position = Vector3(-50, 0, 50)})).id`)
	w.Wait("vars.client.find(vars.post) and vars.west.holds(vars.post) and vars.east.holds(vars.id)")
	return w
}

func TestAVehicleThatWasACopyDrivesOn(t *testing.T) {
	w := newSides(t)
	w.Do(`vars.cart = DeemsterObject.of(vars.west.spawn("cart", {position = Vector3(-2, -9.4, 20)})).id`)
	w.Wait(`[vars.east, vars.client].all(func(side): return side.find(vars.cart).get_node("Wheel1").is_in_contact())`)
	w.Do(`
		vars.copy = vars.east.find(vars.cart)
		vars.west.find(vars.cart).position.x = 10
		vars.west.find(vars.cart).linear_velocity = Vector3(0, 0, 3)`)
	w.Wait("vars.east.holds(vars.cart) and vars.copy.position.z > 21 and vars.client.find(vars.cart).position.z > 21")
	w.want(`[vars.east.find(vars.cart), vars.copy.get_node("Wheel1").engine_force]`, "[vars.copy, 0.0]")
}

func TestAWorkerGivesBackWhatItHasNoSceneFor(t *testing.T) {
	w := newSides(t)
	w.AllowErrors(`add a scene for the type "cart"`)
	w.Do(`
		vars.east.scenes.erase("cart")
		var ball = vars.west.spawn("ball", {position = Vector3(10, 0, 20)})
		vars.ball = DeemsterObject.of(ball).id
		vars.cart = DeemsterObject.of(vars.west.spawn("cart", {}, ball)).id`)
	w.Wait("vars.east.holds(vars.ball)")
	w.Do("vars.east.find(vars.ball).position.x = -10")
	w.Wait("vars.west.holds(vars.ball) and vars.west.holds(vars.cart) and vars.east.holds(vars.id)")
}

func TestARigidBodyKeepsItsNodeAndItsMotion(t *testing.T) {
	w := newSides(t)
	w.Do(`
		var ball = vars.west.spawn("ball", {position = Vector3(-1, 0, 20)})
		vars.ball = DeemsterObject.of(ball).id
		vars.load = DeemsterObject.of(DeemsterObject.of(ball).spawn("ball", {position = Vector3(0, 0.7, 0)})).id`)
	w.Wait("vars.east.find(vars.load) and vars.client.find(vars.load)")
	w.Do(`
		vars.copy = vars.east.find(vars.ball)
		vars.seen = vars.client.find(vars.load)`)
	w.want("[vars.copy.freeze, vars.east.holds(vars.ball), vars.seen.freeze]", "[true, false, true]")
	w.want("vars.seen.get_parent()", "vars.client.find(vars.ball)")

	w.Do(`
		vars.west.find(vars.ball).linear_velocity = Vector3(6, 0, 0)
		vars.west.find(vars.ball).angular_velocity = Vector3(0, 2, 0)`)
	w.Wait("vars.east.holds(vars.ball) and vars.east.holds(vars.load) and vars.copy.position.x > 6")
	w.want("[vars.east.find(vars.ball), vars.copy.linear_velocity, vars.copy.angular_velocity]", "[vars.copy, Vector3(6, 0, 0), Vector3(0, 2, 0)]")
	w.want("vars.east.find(vars.load).position.distance_to(Vector3(0, 0.7, 0)) < 0.001", "true")
	w.want(`[[vars.ball, "released"] in vars.west.heard, [vars.load, "released"] in vars.west.heard]`, "[true, true]")

	// The two change places, and back.
	for _, pair := range []string{"[vars.load, vars.ball]", "[vars.ball, vars.load]"} {
		w.Do(fmt.Sprintf(`
			vars.pair = %s
			var nodes = vars.pair.map(vars.east.find)
			DeemsterObject.of(nodes[0]).set_parent(null)
			DeemsterObject.of(nodes[1]).set_parent(nodes[0])`, pair))
		w.Wait("vars.client.find(vars.pair[1]).get_parent() == vars.client.find(vars.pair[0]) and vars.seen.visible")
	}

	w.Do(`
		vars.place = vars.east.find(vars.load).global_position
		DeemsterObject.of(vars.copy).remove()`)
	w.Wait("vars.client.find(vars.ball) == null and vars.seen.get_parent() == vars.client and vars.seen.position.distance_to(vars.place) < 0.02")
	w.want("vars.east.find(vars.load).freeze", "false")
	w.Do("vars.east.find(vars.load).queue_free()")
	w.Wait("not is_instance_valid(vars.seen) and vars.west.find(vars.load) == null")
}

func TestAWorkerThatHungConnectsAgain(t *testing.T) {
	w := newWorlds(t, time.Second, "a")
	w.Do("vars.a.find(vars.id).hp = 5")
	w.Wait("vars.me.hp == 5")
	w.Do(`
		vars.body = vars.a.find(vars.id)
		vars.body.hp = 6
		OS.delay_msec(2000)`)
	w.Wait("not is_instance_valid(vars.body) and vars.a.holds(vars.id)")
	w.want("vars.a.find(vars.id).hp", "5")
	w.Do("vars.a.find(vars.id).hp = 7")
	w.Wait("vars.me.hp == 7")
}

func TestAWorkerSendsMessagesAndAPlayer(t *testing.T) {
	w := newWorlds(t, time.Minute, "a")
	w.Do(`
		vars.mail = []
		var body = DeemsterObject.of(vars.a.find(vars.id))
		vars.a.message_received.connect(func(from, message): vars.mail.append([from, message.text]))
		body.action.connect(func(sender, action): vars.mail.append([sender.room, action.times]))
		body.send("*", {text = "hello"})
		body.send_action("main", vars.id, {action = "wave", times = 1})
		body.send_action_to_player("*", body.identity, {action = "wave", times = 2})`)
	w.Wait(`vars.mail == [["main", "hello"], ["main", 1], ["main", 2]]`)

	w.Do(`
		vars.a.find(vars.id).hp = 5
		var body = DeemsterObject.of(vars.a.find(vars.id))
		vars.sent = [body.travel("code/K7QX2M"), body.travel("main")]`)
	w.want("vars.sent", "[true, false]")
	w.Wait(`[vars.id, "granted", true, false] in vars.a.heard and not is_instance_valid(vars.me) and vars.client.me and vars.client.me.hp == 5`)
	w.want("DeemsterObject.of(vars.a.find(vars.id)).failed_travel.to", `"code/K7QX2M"`)
}

func TestAWorldOutlastsItsGateway(t *testing.T) {
	w := newWorlds(t, time.Minute, "a")
	w.Do(`
		vars.a.find(vars.id).hp = 5
		vars.ball = DeemsterObject.of(vars.a.spawn("ball", {position = Vector3(9, 0, 9), angular_velocity = Vector3(0, 2, 0)})).id`)
	w.Wait("vars.me.hp == 5 and vars.client.find(vars.ball)")

	w.life.end()
	w.Wait(`vars.a.all("ball").is_empty() and vars.client.room.status == DeemsterRoom.Status.RECONNECTING`)

	w.serve()
	w.Wait("vars.client.room.status == DeemsterRoom.Status.CONNECTED and vars.client.me and vars.client.find(vars.ball)")
	w.Wait("vars.client.me.hp == 5 and vars.client.find(vars.ball).position == Vector3(9, 0, 9)")
	w.want(`[vars.id, "granted", true, false] in vars.a.heard`, "true")
	w.want(`[vars.a.find(vars.ball).angular_velocity, vars.a.heard.count(["created"])]`, "[Vector3(0, 2, 0), 1]")
}
