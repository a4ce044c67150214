package godot_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
)

func TestCallsOnAutoloadsStaticNodesAndInheritedMethods(t *testing.T) {
	onBothTransports(t, func(t *testing.T, over transport) {
		type (
			Wave      struct{ Text string }
			Inherited struct{ Text string }
		)
		r := newRig(t)
		say, wave, inherited := r.rpc("Calls", "say"), r.rpc("Main", "wave"), r.rpc("/root/Calls", "inherited")
		said, waved, passed := listen[Say](r, say), listen[Wave](r, wave), listen[Inherited](r, inherited)
		says, waves, passes := event[Say](r, say), event[Wave](r, wave), event[Inherited](r, inherited)
		announcements := event[Announce](r, r.rpc("Calls", "announce"))
		r.serve()
		c, other := r.joinOver(over), r.joinOver(over)

		// The first call of a node carries its path, and later ones the id that the server confirmed.
		for range 2 {
			c.send(`Calls.say.rpc_id(1, "a")`, `scene.wave.rpc("b")`, `Calls.inherited.rpc_id(1, "c")`)
		}
		same(t, said.all(), Say{"a"}, Say{"a"})
		same(t, waved.all(), Wave{"b"}, Wave{"b"})
		same(t, passed.all(), Inherited{"c"}, Inherited{"c"})

		r.Do(func(tx *deemster.Tx) {
			says.Emit(tx, Say{"d"})
			waves.EmitTo(tx, c.peer, Wave{"e"})
			passes.EmitExcept(tx, c.peer, Inherited{"f"})
			announcements.Emit(tx, Announce{"g"})
		})
		c.hears("say d from 1", "wave e", "announce g")
		other.hears("say d from 1", "inherited f", "announce g")
		r.refusedNothing()
	})
}

func TestCallsOnSpawnedNodesNameTheirRow(t *testing.T) {
	type (
		Kick struct {
			Crate deemster.Ref[Crate]
			Force int
		}
		Dent Kick
	)
	r := newRig(t)
	crates, scene := r.crates()
	dents := event[Dent](r, scene.Node(".").RPC("dent"))
	godot.Request[Kick](scene.Node(".").RPC("kick"))
	deemster.Handle(r.game, func(tx *deemster.Tx, _ deemster.Peer, kick Kick) error {
		dents.Emit(tx, Dent(kick))
		if kick.Force > 9 {
			return kick.Crate.Remove(tx)
		}
		return nil
	})
	r.serve()
	c := r.join()
	spawn(r, crates, Crate{Name: "A"})
	spawn(r, crates, Crate{Name: "B"})
	c.hears("+A", "+B")

	c.send(`node("Main/Things/B").kick.rpc_id(1, 3)`, `node("Main/Things/A").kick.rpc_id(1, 10)`)
	c.hears("B dent 3", "A dent 10", "-A")

	// The name comes back as another node, within one tick of being called, removed and spawned again.
	r.Do(func(tx *deemster.Tx) {
		brief := crates.Spawn(tx, Crate{Name: "A"})
		dents.Emit(tx, Dent{brief, 1})
		sure(brief.Remove(tx))
		dents.Emit(tx, Dent{crates.Spawn(tx, Crate{Name: "A"}), 2})
	})
	c.hears("+A", "A dent 1", "-A", "+A", "A dent 2")
	c.send(`node("Main/Things/A").kick.rpc_id(1, 4)`)
	c.hears("A dent 4")
	r.refusedNothing()
}

func TestANodeWithAnOwnerTakesCallsFromItAlone(t *testing.T) {
	type Honk struct{}
	r := newRig(t)
	_, scene := r.pilots()
	honks := listen[Honk](r, scene.Node(".").RPC("honk"))
	r.serve()
	owner, other := r.join(), r.join()
	for _, c := range []*client{owner, other} {
		c.send(fmt.Sprintf("node(%q).honk.rpc_id(1)", owner.body()))
	}
	same(t, honks.all(), Honk{})
	if entry := r.refused(deemster.CodeAuthority); entry.Peer != other.peer {
		t.Errorf("refused %+v", entry)
	}
}

func TestDefaultArgumentsMayBeLeftOutBothWays(t *testing.T) {
	type (
		Order struct {
			Item  string
			Count int
			At    geom.Vec2
			Rush  bool
		}
		Short struct {
			Count int
			Item  string
		}
	)
	r := newRig(t)
	orders := listen[Order](r, r.rpc("Calls", "order"))
	shorts := event[Short](r, r.rpc("Calls", "order", "Item", "Count"))
	r.serve()
	c := r.join()
	c.send(`Calls.order.rpc_id(1, "a")`, `Calls.order.rpc_id(1, "b", 7)`, `Calls.order.rpc_id(1, "c", 8, Vector2.ONE, false)`)
	c.send(`Calls.order.rpc_id(1)`, `Calls.order.rpc_id(1, "d", 8, Vector2.ONE, false, "spare")`)
	at := geom.Vec2{X: 3, Y: 4}
	same(t, orders.all(), Order{"a", 2, at, true}, Order{"b", 7, at, true}, Order{"c", 8, geom.Vec2{X: 1, Y: 1}, false})
	r.Wait("both bad calls are refused", func() bool { return len(r.Refusals(deemster.CodeMalformed)) == 2 })

	r.Do(func(tx *deemster.Tx) { shorts.Emit(tx, Short{5, "e"}) })
	c.hears("order e 5 (3.0, 4.0) true")
}

