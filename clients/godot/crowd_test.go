package godot_test

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/clients/internal/crowdtest"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/netsim"
	"github.com/deemster/deemster/internal/testkit/simtest"
)

// A record that is decoded wrongly spoils every later one, so the last positions test them all.
func TestCrowdConverges(t *testing.T) {
	t.Parallel()
	game, moving := newProving(), true
	walkers := crowdtest.AddWalkers(game.Game, &moving)
	walkers.SlowBeyond(80, 5)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		walkers.SpawnAvatar(tx, peer, crowdtest.Walker{})
		return nil
	})
	r := newRig(t, false, game, deemster.Config{})
	r.join("a", r.path(netsim.Conditions{Delay: 30 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.1, Duplicate: 0.05}).Addr())
	r.Wait("vars.a.calls.size() > 15000")

	want := map[uint64]geom.Vec2{}
	r.server.Do(func(*deemster.Tx) { moving = false })
	r.server.Do(func(tx *deemster.Tx) {
		for ref, row := range walkers.All(tx) {
			want[ref.ID(tx)] = row.Pos
		}
	})
	r.server.Wait("the client shows every walker where it stopped", func() bool {
		var got [][3]float64
		r.EvalInto("vars.a.all('Walker').map(func(e): return [e.id, e.shown.pos.x, e.shown.pos.y])", &got)
		for _, walker := range got {
			if want[uint64(walker[0])].Dist(geom.Vec2{X: walker[1], Y: walker[2]}) > 0.0075 {
				return false
			}
		}
		return len(got) == len(want)
	})
}

// TestCrowdCost logs what a snapshot of 500 moving entities costs, by replaying those of a simulated server.
func TestCrowdCost(t *testing.T) {
	t.Parallel()
	moving := true
	walking, running := newProving(), deemster.NewGame("runners")
	crowdtest.AddWalkers(walking.Game, &moving)
	crowdtest.AddRunners(running)
	recordings := map[string][]string{}
	for table, game := range map[string]*deemster.Game{"Walker": walking.Game, "Runner": running} {
		sim := simtest.Start(t, 1, game, nil)
		sim.Connect(client.New("")).Tap = func(message []byte) {
			recordings[table] = append(recordings[table], hex.EncodeToString(message))
		}
		sim.Tick(45)
	}
	text, err := json.Marshal(recordings)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "recordings.json")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Log(enginetest.Run(t, ".", "testdata/cost.gd", file))
}
