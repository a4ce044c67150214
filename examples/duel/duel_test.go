// Package duel_test plays the game in this folder through a guard, with the real engine.
package duel_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/guard"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/guardtest"
	"github.com/deemster/deemster/internal/testkit/netsim"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

var play = flag.Duration("play", 12*time.Second, "how long each honest run lasts")

// honest presses keys as a player would: it walks about, and shoots in bursts.
const honest = `
	extends Node
	var left := 0.0
	func _process(delta):
		left -= delta
		if left > 0.0:
			return
		left = randf_range(0.3, 1.2)
		for action in ["ui_left", "ui_right", "ui_up", "ui_down", "ui_accept"]:
			Input.action_release(action)
		Input.action_press(["ui_left", "ui_right", "ui_up", "ui_down"].pick_random())
		if randf() < 0.7:
			Input.action_press("ui_accept")
	func _exit_tree():
		for action in ["ui_left", "ui_right", "ui_up", "ui_down", "ui_accept"]:
			Input.action_release(action)
`

const me, other = `node("Main/Players/%d" % multiplayer.get_unique_id())`, `node("Main/Players/%d" % Array(multiplayer.get_peers()).max())`

func host(t *testing.T) string {
	project, err := filepath.Abs("godot")
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%q --headless --max-fps 60 --path %q -- --server", enginetest.Path(t), project)
}

func join(t *testing.T, addresses ...string) (players []*enginetest.Godot) {
	for _, address := range addresses {
		players = append(players, enginetest.Start(t, "godot", "--join="+address))
	}
	meet(players)
	return players
}

func meet(players []*enginetest.Godot) {
	for _, p := range players {
		p.Wait(`scene.status.text.begins_with("Connected") and node("Main/Players").get_child_count() == 2 and ` + other + `.position != Vector2.ZERO`)
	}
}

// duel has both players walk and shoot. Then the first hunts the second down, which makes that respawn.
func duel(players []*enginetest.Godot) {
	var bots []string
	for _, p := range players {
		bots = append(bots, p.Add(honest))
	}
	for range *play / time.Second {
		players[0].Do("await get_tree().create_timer(1).timeout")
	}
	for i, p := range players {
		p.Do(bots[i] + ".queue_free()")
	}
	players[0].Do(`
		var from = ` + other + `.position
		await get_tree().create_timer(0.5).timeout
		Input.action_press("ui_accept")
		var jumped := false
		while not jumped:
			from = ` + other + `.position
			var gap = from.x - ` + me + `.position.x
			if absf(gap) > 400: # a bullet does not fly from corner to corner
				` + me + `.position.x += signf(gap) * 200 * get_process_delta_time()
			` + me + `.aim = ` + me + `.position.direction_to(from)
			await get_tree().process_frame
			jumped = from.distance_to(` + other + `.position) > 250
		Input.action_release("ui_accept")
	`)
}

