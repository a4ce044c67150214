package cheat_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/cli/cheat"
	"github.com/deemster/deemster/internal/protocol/native/dial"
	"github.com/deemster/deemster/internal/protocol/native/dynclient"
	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

type Pot struct{ Gold int }

type Bet struct {
	Pot    deemster.Ref[Pot]
	Amount int8 `deemster:"min=1"`
}

func TestItTellsEveryKindOfLieOverASocket(t *testing.T) {
	game := deemster.NewGame("pots")
	game.SetTickRate(120)
	pots := deemster.Declare[Pot](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		pots.SpawnAvatar(tx, peer, Pot{})
		return nil
	})
	var heard sync.Map
	deemster.Handle(game, func(*deemster.Tx, deemster.Peer, Bet) error {
		heard.Store("accepted", true)
		return nil
	}).Limit(100, time.Second)
	game.OnRefusal(func(_ *deemster.Tx, entry deemster.AuditEntry) error {
		heard.Store(fmt.Sprint(entry.Request, " ", entry.Refusal.Code), true)
		return nil
	})
	server := servetest.Start(t, game, deemster.Config{})

	mind, c, start := cheat.New(1), dynclient.On(new(mirror.Session)), time.Now()
	connect, err := dial.To(server.Addr.String())
	if err == nil {
		err = c.Connect(connect)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer c.Leave()
	for _, want := range []string{"accepted", "Bet gone", "Bet bounds", "Bet malformed", "Bet rate", "Pot report authority"} {
		server.Wait("the server has seen "+want, func() bool {
			if c.Update(time.Since(start)); c.Status == mirror.Connected && c.Answered() {
				for range 10 {
					_ = mind.Next(cheat.ViewOf(c)).Play(c)
				}
			}
			_, seen := heard.Load(want)
			return seen
		})
	}
}
