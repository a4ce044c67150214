// Package frontier_test plays the example with real engines: two workers and two clients.
package frontier_test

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

func TestCrossingTheBorder(t *testing.T) {
	f := openFrontier(t)
	driver, mate := f.player(enginetest.Start, ""), f.player(enginetest.Start, "ws://")
	west, east := f.sides(driver)
	party := f.board(driver, mate)

	// The passenger talks all the way, without waiting for answers.
	for _, worker := range f.workers {
		worker.Do(fmt.Sprintf(`
			vars.ran = []
			vars.arrived = {}
			vars.note = func(action):
				if action.action == "say":
					vars.ran.append(int(action.text))
			scene.world.spawned.connect(func(node): vars.watch.call(node))
			vars.watch = func(node):
				var object = DeemsterObject.of(node)
				object.granted.connect(func(_login, _new): vars.arrived[object.id] = Engine.get_physics_frames())
				if node is Truck:
					object.granted.connect(func(_login, _new): vars.speed = node.linear_velocity.x)
				object.action.connect(func(_sender, action): vars.note.call(action))
			for id in %s:
				if scene.world.find(id):
					vars.watch.call(scene.world.find(id))`, party))
	}
	driver.Do(fmt.Sprintf(`
		vars.heard = []
		scene.world.find(%q).object.event.connect(func(_name, args): vars.heard.append(int(args.text)))`, mate.id))
	talker := mate.Add(`
		extends Node
		var count = 0
		func _process(_delta):
			if Engine.get_process_frames() % 2 == 0:
				get_tree().current_scene.world.act({action = "say", text = str(count)})
				count += 1`)
	screens := map[player]string{driver: driver.watch(party), mate: mate.watch(party)}
	driver.Do(`Input.action_press("forward")`)
	for p, screen := range screens {
		p.Wait(fmt.Sprintf("%s.nodes.all(func(thing): return thing.worker == %q and thing.global_position.x > 6)", screen, east.name))
		var faults []string
		if p.EvalInto(screen+".faults.keys()", &faults); len(faults) > 0 {
			t.Errorf("during the crossing a player saw: %q", faults)
		}
		p.Do(screen + ".free()")
	}
	driver.Do(`Input.action_release("forward")`)
	east.Wait("vars.ran.size() > 3")
	mate.Do(talker + ".set_process(false)")

	var said, before, after, heard, arrived []int
	for i := range int(mate.Eval(talker + ".count").(float64)) {
		said = append(said, i)
	}
	east.Wait(fmt.Sprint(len(said)-1, " in vars.ran"))
	driver.Wait(fmt.Sprint(len(said)-1, " in vars.heard"))
	west.EvalInto("vars.ran", &before)
	east.EvalInto("vars.ran", &after)
	driver.EvalInto("vars.heard", &heard)
	if len(before) == 0 || !slices.Equal(slices.Concat(before, after), said) || !slices.Equal(heard, said) {
		t.Errorf("of %d actions the west ran %v and the east %v, and the driver heard %v", len(said), before, after, heard)
	}
	east.EvalInto(party+".map(func(id): return vars.arrived[id])", &arrived)
	if len(slices.Compact(arrived)) != 1 {
		t.Errorf("the four arrived in the physics frames %v", arrived)
	}
	if speed := east.Eval("vars.speed").(float64); speed < 5 {
		t.Errorf("the truck arrived at %v m/s", speed)
	}
	west.Wait(party + ".all(func(id): return not vars.holds.call(id))")
	for _, g := range []*enginetest.Godot{east.Godot, driver.Godot, mate.Godot} {
		g.Wait(fmt.Sprintf(`%s.slice(1).all(func(id): return scene.world.find(id).get_parent() == scene.world.find(%[1]s[0]))`, party))
	}

	// The passenger gets out, and creeps back.
	east.Wait(fmt.Sprintf("scene.world.find(%s[0]).linear_velocity.length() < 0.1", party))
	mate.tap("seat")
	mate.Wait(`scene.world.me.seat == "" and scene.world.me.get_parent() == scene.world`)
	east.Do(fmt.Sprintf("scene.world.find(%q).position = Vector3(-3, 0, 40)", mate.id)) // to save the walk
	mate.tap("crouch")
	mate.stands(east, driver, "CROUCHED")
	mate.Do(`Input.action_press("left")`)
	mate.Wait(fmt.Sprintf("scene.world.me.worker == %q", west.name))
	mate.Do(`Input.action_release("left")`)
	mate.stands(west, driver, "CROUCHED")
	mate.stayedConnected()

	// It was saved crouched, and the game stands it up at a login.
	mate.Do("scene.world.room.close()")
	driver.Wait(fmt.Sprintf("scene.world.find(%q) == null", mate.id))
	mate.tap("ui_accept")
	mate.Wait("scene.world.me.position.distance_to(Vector3(-4, 0, 40)) < 8")
	mate.stands(west, driver, "STANDING")

	east.Kill()
	west.Wait(fmt.Sprintf("%s.all(vars.holds)", party))
	driver.Do(`
		vars.stopped_at = scene.world.me.global_position.x
		Input.action_press("back")`)
	driver.Wait(fmt.Sprintf("scene.world.me.global_position.x < vars.stopped_at - 0.5 and scene.world.me.worker == %q", west.name))
	driver.Wait(`scene.world.all("crate").size() == 8 and scene.world.all("truck")[0].get_children().any(func(c): return c is Crate)`)
	driver.stayedConnected()

	driver.Do(`Input.action_release("back")`)
	driver.tap("crouch")
	driver.reads("Refusal", "Get out first")
	mate.tap("seat")
	mate.reads("Refusal", "No truck is in reach")

	f.server.Stop()
	driver.reads("Connection", "Trying again")
	mate.reads("Connection", "Trying again")
	f.config.Server.Listen, f.config.Workers = f.address, strings.TrimPrefix(f.server.Workers, "ws://")
	gatewaytest.Start(t, f.config)
	for _, p := range []player{driver, mate} {
		p.Wait(`not scene.get_node("Controls/Connection").visible and scene.world.me.seat == "" and scene.world.all("player").size() == 2`)
	}
	driver.tap("crouch")
	driver.stands(west, mate, "CROUCHED")
}

