package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

// Both clients are the real project, and are played with its keys and mouse alone.
func TestAShiftInTheGodotClient(t *testing.T) {
	t.Parallel()
	config := deemster.Config{Login: login.Guest{}, Store: store.At(filepath.Join(t.TempDir(), "outpost.db"))}
	server := servetest.StartReplayed(t, func() (*deemster.Game, deemster.Config) { return newOutpost().game, config })
	project := godotProject(t)
	miner := atKeyboard(enginetest.Start(t, project, "--address="+server.Addr.String(), "--name=Miner"))
	mate := atKeyboard(enginetest.Start(t, project, "--address=ws://"+server.Addr.String(), "--name=Mate"))
	mate.Do(fmt.Sprintf(`vars.miner = scene.get_node("Planet").player(%v)`, miner.Eval("vars.me.entity.id")))
	mate.Wait(`vars.miner.get_node("Tag").text == "Miner" and vars.miner.figure.visible`)

	miner.tap("tool")
	miner.reads("Notice", "dispenser")
	miner.tap("flashlight")
	mate.Wait(`vars.miner.get_node("Eye/Flashlight").visible`)
	miner.tap("emote_1")
	mate.reads("Talk", "Miner cheers")
	miner.tap("prone")
	mate.Wait(`vars.miner.figure.get_node("Hips").position.y < 0.3`)
	miner.tap("crouch")
	miner.Wait("vars.me.stance == Movement.Stance.CROUCHED and absf(vars.me.eye.position.y - 1.02) < 0.05")
	miner.tap("crouch")
	miner.Wait("vars.me.stance == Movement.Stance.STANDING")
	miner.key("jump", true)
	mate.Wait("vars.miner.position.y > 0.1")
	miner.key("jump", false)

	// The crate goes to the NPC, who is sent away.
	miner.walk(-1.5, -2.4)
	miner.Wait("vars.me.grounded")
	miner.look(-1.5, 0.4, -3)
	miner.reads("Prompt", "Carry")
	miner.tap("use")
	miner.reads("Prompt", "Drop")
	mate.Wait(`scene.get_node("Planet/Props").node_of(scene.room.entity(vars.miner.carrying)).global_position.y > 0.9`)
	miner.tap("use")
	miner.Wait("vars.me.carrying == 0")
	miner.look(-2, 0, -3.5)
	miner.tap("send")
	mate.Wait(`get_tree().get_first_node_in_group("npcs").get_node("Tag/Speech").visible`)

	miner.walk(-4, -5.1)
	miner.look(-4, 1.5, -6)
	miner.reads("Prompt", "Dispense")
	miner.tap("use")
	miner.Wait(`scene.room.all("Prop").any(func(prop): return prop.state.kind == "tool")`)
	miner.look(-4, 0.1, -5.5)
	miner.reads("Prompt", "Take the mining tool")
	miner.tap("use")
	miner.reads("Status", "mining tool")
	miner.tap("tool")
	miner.Wait(`vars.me.get_node("Eye/Tool").visible`)
	miner.key("mine", true)
	mate.Wait(`vars.miner.get_node("Eye/Tool/Beam").is_visible_in_tree()`)
	miner.key("mine", false)
	mate.Wait("not vars.miner.mining")

	// The way to the screen leads into the wall and along it.
	miner.look(0, 1.5, -11)
	miner.key("forward", true)
	miner.Wait("vars.me.position.x > -1.9")
	miner.key("forward", false)
	miner.Wait("absf(vars.me.position.z + 6.7) < 0.11")
	miner.walk(0, -5.5)
	miner.tap("screen")
	mate.Wait(`"WEATHER" in get_tree().get_first_node_in_group("screens").get_node("Sign").text`)

	mate.walk(5.2, -1.3)
	mate.tap("seat")
	mate.reads("Notice", "door is shut")
	mate.tap("door")
	miner.Wait(`get_tree().get_first_node_in_group("trucks").get_node("Door").rotation.y < -1`)
	mate.tap("seat")
	mate.Wait(`scene.room.mine("Truck") != null and vars.me.get_parent().is_in_group("trucks")`)
	mate.key("back", true)
	miner.Wait(`get_tree().get_nodes_in_group("players").any(func(p): return p.seat != 0 and p.global_position.z > 0)`)
	mate.key("back", false)
	mate.tap("seat")
	mate.Wait(`vars.me.seat == 0 and vars.me.get_parent().name == "Planet" and vars.me.global_position.z > 0`)

	server.Stop()
	miner.reads("Connection", "Trying again")
	mate.reads("Connection", "Trying again")
	config.Listen = server.Addr.String()
	servetest.Start(t, newOutpost().game, config)
	for _, k := range []keyboard{miner, mate} {
		k.Wait(`not scene.get_node("Hud/Connection").visible and scene.get_node("Planet").me().grounded`)
	}
	miner.reads("Status", "Miner  ·  mining tool")

	// A double click that takes the mouse back does not mine too. The mate has no tool, and would be told so first.
	mate.Do(`
		vars.refused = []
		scene.get_node("Actions").refused.connect(vars.refused.append)`)
	mate.tap("ui_cancel")
	mate.Do(`
		for double in [false, true]:
			for down in [true, false]:
				var click = InputEventMouseButton.new()
				click.button_index = MOUSE_BUTTON_LEFT
				click.pressed = down
				click.double_click = down and double
				root.push_input(click)
		await scene.get_node("Actions").ask("Rename", {name = ""})`)
	mate.tap("mine")
	mate.Wait(`vars.refused == ["name", "no_tool"]`)
}

