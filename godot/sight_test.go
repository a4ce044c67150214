package godot_test

import (
	"fmt"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
)

// An Eye is where a player looks from. No scene stands for it.
type Eye struct {
	At geom.Vec2 `deemster:"position"`
}

func TestSightByDistanceHasAMargin(t *testing.T) {
	r := newRig(t)
	eyes := avatars(r, Eye{})
	crates, _ := r.crates()
	crates.SeenWithin(100, 20)
	r.serve()
	near, far := r.join(), r.join()
	r.Do(func(tx *deemster.Tx) { rowOf(tx, eyes, eyes.AvatarRef(tx, far.peer)).At.X = 1000 })
	crate := spawn(r, crates, Crate{Name: "A", Position: v2(90, 0)})
	near.hears("+A")

	// Distances are measured five times a second, and every move here lasts for two such rounds.
	move := func(x float64) {
		var then uint64
		r.Do(func(tx *deemster.Tx) { rowOf(tx, crates, crate).Position.X, then = x, tx.Tick()+24 })
		r.until("sight has been measured", func(tx *deemster.Tx) bool { return tx.Tick() > then })
	}
	move(115)
	near.hears()
	near.shows("Main/Things/A", "position.x", "115.0")
	move(125)
	near.hears("-A")
	edit(r, crates, crate, func(c *Crate) { c.HP = 7 })
	move(105)
	near.hears()
	move(95)
	near.hears("+A")
	near.shows("Main/Things/A", "at_ready", `[Vector2(95, 0), 7, ""]`)
	far.hears()
	move(950)
	near.hears("-A")
	far.hears("+A")
}

func TestSightByGroupAndByRule(t *testing.T) {
	type Dent struct {
		Crate deemster.Ref[Crate]
		Depth int
	}
	r := newRig(t)
	crates, scene := r.crates()
	crates.SeenBy(func(c Crate) deemster.Group { return deemster.Group(c.Wood) })
	crates.SeenIf(func(tx *deemster.Tx, viewer deemster.Peer, _ deemster.Ref[Crate], c Crate) bool {
		return c.HP > 0 || viewer.In(tx, "medics")
	})
	dents := event[Dent](r, scene.Node(".").RPC("dent"))
	r.serve()
	red, blue := r.join(), r.join()
	var crate deemster.Ref[Crate]
	r.Do(func(tx *deemster.Tx) {
		red.peer.AddTo(tx, "red")
		blue.peer.AddTo(tx, "medics")
		crate = crates.Spawn(tx, Crate{Name: "A", HP: 1, Wood: "red"})
		dents.Emit(tx, Dent{crate, 1})
	})
	red.hears("+A", "A dent 1")
	blue.hears()

	r.Do(func(tx *deemster.Tx) { blue.peer.AddTo(tx, "red") })
	blue.hears("+A")
	r.Do(func(tx *deemster.Tx) {
		rowOf(tx, crates, crate).HP = 0
		dents.Emit(tx, Dent{crate, 2})
	})
	red.hears("-A")
	blue.hears("A dent 2")
	edit(r, crates, crate, func(c *Crate) { c.Wood = "green" })
	blue.hears("-A")
	red.hears()
}

