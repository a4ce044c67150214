package main

import (
	"errors"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/roomtest"
)

func TestTheServerJudgesTheHolder(t *testing.T) {
	room := roomtest.Open(t, newGame())
	holder, other := room.Join(), room.Join()
	room.Step(1)
	var ball deemster.Ref[Ball]
	room.Do(func(tx *deemster.Tx) {
		for ball.Entity = range holder.Seen(tx) {
			break
		}
	})
	want := func(what string, err, code error) {
		t.Helper()
		if !errors.Is(err, code) {
			t.Errorf("%s: got %v, want %v", what, err, code)
		}
	}
	claim := deemster.Claim{Entity: ball.Entity}
	want("a claim", room.Ask(holder, claim), nil)
	held := roomtest.Row(room, ball)
	room.Step(2)

	want("a claim straight after", room.Ask(other, claim), check.CodeCooldown)
	want("another's report", room.Report(other, ball.Entity, "Velocity", Ball{}), deemster.CodeAuthority)
	want("a ball off the court", room.Report(holder, ball.Entity, "Position", Ball{Position: geom.Vec2{X: 571, Y: 300}}), deemster.CodeBounds)
	want("too hard a throw", room.Report(holder, ball.Entity, "Velocity", Ball{Velocity: geom.Vec2{X: 900, Y: 900}}), check.CodeMagnitude)
	if now := roomtest.Row(room, ball); now != held {
		t.Errorf("the held ball went from %+v to %+v", held, now)
	}
	room.Step(15)
	want("a claim after half a second", room.Ask(other, claim), nil)
}

func TestARollingBallStaysOnTheCourtAndNeverStops(t *testing.T) {
	court := geom.Box2{Min: geom.Vec2{X: 30, Y: 30}, Max: geom.Vec2{X: 570, Y: 570}}
	for _, velocity := range []geom.Vec2{{}, {X: 1200}, {X: -840, Y: -840}} {
		ball := Ball{Position: court.Min, Velocity: velocity}
		for range 30 * 60 {
			if ball.roll(1.0 / 30); !court.Contains(ball.Position) {
				t.Fatalf("thrown at %v, it reached %v", velocity, ball.Position)
			}
		}
		if speed := ball.Velocity.Len(); speed < 159 || speed > 161 {
			t.Errorf("thrown at %v, its speed after a minute is %v", velocity, speed)
		}
	}
}