// godotProject returns a copy of the project in which the add-on is a folder and not a link.
func godotProject(t *testing.T) string {
	t.Helper()
	project := t.TempDir()
	addon := filepath.Join(project, "addons", "deemster")
	err := os.CopyFS(project, os.DirFS("godot"))
	if err == nil {
		err = os.Remove(addon)
	}
	if err == nil {
		err = os.CopyFS(addon, os.DirFS("godot/addons/deemster"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return project
}

// keyboard plays a client, whose own Player node is vars.me.
type keyboard struct{ *enginetest.Godot }

func atKeyboard(g *enginetest.Godot) keyboard {
	g.Wait(`scene.get_node("Planet").me().grounded`)
	g.Do(`vars.me = scene.get_node("Planet").me()`)
	return keyboard{g}
}

func (k keyboard) key(action string, down bool) {
	k.Do(fmt.Sprintf(`
		var event = InputMap.action_get_events(%q)[0].duplicate()
		event.pressed = %v
		event.device = 0
		Input.parse_input_event(event)
		Input.flush_buffered_events()`, action, down))
}

func (k keyboard) tap(action string) {
	k.key(action, true)
	k.key(action, false)
}

func (k keyboard) reads(label, text string) {
	k.Wait(fmt.Sprintf(`%q in scene.get_node("Hud/%s").text`, text, label))
}

// look moves the mouse until a point is in the crosshair, and waits for the server to know.
func (k keyboard) look(x, y, z float64) {
	k.Do(fmt.Sprintf(`
		var movement = scene.get_node("Movement")
		var angles = Basis.looking_at(Vector3(%v, %v, %v) - vars.me.eye.global_position).get_euler()
		var event = InputEventMouseMotion.new()
		event.screen_relative = Vector2(movement.yaw - angles.y, movement.pitch - angles.x) / Movement.RADIANS_PER_PIXEL
		Input.parse_input_event(event)
		Input.flush_buffered_events()
		vars.angles = angles`, x, y, z))
	k.Wait(`absf(vars.me.entity.state.pitch - vars.angles.x) < 0.01 and ` +
		`vars.me.entity.state.rotation.angle_to(Quaternion(Vector3.UP, vars.angles.y)) < 0.02`)
}

// walk sprints to a place as with a stick, easing off near it so that late frames do not overshoot.
func (k keyboard) walk(x, z float64) {
	k.key("sprint", true)
	k.Do(fmt.Sprintf(`
		while true:
			var way = (Vector3(%v, vars.me.position.y, %v) - vars.me.position) * vars.me.basis
			var there = way.length() < 0.05
			var push = Vector3.ZERO if there else (way / (7.0 * maxf(0.1, 3.0 * get_process_delta_time()))).limit_length(1.0)
			for action in [["right", push.x], ["left", -push.x], ["back", push.z], ["forward", -push.z]]:
				Input.action_press(action[0], action[1]) if action[1] > 0 else Input.action_release(action[0])
			if there and vars.me.entity.state.velocity.length() < 0.01:
				break
			await get_tree().process_frame`, x, z))
	k.key("sprint", false)
}