type frontier struct {
	t                *testing.T
	project, address string
	workers          []worker
	config           gateway.Config
	server           *gatewaytest.Gateway
}

type worker struct {
	*enginetest.Godot
	name string
}

type player struct {
	*enginetest.Godot
	t  *testing.T
	id string
}

func openFrontier(t *testing.T) *frontier {
	t.Helper()
	dir := copyExample(t)
	config := gateway.Config{Dir: dir, Timeout: time.Minute, Server: deemster.Config{Login: login.Guest{}, Store: store.At(filepath.Join(dir, "world.db"))}}
	server := gatewaytest.Start(t, config)
	f := &frontier{t: t, project: filepath.Join(dir, "godot"), address: server.Addr.String(), config: config, server: server}
	t.Setenv("DEEMSTER_GATEWAY", server.Workers)
	t.Setenv("DEEMSTER_WORKER_SECRET", gatewaytest.Secret)
	for _, name := range []string{"worker-1", "worker-2"} {
		t.Setenv("DEEMSTER_WORKER_NAME", name)
		w := worker{enginetest.Start(t, f.project), name}
		w.Do("vars.holds = func(id): return scene.world.find(id) != null and scene.world.find(id).object.role == DeemsterObject.Role.HOLDER")
		f.workers = append(f.workers, w)
	}
	t.Setenv("DEEMSTER_GATEWAY", "")
	return f
}

// copyExample returns a copy in which the add-on is a folder and not a link, and players may talk without limit.
func copyExample(t *testing.T) string {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	addon := filepath.Join(dir, "godot", "addons", "deemster")
	must(os.CopyFS(filepath.Join(dir, "godot"), os.DirFS("godot")))
	must(os.Remove(addon))
	must(os.CopyFS(addon, os.DirFS("godot/addons/deemster")))
	for _, file := range []string{"player_def.json", "truck_def.json", "crate_def.json"} {
		text, err := os.ReadFile(file)
		must(err)
		must(os.WriteFile(filepath.Join(dir, file), []byte(strings.Replace(string(text), `, "rate": 2`, "", 1)), 0o600))
	}
	return dir
}