func TestChildrenLeaveSightBeforeTheirParentAndReturnAfterIt(t *testing.T) {
	onBothTransports(t, func(t *testing.T, over transport) {
		r := newRig(t)
		ships, _ := r.ships()
		gems := r.gems()
		ships.SeenBy(func(Ship) deemster.Group { return "watchers" })
		// The gun's synchronizer goes by its path, which is an error on a client that no longer has the node.
		ships.OnTick(func(_ *deemster.Tx, _ deemster.Ref[Ship], s *Ship) error { s.Heat++; return nil })
		r.serve()
		c := r.joinOver(over)
		var gem deemster.Ref[Gem]
		r.Do(func(tx *deemster.Tx) {
			ship := ships.Spawn(tx, Ship{Name: "S", Jammed: true})
			gem = gems.Spawn(tx, Gem{Name: "G"})
			sure(gem.SetParent(tx, ship.Entity))
			sure(gems.Spawn(tx, Gem{Name: "H"}).SetParent(tx, ship.Entity))
		})
		for round := 1; round <= 3; round++ {
			edit(r, gems, gem, func(g *Gem) { g.Shine = round })
			r.Do(func(tx *deemster.Tx) { c.peer.AddTo(tx, "watchers") })
			c.hears("+S", "+G", "+H")
			c.shows("Main/Things/S/Bay/G", "shine", fmt.Sprint(round))
			c.shows("Main/Things/S/Gun", "jammed", "true")
			c.Do(`vars.heat = node("Main/Things/S/Gun").heat`)
			c.Wait(`node("Main/Things/S/Gun").heat > vars.heat`)
			r.Do(func(tx *deemster.Tx) { c.peer.RemoveFrom(tx, "watchers") })
			c.hears("-H", "-G", "-S")
		}
	})
}

func TestAnOwnersValuesAreRepeatedWhenItReturnsToSight(t *testing.T) {
	r := newRig(t)
	runners, _ := r.runners("runner")
	runners.SeenBy(func(Runner) deemster.Group { return "watchers" })
	r.serve()
	owner, other := r.join(), r.join()
	owner.set(owner.body(), `mood = "glad"`)
	owner.Add(fmt.Sprintf(`
		extends Node
		func _process(_delta):
			get_node("/root/%s").position.y += 1`, owner.body()))
	for range 3 {
		r.Do(func(tx *deemster.Tx) { other.peer.AddTo(tx, "watchers") })
		other.shows(owner.body(), "mood", `"glad"`)
		other.Wait(fmt.Sprintf("node(%q).position.y > %v", owner.body(), owner.Eval(fmt.Sprintf("node(%q).position.y", owner.body()))))
		r.Do(func(tx *deemster.Tx) { other.peer.RemoveFrom(tx, "watchers") })
		other.Wait(fmt.Sprintf("node(%q) == null", owner.body()))
	}
}

func TestAFieldForTheOwnerReachesNobodyElse(t *testing.T) {
	r := newRig(t)
	pilots, _ := r.pilots()
	r.serve()
	owner, other := r.join(), r.join()
	owner.shows(owner.body(), "gold", "5")
	r.Do(func(tx *deemster.Tx) {
		pilot := rowOf(tx, pilots, pilots.AvatarRef(tx, owner.peer))
		pilot.Gold, pilot.Position.X = 77, 1
	})
	owner.shows(owner.body(), "gold", "77")
	for _, c := range []*client{other, r.join()} {
		c.shows(owner.body(), "position.x", "1.0")
		c.roundTrip()
		c.shows(owner.body(), "gold", "0")
		c.shows(c.body(), "gold", "5")
	}
}

func TestASecretGoesToANewOwner(t *testing.T) {
	type Jewel struct {
		Shine int `deemster:"see=owner"`
	}
	r := newRig(t)
	jewels := deemster.Declare[Jewel](r.game)
	godot.Spawn[Jewel](r.project, "res://gem.tscn").Named(func(Jewel) string { return "J" }).ByFunction(r.project.Node("Main/Factory"))
	r.serve()
	first, second := r.join(), r.join()
	jewel := spawn(r, jewels, Jewel{1})
	for i, pair := range [][2]*client{{first, second}, {second, first}} {
		r.Do(func(tx *deemster.Tx) {
			sure(jewel.SetOwner(tx, pair[0].peer))
			rowOf(tx, jewels, jewel).Shine = 10 + i
		})
		pair[0].shows("Main/Made/J", "shine", fmt.Sprint(10+i))
		pair[1].roundTrip()
		pair[1].shows("Main/Made/J", "shine", "0")
	}
}
