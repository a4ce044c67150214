package geom_test

import (
	"iter"
	"slices"
	"strconv"
	"testing"

	"github.com/deemster/deemster/geom"
)

func TestOverlapAgreesWithBruteForce(t *testing.T) {
	property(t, "plane", overlapAgrees[geom.Vec2])
	property(t, "space", overlapAgrees[geom.Vec3])
}

func overlapAgrees[V geom.Vector[V]](t *testing.T, d dice) {
	for range 200 {
		a, b := anyShape[V](d).at(vector[V](d, -2, 2)), anyShape[V](d)
		g := gap(a.model, b.model)
		if want := g < touching; geom.Overlap(a.shape, b.shape) != want || geom.Overlap(b.shape, a.shape) != want {
			t.Fatalf("Overlap is not %v with a gap of %g between\n%+v\n%+v", want, g, a, b)
		}
		p := vector[V](d, -2, 2)
		if g := gap(capsuleModel(lift(p), lift(p), 0), b.model); b.shape.Contains(p) != (g < touching) {
			t.Fatalf("Contains is wrong about %v, which is %g from %+v", p, g, b)
		}
		box := geom.Box3{Min: a.model.points[0], Max: a.model.points[0]}
		for _, p := range a.model.points {
			box = box.Union(geom.Box3{Min: p, Max: p})
		}
		box = box.Grow(a.model.radius)
		near(t, a.kind+"'s Min", a.shape.Bounds().Min, lower[V](box.Min), 1e-9)
		near(t, a.kind+"'s Max", a.shape.Bounds().Max, lower[V](box.Max), 1e-9)
	}
}

func TestPolygonWithAHole(t *testing.T) {
	outline := []geom.Vec2{
		xy(0, 0), xy(6, 0), xy(6, 0), xy(6, 6), xy(0, 6), xy(0, 0),
		xy(2, 2), xy(2, 4), xy(4, 4), xy(4, 2), xy(2, 2),
	}
	frame := geom.Polygon(outline...)
	clear(outline)
	for x := -1.0; x <= 7; x += 0.5 {
		for y := -1.0; y <= 7; y += 0.5 {
			want := min(x, y) >= 0 && max(x, y) <= 6 && (min(x, y) <= 2 || max(x, y) >= 4)
			if frame.Contains(xy(x, y)) != want {
				t.Errorf("Contains(%v, %v) is not %v", x, y, want)
			}
		}
	}
}

func TestFiltersChooseBodies(t *testing.T) {
	property(t, "plane", filtersAgree[geom.Vec2])
	property(t, "space", filtersAgree[geom.Vec3])
}

// filtersAgree compares a filtered query with asking each body that the filter should choose, without a tree.
func filtersAgree[V geom.Vector[V]](t *testing.T, d dice) {
	bodies := bodiesOf(scatter[V](d, 60, 8))
	for i := range bodies {
		bodies[i].Layers, bodies[i].Area = d.Uint32N(8)<<29, d.IntN(3) == 0
	}
	space := newSpace(t, bodies...)
	for range 20 {
		filter := geom.Filter{Mask: d.Uint32N(8) << 29, Kind: geom.Kind(d.UintN(3))}
		for range d.IntN(20) {
			filter.Ignore = append(filter.Ignore, strconv.Itoa(d.IntN(len(bodies))))
		}
		from, to := vector[V](d, -8, 8), vector[V](d, -8, 8)
		probe := anyShape[V](d).shape.At(from)
		var overlapping, containing []string
		nearest := -1.0
		for _, b := range bodies {
			switch {
			case filter.Kind == geom.Solids && b.Area, filter.Kind == geom.Areas && !b.Area,
				filter.Mask != 0 && filter.Mask&b.Layers == 0, slices.Contains(filter.Ignore, b.Name):
				continue
			}
			if geom.Overlap(probe, b.Shape) {
				overlapping = append(overlapping, b.Name)
			}
			if b.Shape.Contains(from) {
				containing = append(containing, b.Name)
			}
			if hit, ok := spaceOf(t, b.Shape).Ray(from, to, geom.Filter{}); ok && (nearest < 0 || hit.Dist < nearest) {
				nearest = hit.Dist
			}
		}
		sameNames(t, space.Overlapping(probe, filter), overlapping)
		sameNames(t, space.Containing(from, filter), containing)
		hit, blocked := space.Ray(from, to, filter)
		if blocked != (nearest >= 0) || blocked && (hit.Dist < nearest-1e-6 || hit.Dist > nearest+1e-6) {
			t.Fatalf("with %+v the ray ends at %v (%v), want %v", filter, hit.Dist, blocked, nearest)
		}
	}
}

func sameNames[V geom.Vector[V]](t *testing.T, bodies iter.Seq[geom.Body[V]], want []string) {
	t.Helper()
	var got []string
	for body := range bodies {
		got = append(got, body.Name)
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("found %v, want %v", got, want)
	}
}

func TestBodiesInOnePlace(t *testing.T) {
	space := spaceOf(t, slices.Repeat([]geom.Shape2{rect(0, 0, 1, 1)}, 1000)...)
	found := space.Containing(xy(1, 1), geom.Filter{})
	var all []string
	for body := range space.Bodies() {
		all = append(all, body.Name)
	}
	if len(all) != 1000 || all[999] != "999" {
		t.Fatalf("Bodies yields %v", all)
	}
	sameNames(t, found, all)
	calls := 0
	found(func(geom.Body[geom.Vec2]) bool { calls++; return false })
	if calls != 1 {
		t.Errorf("yield was called %d times after it asked to stop", calls-1)
	}
}