func (f *frontier) player(start func(testing.TB, string, ...string) *enginetest.Godot, scheme string) player {
	p := player{Godot: start(f.t, f.project, "--address="+scheme+f.address), t: f.t}
	p.Wait(`scene.world.me.position.z > 30 and scene.world.all("truck").size() == 1 and scene.world.all("crate").size() == 8`)
	p.EvalInto("scene.world.me.object.id", &p.id)
	p.Do(`scene.get_node("Controls/Refusal/Timer").paused = true`) // so that a slow test cannot miss one
	p.Do("vars.statuses = []\nscene.world.room.status_changed.connect(vars.statuses.append)")
	return p
}

// sides waits until each side of the border has a worker of its own.
func (f *frontier) sides(p player) (west, east worker) {
	p.Wait(`scene.world.me.worker != "" and (scene.world.all("crate") + scene.world.all("truck")).all(` +
		`func(thing): return thing.worker != "" and (thing.worker == scene.world.me.worker) == (thing.position.x < 0))`)
	if p.Eval("scene.world.me.worker") == f.workers[0].name {
		return f.workers[0], f.workers[1]
	}
	return f.workers[1], f.workers[0]
}

// board loads a crate and seats both players. It returns a GDScript array of the four ids, the truck's first.
func (f *frontier) board(driver, mate player) string {
	mate.tap("use")
	mate.Wait("scene.world.me.carried()")
	crate := mate.Eval("scene.world.me.carried().object.id")
	mate.tap("use")
	driver.Wait(fmt.Sprintf("scene.world.find(%q).get_parent() is Truck", crate))
	driver.tap("seat")
	driver.Wait(`scene.world.me.seat == "Driver"`)
	mate.tap("seat")
	mate.Wait(`scene.world.me.seat == "Passenger"`)
	return fmt.Sprintf("[%q, %q, %q, %q]", driver.Eval(`scene.world.all("truck")[0].object.id`), driver.id, mate.id, crate)
}

// watch checks each frame of an eastward drive, and returns the node that does. Its faults are the keys of a dictionary.
func (p player) watch(party string) string {
	p.Wait(fmt.Sprintf("%s.slice(1).all(func(id): return scene.world.find(id).get_parent() is Truck)", party))
	return p.Add(fmt.Sprintf(`
		extends Node
		@onready var world = get_tree().current_scene.world
		@onready var nodes = %s.map(world.find)
		@onready var places = nodes.map(func(thing): return thing.position)
		var faults = {}
		var farthest = -INF
		func _ready():
			world.spawned.connect(func(thing): faults["%%s came" %% thing.name] = true)
			world.despawned.connect(func(thing): faults["%%s went" %% thing.name] = true)
		func _process(_delta):
			var x = nodes[0].object.state.position.x
			farthest = maxf(farthest, x)
			if x < farthest - 0.1:
				faults["the truck went back"] = true
			for i in range(1, 4):
				if not nodes[i].is_visible_in_tree() or nodes[i].get_parent() != nodes[0] or nodes[i].position.distance_to(places[i]) > 0.05:
					faults["%%s left its place" %% nodes[i].name] = true`, party))
}

func (p player) tap(action string) {
	p.Do(fmt.Sprintf(`
		for down in [true, false]:
			var event = InputEventAction.new()
			event.action = %q
			event.pressed = down
			Input.parse_input_event(event)
			Input.flush_buffered_events()`, action))
}

func (p player) reads(label, text string) {
	p.Wait(fmt.Sprintf(`scene.get_node("Controls/%s").visible and %q in scene.get_node("Controls/%[1]s").text`, label, text))
}

// stands waits until the holder's collision shape and the figure on both screens have the height of a stance.
func (p player) stands(holder worker, other player, stance string) {
	body, height := fmt.Sprintf("scene.world.find(%q)", p.id), "Player.HEIGHTS[Player.Stance."+stance+"]"
	holder.Wait(fmt.Sprintf(`vars.holds.call(%q) and is_equal_approx(%s.get_node("Shape").shape.height, %s)`, p.id, body, height))
	for _, screen := range []player{p, other} {
		screen.Wait(fmt.Sprintf(`%s.stance == Player.Stance.%s and is_equal_approx(%[1]s.get_node("Figure").scale.y * 1.8, %[3]s)`, body, stance, height))
	}
}

func (p player) stayedConnected() {
	p.t.Helper()
	if p.Eval("vars.statuses.is_empty()") != true {
		p.t.Errorf("the connection's status went through %v", p.Eval("vars.statuses"))
	}
}
