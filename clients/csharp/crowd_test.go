package csharp_test

import (
	"encoding/hex"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/clients/internal/crowdtest"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/testkit/dotnettest"
	"github.com/deemster/deemster/internal/testkit/simtest"
)

var replays = flag.Int("replays", 3, "how often to replay each crowd; the figures need about 100, for the compiler to warm up")

type (
	// Onlooker is the player in a crowd. It has all that a steady frame has: a prediction, a report, a change and an event.
	Onlooker struct {
		Pos   geom.Vec2 `deemster:"predict,step=0.01"`
		Look  float64   `deemster:"write=owner,angle,step=0.001"`
		Steps int
		Name  string
		Bag   deemster.List[int]
	}
	Stroll   struct{ Dir geom.Vec2 }
	Footfall struct{ Of deemster.Ref[Onlooker] }
)

// recordCrowd writes a file with a line of messages for each tick of a simulated server.
func recordCrowd(t *testing.T, addCrowd func(*deemster.Game)) string {
	t.Helper()
	game := deemster.NewGame("crowd")
	addCrowd(game)
	onlookers, footfalls := deemster.Declare[Onlooker](game), deemster.DeclareEvent[Footfall](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		onlookers.SpawnAvatar(tx, peer, Onlooker{Name: "onlooker", Bag: deemster.ListOf(1, 2)})
		return nil
	})
	deemster.HandleInput(onlookers, func(tx *deemster.Tx, self deemster.Ref[Onlooker], row *Onlooker, input Stroll) error {
		row.Pos = row.Pos.Add(input.Dir.Scale(tx.Delta()))
		row.Steps++
		footfalls.Emit(tx, Footfall{self})
		return nil
	})
	room := client.New("")
	client.Predict[Onlooker, Stroll](client.Declare[Onlooker](room), nil).Hold(Stroll{geom.Vec2{X: 1}})
	var lines strings.Builder
	sim := simtest.Start(t, 1, game, nil)
	sim.Connect(room).Tap = func(message []byte) { lines.WriteString(hex.EncodeToString(message) + " ") }
	for range 180 {
		sim.Tick(1)
		lines.WriteString("\n")
	}
	file := filepath.Join(t.TempDir(), "crowd")
	if err := os.WriteFile(file, []byte(lines.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// The runtimes take turns, since the test also logs what a frame costs.
func TestASteadyFrameOfACrowdAllocatesNothing(t *testing.T) {
	t.Parallel()
	moving := true
	walkers := recordCrowd(t, func(game *deemster.Game) { crowdtest.AddWalkers(game, &moving) })
	runners := recordCrowd(t, crowdtest.AddRunners)
	for _, runtime := range []dotnettest.Runtime{dotnettest.DotNet, dotnettest.Mono} {
		t.Logf("%s:\n%s", runtime, runtime.Run(t, "ReplaysCrowds", walkers, runners, *replays))
	}
}
