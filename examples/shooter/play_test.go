package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/netsim"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

// A player is a real Godot client.
type player struct {
	*enginetest.Godot
	// self is an expression for this player's node, on any screen.
	self string
	id   int32
}

func join(t *testing.T, project, address string) player {
	t.Helper()
	return spawned(enginetest.Start(t, project, "--server="+address))
}

func spawned(g *enginetest.Godot) player {
	g.Wait(`node("Main/Players/%d" % multiplayer.get_unique_id()) != null`)
	p := player{Godot: g}
	g.EvalInto("multiplayer.get_unique_id()", &p.id)
	p.self = fmt.Sprintf(`node("Main/Players/%d")`, p.id)
	return p
}

// joinLate joins over ENet, and checks the hp that the lowest enemy has in its _ready, before any frame or
// later message. To be listening by then, the game starts with no server to go to.
func joinLate(t *testing.T, project, address string, hp float64) player {
	t.Helper()
	g := enginetest.Start(t, project, "--server=")
	g.Do(fmt.Sprintf(`
		node("Main/Enemies").child_entered_tree.connect(func(enemy):
			enemy.ready.connect(func(): vars[int(enemy.position.y)] = enemy.hp))
		scene.server = %q
		scene._join()`, address))
	g.Wait("vars.has(300)")
	if first := g.Eval("vars[300]"); first != hp {
		t.Errorf("a late joiner's enemy began with %v hp, want %v", first, hp)
	}
	return spawned(g)
}

// watchEnemy records each hp that the lowest enemy has on this screen, and 0 when it goes.
func (p player) watchEnemy() string {
	p.Wait(`node("Main/Enemies").get_child_count() == 3`)
	return p.Add(`
		extends Node
		var seen := []
		var enemy: Node
		func _ready():
			for other in get_node("/root/Main/Enemies").get_children():
				if other.position.y == 300:
					enemy = other
		func _process(_delta):
			var hp: int = enemy.hp if is_instance_valid(enemy) else 0
			if seen.is_empty() or seen[-1] != hp:
				seen.append(hp)`)
}

// hit walks under the enemy at full speed with the arrow keys, and presses the fire key until a shot lands.
func (p player) hit(watcher string) {
	p.Do(fmt.Sprintf(`
		var me = %s
		var watcher = %s
		var before: int = watcher.seen.size()
		var next_shot := 0
		while watcher.seen.size() == before:
			var gap: float = watcher.enemy.position.x - me.position.x if is_instance_valid(watcher.enemy) else 0.0
			for action in ["ui_left", "ui_right", "ui_up", "ui_accept"]:
				Input.action_release(action)
			if absf(gap) > 8:
				Input.action_press("ui_right" if gap > 0 else "ui_left")
			elif me.position.y > 420:
				Input.action_press("ui_up")
			elif Time.get_ticks_msec() > next_shot:
				next_shot = Time.get_ticks_msec() + 3000
				Input.action_press("ui_accept")
			await get_tree().process_frame
		for action in ["ui_left", "ui_right", "ui_up", "ui_accept"]:
			Input.action_release(action)
		await get_tree().create_timer(0.25).timeout # the gun reloads`, p.self, watcher))
}

// seesStanding waits until this screen has another player where that player's own screen does.
func (p player) seesStanding(other player) {
	p.Wait(fmt.Sprintf("%s.position == %s", other.self, other.Eval("var_to_str("+other.self+".position)")))
}

func playThrough(t *testing.T, server *servetest.Server, addresses [3]string) (stayed []player) {
	gunner, friend := join(t, "godot", addresses[0]), join(t, "godot", addresses[1])
	gunnerSaw, friendSaw := gunner.watchEnemy(), friend.watchEnemy()
	gunner.hit(gunnerSaw)
	friend.Wait(friendSaw + ".seen == [30, 20]")

	late := joinLate(t, "godot", addresses[2], 20)
	lateSaw := late.watchEnemy()
	late.Wait(lateSaw + ".seen == [20]")
	late.seesStanding(gunner)
	late.seesStanding(friend)
	gunner.seesStanding(late)

	gunner.hit(gunnerSaw)
	friend.Wait(friendSaw + ".seen == [30, 20, 10]")
	gunner.hit(gunnerSaw)
	gunner.Wait(gunnerSaw + ".seen == [30, 20, 10, 0]")
	friend.Wait(friendSaw + ".seen == [30, 20, 10, 0]")
	late.Wait(lateSaw + ".seen == [20, 10, 0]")
	friend.Wait(`node("Main/Bullets").get_child_count() == 0`)

	// Quitting says goodbye once, which a bad link can lose. This way repeats it, but may send nothing else.
	gunner.Do(`
		for sync in ` + gunner.self + `.find_children("*", "MultiplayerSynchronizer"):
			sync.public_visibility = false
		multiplayer.multiplayer_peer.disconnect_peer(1)`)
	friend.Wait(gunner.self + " == null")
	late.Wait(gunner.self + " == null")
	gunner.Stop()

	if refused := server.Refusals(); len(refused) > 0 {
		t.Errorf("an honest player was held back: %s: %v", refused[0].Request, refused[0].Refusal)
	}
	server.Stop()
	friend.Wait(`not scene.connected`)
	return []player{friend, late}
}

func serve(t *testing.T, manifest []byte) *servetest.Server {
	return servetest.StartReplayed(t, func() (*deemster.Game, deemster.Config) {
		return newShooter().game, deemster.Config{Godot: bind(manifest), Native: true, Web: web}
	})
}

func TestPlayersOnENetAndWebSocketSeeTheSameFight(t *testing.T) {
	server := serve(t, manifest)
	address := server.Addr.String()
	stayed := playThrough(t, server, [3]string{address, "ws://" + address, address})

	for _, p := range stayed {
		p.Wait(`not scene.connected and not scene.status.text.begins_with("Connected")`)
	}
	server = servetest.Start(t, newShooter().game, deemster.Config{Godot: bind(manifest), Listen: address})
	for _, p := range stayed {
		p.Wait(`scene.status.text.begins_with("Connected") and node("Main/Players").get_child_count() == 2 and node("Main/Enemies").get_child_count() == 3`)
		p.Do(`
			scene.refusal.visibility_changed.connect(func(): vars.told = scene.refusal.text)
			for shot in 5:
				scene.request_shoot.rpc_id(1)`)
		p.Wait(`vars.told == "The gun is still reloading"`)
	}
	server.Do(func(tx *deemster.Tx) {
		for _, peer := range slices.Collect(tx.Peers()) {
			peer.Kick(tx, "out")
		}
	})
	for _, p := range stayed {
		p.Wait(`scene.status.text == "Disconnected: out" and scene.retry.is_stopped()`)
	}
}

func TestTheFightIsTheSameOnABadLink(t *testing.T) {
	server := serve(t, manifest)
	// A round trip of 120 to 180 ms. The jitter spans two frames, which reorders them.
	link := netsim.Proxy(t, server.Addr, 1, netsim.Conditions{Delay: 60 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.05, MTU: 1280})
	address := link.Addr().String()
	playThrough(t, server, [3]string{address, address, address})
	if link.Dropped() == 0 {
		t.Error("the link lost nothing")
	}
}
