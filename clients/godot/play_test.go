package godot_test

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/clients/internal/shottest"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/testkit/certtest"
	"github.com/deemster/deemster/internal/testkit/netsim"
)

func TestSpawner(t *testing.T) {
	onBoth(t, func(t *testing.T, webSocket bool) {
		r := newRig(t, webSocket, newProving(), deemster.Config{})
		a := r.level(r.server.Addr)
		r.Do(`
			vars.node = node("Level/Fighter1")
			get_tree().paused = true`)
		r.want("vars.node.at_ready", "[1, 100, Vector2(3, 4), [7]]")

		r.edit(a, func(_ *deemster.Tx, row *Fighter) { row.HP = 5; row.Bag.Append(8) })
		r.Wait("vars.node.hp == 5")
		r.want("[vars.node.hp_in_callback, vars.node.bag, vars.node.name]", `[5, [7, 8], &"Fighter1"]`)

		r.want(`[vars.a.me().report("yaw", 2), vars.node.yaw]`, "[OK, 2.0]")
		r.want(`[vars.a.me().report("title", "far too long"), vars.node.title]`, `[OK, "far too long"]`)
		r.Wait(`vars.node.title == ""`)

		// A push from the server is a correction, which fades.
		r.edit(a, func(_ *deemster.Tx, row *Fighter) { row.Pos.X += 2 })
		r.Wait("vars.node.position.is_equal_approx(Vector2(5, 4))")
		r.want("vars.a.corrections", "[2.0]")

		// A callback that fails keeps nothing from the others.
		r.AllowErrors("missing")
		r.Do(`vars.a.spawned.connect(func(entity): entity.missing(), CONNECT_ONE_SHOT)`)
		var other deemster.Ref[Fighter]
		r.server.Do(func(tx *deemster.Tx) { other = r.game.fighters.Spawn(tx, Fighter{Pos: geom.Vec2{X: -1}}) })
		r.Wait(`node("Level/Fighter2")`)
		r.server.Do(func(tx *deemster.Tx) {
			if row, err := r.game.fighters.Edit(tx, other); err == nil {
				row.Pos.Y = 9
			}
		})
		r.Wait(`node("Level/Fighter2").position == Vector2(-1, 9)`)

		r.Do(`
			vars.late = DeemsterSpawner.new()
			vars.late.table = "Fighter"
			vars.late.scene = vars.spawner.scene
			vars.a.add_child(vars.late)`)
		r.Wait(`node("Level/Room/Fighter1") and vars.late.node_of(vars.a.entity(2)) == node("Level/Room/Fighter2")`)

		r.server.Do(func(tx *deemster.Tx) { _ = other.Remove(tx) })
		r.Wait(`not node("Level/Fighter2") and not node("Level/Room/Fighter2")`)
		r.Do("vars.a.close()")
		r.Wait("not is_instance_valid(vars.node)")
	})
}

func TestASpawnerComplainsOfNamesThatTheGameLacks(t *testing.T) {
	t.Parallel()
	r := newRig(t, false, newProving(), deemster.Config{})
	r.level(r.server.Addr)
	complaints := []string{`has no table "fighter"`, `Fighter has no field "Pos"`}
	r.AllowErrors(complaints...)
	r.Do(`
		for table in ["fighter", "Fighter"]:
			var spawner = DeemsterSpawner.new()
			spawner.table = table
			spawner.scene = vars.spawner.scene
			spawner.properties[&"Pos"] = &"position"
			vars.a.add_child(spawner)`)
	for _, complaint := range complaints {
		r.server.Wait("Godot logs that it "+complaint, func() bool { return strings.Contains(r.Log(), complaint) })
	}
}

func TestEncrypted(t *testing.T) {
	t.Parallel()
	identity := certtest.ECDSA(t)
	r := newRig(t, true, newProving(), deemster.Config{TLS: &tls.Config{Certificates: []tls.Certificate{identity.Certificate}}})
	trust := fmt.Sprintf(
		`var trusted = X509Certificate.new(); trusted.load(%q); room.tls_options = TLSOptions.client(trusted, "localhost")`, identity.Path)
	r.open("a", "wss://"+r.server.Addr.String(), trust)
	r.joined("a")
	r.Do(`vars.answer = await vars.a.ask("Buy", {price = 1})`)
	r.want("[vars.answer.ok, vars.a.me().state.gold]", "[true, 49]")

	// This server's ENet is plain. A room that asks for DTLS must not settle for that, even in an engine that has none.
	r.AllowErrors("DTLS", "TLS handshake")
	r.open("b", r.server.Addr.String(), trust)
	r.Wait("vars.b.reason")
	r.want("vars.b.statuses", `["CONNECTING", "CLOSED"]`)
}

// It runs before the parallel tests, which would stall it.
func TestOnABadLink(t *testing.T) {
	onBothAlone(t, func(t *testing.T, webSocket bool) {
		r := newRig(t, webSocket, newProving(), deemster.Config{})
		r.server.Do(r.game.shooting.Open)
		r.level(r.path(netsim.Conditions{Delay: 75 * time.Millisecond, Loss: 0.05}).Addr())
		r.Do(`
			vars.duelist = load("res://testdata/duelist.gd").new()
			vars.duelist.room = vars.a
			vars.duelist.spawner = vars.spawner
			root.add_child(vars.duelist)`)
		r.Wait(fmt.Sprint("vars.duelist.result.presses >= 5 and vars.duelist.result.ticks >= ", shottest.Ticks()))
		var shots shottest.Tally
		r.server.Wait("enough shots have been judged", func() bool {
			r.server.Do(func(*deemster.Tx) { shots = r.game.shooting.Shots })
			return shots.Enough()
		})

		var got struct {
			Presses, Ticks, Corrections int
			MovedAtOnce                 int     `json:"moved_at_once"`
			RoundTrip                   float64 `json:"round_trip"`
		}
		r.EvalInto("vars.duelist.result", &got)
		r.Do("vars.duelist.free()")
		r.Do(`await vars.a.ask("Count")`) // a request that is pending at exit is a leak
		t.Logf("%+v", got)
		if got.MovedAtOnce != got.Presses {
			t.Errorf("%d of %d presses moved the player in their own frame", got.MovedAtOnce, got.Presses)
		}
		shots.CheckCorrections(t, got.Corrections, got.Ticks)
		shots.Check(t)
	})
}
