package main

import (
	"fmt"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/testkit/dotnettest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

// The C# side is BallScenario, in clients/csharp/tests.
func TestTheBallPassesFromCSharpToGoAndBack(t *testing.T) {
	t.Parallel()
	dotnettest.Build(t)
	server := servetest.Start(t, newGame(), deemster.Config{})
	room := client.New("ball")
	balls := client.Declare[Ball](room)
	var ball client.Entity[Ball]
	spawned := false
	balls.OnSpawn(func(entity client.Entity[Ball]) { ball, spawned = entity, true })
	must(t, room.Connect(server.Addr.String()))
	t.Cleanup(room.Close)
	until := func(what string, holds func() bool) {
		t.Helper()
		server.Wait(what, func() bool {
			room.Update()
			return spawned && holds()
		})
	}
	heldAt := func(place float64) {
		t.Helper()
		until(fmt.Sprint("C# holds the ball at ", place), func() bool {
			return ball.Holder() != 0 && !ball.HasStateAuthority() && ball.Shown().Position.Dist(geom.Vec2{X: place, Y: place}) < 0.01
		})
	}

	csharp := dotnettest.DotNet.Start(t, "PassesTheBall", server.Addr)
	heldAt(100)
	claiming := false
	until("Go has taken it", func() bool {
		if !claiming && !ball.HasStateAuthority() {
			claiming = true
			must(t, ball.Claim(func(error) { claiming = false })) // it is refused while the ball is safe
		}
		return ball.HasStateAuthority()
	})
	must(t, ball.Set(func(row *Ball) { row.Position = geom.Vec2{X: 200, Y: 200} }))
	heldAt(300)
	csharp.Send("release")
	until("the server rolls it on", func() bool {
		return ball.Holder() == 0 && ball.Shown().Position.Dist(geom.Vec2{X: 300, Y: 300}) > 20
	})
	csharp.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
