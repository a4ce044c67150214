package godot_test

import (
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/godot"
)

type (
	Clock struct {
		Seconds int
		Phase   string
	}
	Door struct {
		Name string
		Open bool
	}
)

func TestASynchronizerInAStaticScene(t *testing.T) {
	onBothTransports(t, func(t *testing.T, over transport) {
		r := newRig(t)
		clocks := deemster.Declare[Clock](r.game)
		godot.Place[Clock](r.project.Node("Main/Clock"))
		r.serve()
		c := r.joinOver(over)
		clock := spawn(r, clocks, Clock{1, "lobby"})
		c.shows("Main/Clock", "phase", `"lobby"`)
		edit(r, clocks, clock, func(c *Clock) { *c = Clock{2, "play"} })
		for _, c := range []*client{c, r.joinOver(over)} {
			c.shows("Main/Clock", "seconds", "2")
			c.shows("Main/Clock", "phase", `"play"`)
		}

		r.Do(func(tx *deemster.Tx) { sure(clock.Remove(tx)) })
		c.roundTrip()
		c.shows("Main/Clock", "seconds", "2")
		spawn(r, clocks, Clock{3, "again"})
		c.shows("Main/Clock", "seconds", "3")
	})
}

func TestPlaceEachGivesEveryChildItsRowAndItsCalls(t *testing.T) {
	type (
		Knock struct{ Door deemster.Ref[Door] }
		Creak Knock
	)
	r := newRig(t)
	doors := deemster.Declare[Door](r.game)
	scene := godot.PlaceEach(r.project.Node("Main/Doors"), func(d Door) string { return d.Name })
	creaks := event[Creak](r, scene.Node(".").RPC("creak"))
	godot.Request[Knock](scene.Node(".").RPC("knock"))
	deemster.Handle(r.game, func(tx *deemster.Tx, _ deemster.Peer, knock Knock) error {
		door := rowOf(tx, doors, knock.Door)
		door.Open = !door.Open
		creaks.Emit(tx, Creak(knock))
		return nil
	})
	r.serve()
	spawn(r, doors, Door{"North", true})
	spawn(r, doors, Door{"South", false})
	c := r.join()
	c.shows("Main/Doors/North", "open", "true")
	c.send(`node("Main/Doors/South").knock.rpc_id(1)`, `node("Main/Doors/North").knock.rpc_id(1)`)
	c.hears("South creak", "North creak")
	c.shows("Main/Doors/North", "open", "false")
	c.shows("Main/Doors/South", "open", "true")
	r.refusedNothing()

	spawn(r, doors, Door{Name: "West"})
	r.WaitLog("a row is not sent")
}

func TestAPartOfASpawnedSceneHasATableOfItsOwn(t *testing.T) {
	type Gun struct {
		Heat   float64
		Jammed bool
	}
	r := newRig(t)
	ships, scene := r.ships()
	guns := deemster.Declare[Gun](r.game)
	godot.Place[Gun](scene.Node("Gun"))
	r.serve()
	c := r.join()
	r.Do(func(tx *deemster.Tx) {
		for name, heat := range map[string]float64{"S": 1, "T": 2} {
			sure(guns.Spawn(tx, Gun{Heat: heat}).SetParent(tx, ships.Spawn(tx, Ship{Name: name, Heat: 9}).Entity))
		}
	})
	c.shows("Main/Things/S/Gun", "heat", "1.0")
	c.shows("Main/Things/T/Gun", "heat", "2.0")
}

func TestSetRootForAMultiplayerOnABranch(t *testing.T) {
	// The root is a scene with RPCs of its own, or a plain node above one.
	for root, level := range map[string]string{"Level": "Level", "Branch": "Branch/Level"} {
		t.Run(root, func(t *testing.T) {
			type Pull struct{}
			r := bareRig(t, gameManifest)
			r.project.SetRoot(root)
			r.project.Mount("res://hall.tscn", level)
			walkers, _ := r.walkers()
			pulls, banners := listen[Pull](r, r.rpc(level, "pull")), event[Announce](r, r.rpc(level, "banner"))
			r.serve()
			spawn(r, walkers, Walker{v2(1, 2)})

			c := r.launch()
			c.Do(`
				var branch := Node.new()
				branch.name = "Branch"
				root.add_child(branch)
				get_tree().set_multiplayer(SceneMultiplayer.new(), "/root/` + root + `")
				(branch if "` + root + `" == "Branch" else root).add_child(load("res://hall.tscn").instantiate())
				Net.join(node("` + root + `").multiplayer, "` + r.Addr.String() + `")`)
			c.shows(level+"/Things/W", "position", "Vector2(1, 2)")
			c.Do(`node("` + level + `").pull.rpc_id(1)`)
			r.Wait("the call comes", func() bool { return len(pulls.all()) == 1 })
			r.Do(func(tx *deemster.Tx) { banners.Emit(tx, Announce{"hello"}) })
			c.Wait(`Net.heard == ["in hall", "+W", "banner hello"]`)
		})
	}
}
