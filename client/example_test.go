package client_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/geom"
)

// The server and the client share these types, and the function walk.
type (
	Hero struct {
		Pos  geom.Vec2 `deemster:"predict,step=0.01"`
		Gold int       `deemster:"see=owner"`
	}
	Ball struct {
		Pos geom.Vec2 `deemster:"write=holder"`
	}
	Move  struct{ Dir geom.Vec2 }
	Spend struct{ Gold int }
	Quote struct{ Item string }
	Price struct{ Gold int }
)

func walk(hero *Hero, move Move, dt float64) {
	hero.Pos = hero.Pos.Add(move.Dir.Limit(1).Scale(5 * dt))
}

func newGame() *deemster.Game {
	game := deemster.NewGame("quest")
	heroes, balls := deemster.Declare[Hero](game), deemster.Declare[Ball](game)
	balls.Share(nil)
	game.OnStart(func(tx *deemster.Tx) error {
		balls.Spawn(tx, Ball{})
		return nil
	})
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		heroes.SpawnAvatar(tx, peer, Hero{Gold: 10})
		return nil
	})
	deemster.HandleInput(heroes, func(tx *deemster.Tx, _ deemster.Ref[Hero], hero *Hero, move Move) error {
		walk(hero, move, tx.Delta())
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Spend) error {
		hero, err := heroes.Avatar(tx, from)
		if err != nil {
			return err
		}
		return check.Spend(&hero.Gold, ask.Gold)
	}).TellRefusals()
	deemster.HandleQuery(game, func(_ *deemster.Tx, _ deemster.Peer, ask Quote) (Price, error) { return Price{len(ask.Item)}, nil })
	return game
}

// host serves the game in this process, and has a room join it.
func host(room *client.Room) (stop func()) {
	local, done := new(deemster.Local), make(chan error)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		done <- deemster.Serve(ctx, newGame(), deemster.Config{Listen: "127.0.0.1:0", Local: local, Log: slog.New(slog.DiscardHandler)})
	}()
	must(room.ConnectLocal(local))
	return func() {
		room.Close()
		cancel()
		must(<-done)
	}
}

// playUntil stands for a game's loop.
func playUntil(room *client.Room, done func() bool) {
	for room.Status() != client.Closed && !done() {
		time.Sleep(time.Second / 120)
		room.Update()
	}
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	room := client.New("quest")
	heroes := client.Declare[Hero](room)
	heroes.OnSpawn(func(hero client.Entity[Hero]) { fmt.Println("a hero with", hero.State().Gold, "gold") })
	heroes.OnChange(func(hero client.Entity[Hero], old Hero) { fmt.Println("from", old.Gold, "to", hero.State().Gold) })
	defer host(room)()
	playUntil(room, func() bool { _, found := heroes.Mine(); return found })

	for range 2 {
		settled := false
		must(client.Ask(room, Spend{Gold: 7}, func(err error) {
			fmt.Println("outcome:", err)
			settled = true
		}))
		playUntil(room, func() bool { return settled })
	}
	// Output:
	// a hero with 10 gold
	// from 10 to 3
	// outcome: <nil>
	// outcome: resource
}

func ExamplePredict() {
	room := client.New("quest")
	heroes := client.Declare[Hero](room)
	controls := client.Predict(heroes, walk)
	defer host(room)()
	playUntil(room, func() bool { _, found := heroes.Mine(); return found })

	hero, _ := heroes.Mine()
	controls.Hold(Move{Dir: geom.Vec2{X: 1}})
	playUntil(room, func() bool { return hero.Shown().Pos.X > 0 })
	fmt.Println("it moves on the screen while the server has it at", hero.State().Pos.X)
	// Output: it moves on the screen while the server has it at 0
}

func ExampleDeclareQuery() {
	room := client.New("quest")
	quotes := client.DeclareQuery[Quote, Price](room)
	defer host(room)()
	playUntil(room, func() bool { return room.Status() == client.Connected })

	answered := false
	must(quotes.Ask(Quote{Item: "sword"}, func(price Price, err error) {
		fmt.Println(price.Gold, err)
		answered = true
	}))
	playUntil(room, func() bool { return answered })
	// Output: 5 <nil>
}

func ExampleEntity_Claim() {
	room := client.New("quest")
	balls := client.Declare[Ball](room)
	var ball client.Entity[Ball]
	balls.OnSpawn(func(spawned client.Entity[Ball]) { ball = spawned })
	defer host(room)()
	playUntil(room, func() bool { return ball != client.Entity[Ball]{} })

	kick := func(row *Ball) { row.Pos.X = 3 }
	fmt.Println(ball.Set(kick))
	must(ball.Claim(nil))
	playUntil(room, ball.HasStateAuthority)
	must(ball.Set(kick))
	playUntil(room, func() bool { return ball.State() == ball.Shown() })
	fmt.Println("the server has it at", ball.State().Pos.X)
	// Output:
	// Ball.Pos is not this client's to write
	// the server has it at 3
}