func TestRulesLearnedFromHonestPlayStopACheaterAndNobodyElse(t *testing.T) {
	rules := filepath.Join(t.TempDir(), "rules.json")
	learning := guardtest.Start(t, guard.Config{Run: host(t), Learn: rules, Manifest: "godot.json"})
	players := join(t, learning.Addr.String(), "ws://"+learning.Addr.String())
	duel(players)
	learning.Stop()
	for _, p := range players {
		p.Wait(`scene.status.text.begins_with("The server is gone")`)
	}
	draft, _ := os.ReadFile(rules)
	t.Logf("the draft:\n%s", draft)
	if !json.Valid(draft) || len(learning.Refusals()) > 0 {
		t.Fatalf("while learning, it refused %v", learning.Refusals())
	}

	g := guardtest.Start(t, guard.Config{Run: host(t), Rules: rules, Manifest: "godot.json", Server: deemster.Config{Listen: learning.Addr.String()}})
	meet(players) // they come back by themselves
	for _, p := range players {
		p.Stop()
	}
	bad := netsim.Proxy(t, g.Addr, 1, netsim.Conditions{Delay: 65 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05})
	players = join(t, g.Addr.String(), bad.Addr().String())
	for _, p := range players {
		p.Do(`
			vars.shots = 0
			node("Main/BulletSpawner").spawned.connect(func(_bullet): vars.shots += 1)`)
	}
	stalls := servetest.WatchStalls(t, 100*time.Millisecond)
	duel(players)
	refusals := slices.Clone(g.Refusals())
	if stalled := len(stalls()); stalled > 0 { // what a stall has held back arrives all at once
		t.Logf("this machine stalled %d times, which excuses speed and rates among %d refusals", stalled, len(refusals))
		refusals = slices.DeleteFunc(refusals, func(e deemster.AuditEntry) bool {
			return e.Refusal.Code == "speed" || e.Refusal.Code == deemster.CodeRate
		})
	}
	if len(refusals) > 0 {
		t.Fatalf("in an honest run, it refused %v", refusals)
	}

	cheater, witness := players[0], players[1]
	stops := func(what string, code deemster.Code, cheat string) {
		t.Helper()
		before := len(g.Refusals())
		cheater.Do(cheat)
		g.Wait(what+" is refused", func() bool {
			return slices.ContainsFunc(g.Refusals()[before:], func(e deemster.AuditEntry) bool { return e.Refusal.Code == code })
		})
	}
	cheater.Wait(me + `.reloading < -0.5 and node("Main/Bullets").get_child_count() == 0`)
	witness.Wait(fmt.Sprintf(`vars.shots >= %v and node("Main/Bullets").get_child_count() == 0`, cheater.Eval("vars.shots"))) // its link is slower
	seen := witness.Add(`
		extends Node
		var bullets := 0
		var moves := 0
		var broken := false
		var last := Vector2.INF
		func _ready():
			get_node("/root/Main/BulletSpawner").spawned.connect(func(_bullet): bullets += 1)
		func _process(_delta):
			var at: Vector2 = get_node("/root/Main/Players/%d" % Array(multiplayer.get_peers()).max()).position
			broken = broken or not at.is_finite()
			moves += int(at != last)
			last = at
	`)
	stops("a call on another's node", deemster.CodeAuthority, other+`.shoot.rpc_id(1, Vector2.UP)`)
	stops("a NaN in a call", deemster.CodeBounds, me+`.shoot.rpc_id(1, Vector2(NAN, 0))`)
	stops("a NaN in a position", deemster.CodeBounds, `
		var at = `+me+`.position
		`+me+`.position = Vector2(NAN, NAN)
		await get_tree().create_timer(0.3).timeout
		`+me+`.position = at
		await get_tree().create_timer(2.0).timeout
	`)
	if witness.Eval(seen+".bullets") != 0.0 || witness.Eval(seen+".broken") != false {
		t.Errorf("the witness saw %v bullets, and a NaN: %v", witness.Eval(seen+".bullets"), witness.Eval(seen+".broken"))
	}
	witness.Do(seen + ".moves = 0")
	stops("a teleport", "speed", me+`.position = Vector2(1120 if `+me+`.position.x < 576 else 30, 620 if `+me+`.position.y < 324 else 30)`)
	witness.Wait(other + `.position.x in [30.0, 1120.0]`)
	if moves := witness.Eval(seen + ".moves").(float64); moves < 3 {
		t.Errorf("the witness saw it get there in %v moves", moves)
	}
	stops("a flood of shots", deemster.CodeRate, `
		for i in 200:
			`+me+`.shoot.rpc_id(1, Vector2.UP)
	`)
	witness.Wait(seen + `.bullets > 0 and node("Main/Bullets").get_child_count() == 0`)
	if bullets := witness.Eval(seen + ".bullets").(float64); bullets > 15 {
		t.Errorf("of 200 shots, %v were fired", bullets)
	}
}
