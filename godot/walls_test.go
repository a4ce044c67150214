package godot_test

import (
	"testing"

	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
)

func TestLevelsGiveTheWallsAndMarkersThatTheEngineHas(t *testing.T) {
	r := newRig(t)
	hall, cave := godot.Level2D(r.project, "res://hall.tscn"), godot.Level3D(r.project, "res://cave.tscn")
	r.serve()
	c := r.launch()
	c.Do(`
		Levels.open("hall")
		await get_tree().scene_changed
		await get_tree().physics_frame
		await get_tree().physics_frame
		var ray := PhysicsRayQueryParameters2D.create(scene.get_node("Red").position, scene.get_node("Flag").position, 2)
		vars.hit = scene.get_world_2d().direct_space_state.intersect_ray(ray)`)
	var engine [2]float64
	c.EvalInto("vars.hit.position", &engine)

	starts := hall.Group("starts")
	if len(hall.Markers) != 2 || len(starts) != 1 || starts[0].Path != "Red" || starts[0].Rotation != v3(0, 0, 0.5) {
		t.Fatalf("the markers are %+v", hall.Markers)
	}
	hit, blocked := hall.Space.Ray(starts[0].Position, hall.Markers[1].Position, geom.Filter{Mask: 2})
	if !blocked || hit.Body.Name != "Wall" || hit.Point.Dist(v2(engine[0], engine[1])) > 1e-3 {
		t.Errorf("the ray hit %+v, and the engine's at %v", hit, engine)
	}
	if len(cave.Markers) != 1 || cave.Markers[0].Position != v3(1, 2, 3) {
		t.Errorf("the markers are %+v", cave.Markers)
	}
}
