package main

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/internal/cli/importer"
	godotmanifest "github.com/deemster/deemster/internal/protocol/godot/manifest"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

// The players use keys and buttons alone. The test's one liberty is a lower goal, which keeps the match short.
func TestAnHonestMatchFromLobbyToWin(t *testing.T) {
	t.Parallel()
	a := newArena()
	server := serve(t, a)
	server.Do(func(tx *deemster.Tx) { sure(a.matches.Only(tx)).Goal = killPoints + 2 })
	archer, victim := join(t, server.Addr.String()), join(t, "ws://"+server.Addr.String())

	victim.click("Join Red")
	archer.Wait(fmt.Sprintf("Lobby.team_of(%d) == 0", victim.id))
	victim.click("Join Blue")
	victim.click("Bow")
	victim.Wait("Inventory.items.size() == 2")
	victim.chooseBuyer()
	victim.click("Offer")
	archer.click("Accept")
	archer.click("Pay 20")
	archer.click("Equip")
	archer.Wait(`Shop.gold == 80 and Inventory.items.values() == ["sword", "bow"] and Trade.offers.is_empty()`)
	victim.Wait(fmt.Sprintf(`Shop.gold == 60 and Inventory.items.values() == ["sword"] and Inventory.weapons[%d] == "bow"`, archer.id))
	victim.click("Potion")
	archer.say("ready, noob?")
	victim.reads("Player 1: ready, ***?")
	victim.click("Mute")
	victim.Wait(fmt.Sprintf("Chat.ignored == [%d]", archer.id))
	victim.click("Unmute")
	victim.Wait("Chat.ignored.is_empty()")

	victim.Do(`
		Cosmetics.stepped.connect(func(id): vars["step %d" % id] = true)
		Cosmetics.flashed.connect(func(id, _angle): vars["flash %d" % id] = true)
		Cosmetics.emoted.connect(func(id, index): vars["emote %d" % id] = index)`)
	archer.click("Ready")
	victim.click("Ready")
	archer.Wait(`Match.phase == "playing"`)
	victim.Wait(`Match.phase == "playing"`)
	archer.walk(at(-415, -120), at(-230, -120))
	archer.tap("take")
	archer.Wait("Shop.gold == 105")
	archer.walk(at(-110, -60))
	victim.walk(at(415, -120), at(200, -110))
	repeat(server, func() { archer.tap("emote_2") }, "the emote arrives", func() bool {
		return victim.Eval(fmt.Sprintf(`vars.get("emote %d")`, archer.id)) == 2.0
	})

	// The pointer is well off the victim, so only aim assist lands these.
	archer.Do("Aim.pointer = Vector2(200, -40)")
	archer.Wait("Aim.assist_target != null")
	archer.tap("attack")
	victim.Wait("Health.points[Net.me] == 85")
	victim.tap("heal")
	victim.Wait("Health.points[Net.me] == 100 and Abilities.heal_at > Net.now()")
	victim.click("Drink")
	victim.Wait(fmt.Sprintf(`Inventory.items.size() == 1 and vars.has("step %d")`, archer.id))
	victim.Wait(fmt.Sprintf("is_equal_approx(Movement.fighter(%d).look, %v)", archer.id, archer.Eval("Movement.fighter(Net.me).look")))
	archer.key("heavy_attack", true)
	victim.Wait(fmt.Sprintf(`Movement.fighter(%d).animation == 2 and vars.has("flash %[1]d")`, archer.id))
	victim.reads("Player 1 beat Player 2")
	archer.key("heavy_attack", false)

	late := join(t, server.Addr.String())
	for _, c := range []client{archer, victim, late} {
		c.Wait(fmt.Sprintf("Lobby.members.size() == 3 and Health.alive(%d) and Movement.fighter(%[1]d).position.x == 415", victim.id))
	}
	// A pick-up may come back between two looks.
	server.Wait("the late joiner has what the others have", func() bool {
		return cmp.Equal(late.shared(), archer.shared()) && cmp.Equal(late.shared(), victim.shared())
	})
	late.Wait(fmt.Sprintf(`Match.score == [10, 0] and Match.records[%d] == Vector2i(1, 0) and Shop.gold == 100`, archer.id))
	late.Wait(fmt.Sprintf(`Net.until(Match.ends_at) > 0 and Net.until(Match.ends_at) < %v`, matchTime.Seconds()-2))
	if chat := late.Eval(`node("Main/Ui/ChatBox").lines.get_parsed_text()`); chat != "" {
		t.Errorf("events were replayed to the late joiner: %q", chat)
	}

	victim.key("up", true)
	victim.Wait("Movement.direction != Vector2.ZERO")
	victim.tap("dash")
	victim.Wait("Abilities.dash_at > Net.now()")
	victim.key("up", false)
	victim.Do("Aim.pointer = Vector2(9999, 0)")
	victim.tap("throw")
	victim.Wait("Abilities.throw_at > 0 and Abilities.darts.is_empty()")
	late.Do(`Match.changed.connect(func(): vars[Match.phase] = Match.winner)`)
	archer.walk(at(-30, 0))
	late.Wait(`vars.get("over") == 0 and Match.score == [12, 0]`)

	// A held button can ask again before the answer to the last attack has come.
	races := []deemster.Code{check.CodeCooldown, check.CodeDead}
	for _, entry := range server.Refusals() {
		if !slices.Contains(races, entry.Refusal.Code) {
			t.Errorf("an honest player's %s was refused: %v", entry.Request, entry.Refusal)
		}
	}
	late.click("Mute")
	late.Wait("Chat.ignored.size() == 1")
	victim.Stop()
	late.Wait(fmt.Sprintf("Lobby.members.size() == 2 and Movement.fighter(%d) == null and Chat.ignored.is_empty()", victim.id))
	server.Stop()
	late.Wait(`node("Main/Ui/Join").visible and Net.status.begins_with("Disconnected: ")`)

	a = newArena()
	config := a.config()
	config.Listen = server.Addr.String()
	server = servetest.Start(t, a.game, config)
	for _, c := range []client{archer, late} {
		c.Wait(`not node("Main/Ui/Join").visible and Lobby.members.size() == 2 and node("Main/Fighters").get_child_count() == 2`)
		c.Wait(`Match.phase == "lobby" and Shop.gold == 100 and Inventory.items.values() == ["sword"]`)
		c.click("Ready")
	}
	late.Wait(`Match.phase == "playing"`)
	late.Do(`Shop.buy("staff")`)
	late.Wait(`node("Main/Ui/Hud").refusal == "Not enough gold"`)
	late.Do(`
		Energy.stamina = 0
		Abilities.dash()
		assert(node("Main/Ui/Hud").refusal == "Not enough stamina or mana")`)
	server.Do(func(tx *deemster.Tx) {
		for _, peer := range slices.Collect(tx.Peers()) {
			peer.Kick(tx, "out")
		}
	})
	late.Wait(`Net.status == "Disconnected: out" and Net._retry.is_stopped()`)
	server.Do(func(*deemster.Tx) { a.capacity = 0 })
	late.click("Connect")
	late.Wait(`Net.status == "The room is full" and Net._retry.is_stopped()`)
}

func TestTheManifestIsAFreshImport(t *testing.T) {
	t.Parallel()
	fresh, warnings, err := importer.Import(t.Context(), "godot", importer.Options{Godot: enginetest.Importer(t)})
	if err != nil || len(warnings) > 0 {
		t.Fatalf("the import gave %v, with the warnings %q", err, warnings)
	}
	if got := sure(godotmanifest.Marshal(fresh)); !bytes.Equal(got, manifest) {
		t.Errorf("godot.json is stale: run go generate\n%s", cmp.Diff(string(manifest), string(got)))
	}
}
