package main

import (
	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
)

// Scenery is a piece of the level, for the page to draw and to predict against. The Godot client has the scene
// itself. A piece is sent as its bounds, so the level's walls must be upright rectangles and its hill a circle.
type Scenery struct {
	// Kind is "wall", "hill", or a group in spawnGroups.
	Kind     string
	Min, Max geom.Vec2
}

var spawnGroups = [...]string{red: "red_spawn", blue: "blue_spawn"}

func (a *arena) declareScenery() {
	scenery := deemster.Declare[Scenery](a.game)
	a.game.OnStart(func(tx *deemster.Tx) error {
		for body := range a.level.Space.Bodies() {
			kind, box := "wall", body.Shape.Bounds()
			if body.Area {
				kind = "hill"
			}
			scenery.Spawn(tx, Scenery{kind, box.Min, box.Max})
		}
		for _, group := range spawnGroups {
			for _, marker := range a.level.Group(group) {
				scenery.Spawn(tx, Scenery{group, marker.Position, marker.Position})
			}
		}
		return nil
	})
}
