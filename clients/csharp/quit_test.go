package csharp_test

import (
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/dotnettest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

func TestAGameThatQuitsKeepsItsSeatAndItsLastReport(t *testing.T) {
	t.Parallel()
	type Quitter struct {
		Runs int `deemster:"write=owner"`
	}
	game := deemster.NewGame("quitters")
	quitters := deemster.Declare[Quitter](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		quitters.SpawnAvatar(tx, peer, Quitter{})
		return nil
	})
	dotnettest.Build(t)
	server := servetest.Start(t, game, deemster.Config{Limits: deemster.Limits{Grace: 5 * time.Minute}})
	total := 0
	for _, scheme := range []string{"", "ws://"} {
		folder := t.TempDir()
		for run := range 2 {
			dotnettest.DotNet.Run(t, "ReportsAndQuits", scheme+server.Addr.String(), folder, run)
			total++
			server.Wait("the last report has arrived", func() bool {
				sum := 0
				server.Do(func(tx *deemster.Tx) {
					for _, row := range quitters.All(tx) {
						sum += row.Runs
					}
				})
				return sum == total
			})
		}
	}
}
