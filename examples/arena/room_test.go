package main

import (
	"errors"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
	"github.com/deemster/deemster/internal/godot/level"
	godotmanifest "github.com/deemster/deemster/internal/godot/manifest"
	"github.com/deemster/deemster/internal/roomtest"
)

// A room is the arena's rules, with no protocol and a clock that the test turns.
type room struct {
	*roomtest.Room
	*arena
	t *testing.T
}

func open(t *testing.T) room {
	a := newArena()
	space, markers, err := level.Load[geom.Vec2](sure(godotmanifest.Parse(manifest)), "res://world/level.tscn")
	if err != nil {
		t.Fatal(err)
	}
	a.level.Space = space // as serving would
	for _, marker := range markers {
		a.level.Markers = append(a.level.Markers, godot.Marker[geom.Vec2](marker))
	}
	return room{roomtest.Open(t, a.game), a, t}
}

// duel starts a match between two players who stand in reach of each other, off the hill.
func duel(t *testing.T) (r room, onRed, onBlue deemster.Peer) {
	r = open(t)
	onRed, onBlue = r.Join(), r.Join()
	r.ask(onRed, SetReady{true}, nil)
	r.ask(onBlue, SetReady{true}, nil)
	r.Step(1)
	r.edit(onRed, func(p player) { p.Position = at(-250, 0) })
	r.edit(onBlue, func(p player) { p.Position = at(-200, 0) })
	return r, onRed, onBlue
}

func (r room) ask(from deemster.Peer, request any, want error) {
	r.t.Helper()
	if err := r.Ask(from, request); !errors.Is(err, want) {
		r.t.Fatalf("%T%+[1]v gave %v, want %v", request, err, want)
	}
}

func (r room) pass(d time.Duration) { r.Step(int(d * tickRate / time.Second)) }

func (r room) edit(peer deemster.Peer, change func(player)) {
	r.Do(func(tx *deemster.Tx) { change(sure(r.player(tx, peer))) })
}

// rows is a copy of a player's rows.
func (r room) rows(peer deemster.Peer) (rows player) {
	r.edit(peer, func(p player) {
		rows = player{peer, new(*p.Member), new(*p.Record), new(*p.Fighter), new(*p.Health), new(*p.Energy), new(*p.Abilities), new(*p.Loadout), new(*p.Wallet)}
	})
	return rows
}

func (r room) match() (match Match) {
	r.Do(func(tx *deemster.Tx) { match = *sure(r.matches.Only(tx)) })
	return match
}

func (r room) attack(from, target deemster.Peer, power int, want error) {
	r.t.Helper()
	ask := Attack{Weapon: r.rows(from).Equipped, Power: power, Aim: r.rows(target).Position}
	r.Do(func(tx *deemster.Tx) { ask.Target = r.fighters.AvatarRef(tx, target) })
	r.ask(from, ask, want)
}

func refs[T any](r room, table *deemster.Table[T]) (all []deemster.Ref[T]) {
	r.Do(func(tx *deemster.Tx) {
		for ref := range table.All(tx) {
			all = append(all, ref)
		}
	})
	return all
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}