func TestFieldsPastTheArgumentsFillARestParameter(t *testing.T) {
	type Total struct {
		Label string
		A, B  int
	}
	r := newRig(t)
	asked, totals := listen[Total](r, r.rpc("Calls", "total")), event[Total](r, r.rpc("Calls", "total"))
	r.serve()
	c := r.join()
	c.send(`Calls.total.rpc_id(1, "up", 1, 2)`)
	same(t, asked.all(), Total{"up", 1, 2})
	r.Do(func(tx *deemster.Tx) { totals.Emit(tx, Total{"down", 3, 4}) })
	c.hears("total down [3, 4]")
}

// Count is a distinct message for each M.
type Count[M any] struct{ N int }

func echoCount[M any](r *rig, method string) {
	counts := event[Count[M]](r, r.rpc("Calls", method))
	godot.Request[Count[M]](r.rpc("Calls", method))
	deemster.Handle(r.game, func(tx *deemster.Tx, from deemster.Peer, ask Count[M]) error {
		counts.EmitTo(tx, from, Count[M]{ask.N + 1})
		return nil
	})
}

func bindEveryMode(r *rig) {
	echoCount[int8](r, "reliable_0")
	echoCount[int16](r, "reliable_3")
	echoCount[int32](r, "ordered_0")
	echoCount[int64](r, "ordered_2")
	echoCount[uint8](r, "unreliable_0")
	echoCount[uint16](r, "unreliable_1")
}

func TestEveryModeAndChannelGoesBothWays(t *testing.T) {
	onBothTransports(t, func(t *testing.T, over transport) {
		r := newRig(t)
		bindEveryMode(r)
		r.serve()
		r.joinOver(over).Do(`
			for method in ["reliable_0", "reliable_3", "ordered_0", "ordered_2", "unreliable_0", "unreliable_1"]:
				for n in [10, 20]: # before and after the server's path is confirmed
					while Calls.counts.get(method) != n + 1:
						Calls.rpc_id(1, method, n)
						await get_tree().process_frame`)
		r.refusedNothing()
	})
}

func TestAnEventTravelsInTheModeAndChannelOfItsRPC(t *testing.T) {
	r := newRig(t)
	bindEveryMode(r)
	r.serve()
	// With its multiplayer's polling off, the client reads its ENet host itself, which tells channel and flags.
	c := r.join(`vars.channels = {}`)
	c.Do(`
		get_tree().multiplayer_poll = false
		var host: ENetConnection = multiplayer.multiplayer_peer.host
		var n := 10
		for method in ["reliable_0", "reliable_3", "ordered_0", "ordered_2", "unreliable_0", "unreliable_1"]:
			n += 2
			while not vars.channels.has(method):
				Calls.rpc_id(1, method, n)
				await get_tree().process_frame
				var event := host.service()
				while event[0] == ENetConnection.EVENT_RECEIVE:
					var flags: int = event[1].get_packet_flags()
					if event[1].get_packet().hex_encode().contains("0102%02x" % (n + 1)):
						vars.channels[method] = [event[3], flags & 3]
					event = host.service()`)
	// ENet's channel is one past Godot's. Flag 1 is reliable, and 2 unsequenced.
	want := "map[ordered_0:[1 0] ordered_2:[3 0] reliable_0:[0 1] reliable_3:[4 1] unreliable_0:[1 2] unreliable_1:[2 2]]"
	if got := fmt.Sprint(c.Eval("vars.channels")); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAClientWithOtherRPCsIsDisconnected(t *testing.T) {
	// In this manifest the client's method has another name, as if the project had changed since the import.
	stale := bytes.Replace(gameManifest, []byte(`"name":"cheer"`), []byte(`"name":"cheers"`), 1)
	for _, speaker := range []string{"client", "server"} {
		t.Run("the "+speaker+" calls first", func(t *testing.T) {
			r := newRigOn(t, stale)
			said, says := listen[Say](r, r.rpc("Calls", "say")), event[Say](r, r.rpc("Calls", "say"))
			r.serve()
			c := r.join()
			c.AllowErrors("checksum failed")
			if speaker == "client" {
				c.Do(`Calls.say.rpc_id(1, "hello")`)
			} else {
				r.Do(func(tx *deemster.Tx) { says.Emit(tx, Say{"hello"}) })
			}
			c.Wait(`Net.state == "closed" and Net.heard[-1] == "kicked: its RPCs differ from the server's manifest"`)
			if log := r.Log(); !strings.Contains(log, "import it again") || !strings.Contains(log, "node=Calls") {
				t.Error("the log does not name the node and the fix")
			}
			same(t, said.all())
		})
	}
}

func TestSendBytes(t *testing.T) {
	onBothTransports(t, func(t *testing.T, over transport) {
		type Packet struct{ Data []byte }
		r := newRig(t)
		packets := event[Packet](r, r.project.Bytes())
		godot.Request[Packet](r.project.Bytes())
		deemster.Handle(r.game, func(tx *deemster.Tx, from deemster.Peer, ask Packet) error {
			packets.EmitTo(tx, from, Packet{bytes.ToUpper(ask.Data)})
			return nil
		})
		r.serve()
		c, other := r.joinOver(over), r.joinOver(over)
		c.send(`multiplayer.send_bytes("one".to_utf8_buffer(), 1)`, `multiplayer.send_bytes("all".to_utf8_buffer())`,
			fmt.Sprintf(`multiplayer.send_bytes("aside".to_utf8_buffer(), %d)`, other.id))
		c.hears("bytes ONE from 1", "bytes ALL from 1")
		other.hears()
	})
}
