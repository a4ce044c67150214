package geom_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/deemster/deemster/geom"
)

func TestCastsAgreeWithBruteForce(t *testing.T) {
	property(t, "ray2", func(t *testing.T, d dice) { castsAgree[geom.Vec2](t, d, 14, 100, true) })
	property(t, "ray3", func(t *testing.T, d dice) { castsAgree[geom.Vec3](t, d, 6, 60, true) })
	property(t, "sweep2", func(t *testing.T, d dice) { castsAgree[geom.Vec2](t, d, 20, 40, false) })
	property(t, "sweep3", func(t *testing.T, d dice) { castsAgree[geom.Vec3](t, d, 9, 25, false) })
}

func castsAgree[V geom.Vector[V]](t *testing.T, d dice, reach float64, casts int, rays bool) {
	var origin V
	level := scatter[V](d, 30, reach)
	space := newSpace(t, bodiesOf(level)...)
	hits := 0
	for range casts {
		from, to := vector[V](d, -reach, reach), vector[V](d, -reach, reach)
		if d.IntN(4) == 0 {
			along, axis := from.Array(), d.IntN(3)
			along[axis] = to.Array()[axis]
			to = geom.FromArray[V](along)
		}
		moving := capsuleTwin("ray", origin, origin, 0)
		hit, blocked := space.Ray(from, to, geom.Filter{})
		if !rays {
			moving = anyShape[V](d)
			hit, blocked = space.Sweep(moving.shape, from, to, geom.Filter{})
		}
		free := to.Sub(from)
		if blocked {
			hits++
			i, _ := strconv.Atoi(hit.Body.Name)
			checkHit(t, moving, level[i], from, to, hit)
			if hit.Dist < 1e-4 {
				continue
			}
			free = free.Limit(hit.Dist - 1e-4)
		}
		start := moving.at(from).model
		for i, body := range level {
			centre := lift(body.shape.Bounds().Centre())
			if pointToSegment(centre, lift(from), lift(from.Add(free))) > 8 {
				continue // further than two shapes reach
			}
			// What starts on a surface is free to leave it.
			if g := gapOnWay(start, body.model, lift(free)); g < -touching || g < touching && !leaves(start, body.model, lift(free)) {
				t.Fatalf("%s from %v to %v passed body %d, a %s, with a gap of %g", moving.kind, from, to, i, body.kind, g)
			}
		}
	}
	if hits == 0 {
		t.Fatal("nothing was hit, so the level tests too little")
	}
}

// leaves reports whether a starts on b's surface and goes no deeper.
func leaves(a, b model, motion geom.Vec3) bool {
	return a.radius+b.radius > 0 && math.Abs(gap(a, b)) < touching && gapOnWay(a, b, motion) > -touching
}

func checkHit[V geom.Vector[V]](t *testing.T, moving, body twin[V], from, to V, hit geom.Hit[V]) {
	t.Helper()
	near(t, "the hit's point", hit.Point, from.MoveToward(to, hit.Dist), 1e-9)
	if g := gap(moving.at(hit.Point).model, body.model); g > 1e-7 || hit.Dist > 0 && g < -1e-7 {
		t.Fatalf("%s from %v to %v stopped %g from a %s", moving.kind, from, to, g, body.kind)
	}
	if hit.Dist == 0 {
		return
	}
	if math.Abs(hit.Normal.Len()-1) > 1e-9 || hit.Normal.Dot(to.Sub(from)) > 1e-4 {
		t.Fatalf("%s from %v to %v met a %s with the normal %v", moving.kind, from, to, body.kind, hit.Normal)
	}
	// Only along a true normal does the gap grow as fast as the shape backs off. A second piece could be in the way.
	concave := map[string]bool{"polygon": true, "segments": true, "mesh": true}
	if !concave[moving.kind] && !concave[body.kind] {
		if g := gap(moving.at(hit.Point.Add(hit.Normal)).model, body.model); math.Abs(g-1) > 1e-4 {
			t.Fatalf("%s from %v to %v: one normal %v back from a %s, the gap is %g", moving.kind, from, to, hit.Normal, body.kind, g)
		}
	}
}

func TestNoRaySlipsThroughASeam(t *testing.T) {
	property(t, "terrain", func(t *testing.T, d dice) {
		const n = 8
		offset := vector[geom.Vec3](d, -1, 1).Scale(math.Pow(10, float64(d.IntN(7))))
		var grid [n][n]geom.Vec3
		for x := range n {
			for z := range n {
				grid[x][z] = xyz(float64(x), d.between(0, 0.4), float64(z)).Add(offset)
			}
		}
		var faces []geom.Vec3
		for x := range n - 1 {
			for z := range n - 1 {
				faces = append(faces, grid[x][z], grid[x+1][z], grid[x][z+1], grid[x+1][z], grid[x+1][z+1], grid[x][z+1])
			}
		}
		space := spaceOf(t, geom.Mesh(faces))
		for range 200 {
			x, z := 1+d.IntN(n-3), 1+d.IntN(n-3)
			seam := grid[x+1][z].Lerp(grid[x+d.IntN(2)][z+1], d.between(0, 1))
			up := xyz(d.between(-1, 1), 5, d.between(-1, 1)).Scale(math.Pow(10, float64(d.IntN(4))))
			hit, blocked := space.Ray(seam.Add(up), seam.Sub(up), geom.Filter{})
			if !blocked {
				t.Fatalf("a ray along %v slipped through at %v", up, seam)
			}
			near(t, "the hit's point", hit.Point, seam, 1e-4)
		}
	})
}

func TestRaysMeetCylindersAndBoundaries(t *testing.T) {
	property(t, "cylinder", func(t *testing.T, d dice) {
		turn, centre := geom.FromEuler(vector[geom.Vec3](d, -3, 3)), vector[geom.Vec3](d, -9, 9)
		place := func(p geom.Vec3) geom.Vec3 { return turn.Rotate(p).Add(centre) }
		space := spaceOf(t, geom.Cylinder(place(xyz(0, 0, -1)), place(xyz(0, 0, 1)), 2))
		for range 30 {
			out, level := lift(geom.FromAngle(d.between(0, 7))), xyz(0, 0, 1.8*d.Float64()-0.9)
			hit, _ := space.Ray(place(level.Add(out.Scale(9))), place(level), geom.Filter{})
			near(t, "the side", hit.Point, place(level.Add(out.Scale(2))), 0.01)
			hit, _ = space.Ray(place(out.Add(xyz(0, 0, 9))), place(out), geom.Filter{})
			near(t, "the end", hit.Point, place(out.Add(xyz(0, 0, 1))), 1e-6)
			near(t, "the end's normal", hit.Normal, turn.Rotate(xyz(0, 0, 1)), 1e-6)
		}
	})
	property(t, "boundary2", boundaryAgrees[geom.Vec2])
	property(t, "boundary3", boundaryAgrees[geom.Vec3])
}

func boundaryAgrees[V geom.Vector[V]](t *testing.T, d dice) {
	point, normal := vector[V](d, -9, 9), vector[V](d, -1, 1).Add(lower[V](xyz(0.01, 0, 0))).Unit()
	space := spaceOf(t, geom.Boundary(point, normal))
	for range 100 {
		from, to := vector[V](d, -500, 500), vector[V](d, -500, 500)
		if d.IntN(2) == 0 {
			from = point.Add(normal.Scale(d.between(0.5, 9))) // over the middle, where the diagonals of the face cross
		}
		above, after := from.Sub(point).Dot(normal), to.Sub(point).Dot(normal)
		if math.Abs(above) < 1e-3 || math.Abs(after) < 1e-3 {
			continue
		}
		hit, blocked := space.Ray(from, to, geom.Filter{})
		if blocked != (above < 0 || after < 0) {
			t.Fatalf("a ray from height %g to %g: blocked is %v", above, after, blocked)
		}
		if blocked && above > 0 {
			near(t, "the hit's point", hit.Point, from.Lerp(to, above/(above-after)), 1e-3)
			near(t, "the normal", hit.Normal, normal, 1e-6)
		}
	}
}
