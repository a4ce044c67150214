package geom_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/deemster/deemster/geom"
)

var notFinite = []float64{math.NaN(), math.Inf(1), math.Inf(-1)}

func TestInvalidShapes(t *testing.T) {
	o, one := geom.Vec3{}, xyz(1, 1, 1)
	plane := []geom.Shape2{{}, geom.Polygon(), geom.Circle(xy(0, 0), -1), geom.Segments([]geom.Vec2{{}})}
	space := []geom.Shape3{
		{}, geom.Hull[geom.Vec3](), geom.Mesh(nil), geom.Mesh([]geom.Vec3{o, one}), geom.Cylinder(o, o, 1),
		geom.Boundary(o, o), geom.Box3{Min: one}.Shape(), geom.Sphere(xyz(2e9, 0, 0), 1),
	}
	for _, x := range notFinite {
		p, q := xy(0, x), xyz(0, 0, x)
		plane = append(plane,
			geom.Circle(p, 1), geom.Circle(xy(0, 0), x), geom.Segment(xy(0, 0), p), rect(0, 0, 1, x), rect(0, 0, 1, 1).At(p),
			geom.Polygon(xy(0, 0), xy(1, 0), p), geom.Segments([]geom.Vec2{{}, p}), geom.RotatedBox2(xy(0, 0), xy(1, 1), x))
		space = append(space,
			geom.Capsule(o, q, 1), geom.Hull(o, q, one), geom.Mesh([]geom.Vec3{o, one, q}), geom.Cylinder(o, one, x),
			geom.Boundary(q, one), geom.Boundary(o, q), geom.RotatedBox3(o, q, geom.Quat{}), geom.RotatedBox3(o, one, geom.Quat{W: x}))
	}
	checkInvalid(t, plane)
	checkInvalid(t, space)
}

func checkInvalid[V geom.Vector[V]](t *testing.T, shapes []geom.Shape[V]) {
	t.Helper()
	var origin V
	var empty geom.Space[V]
	all, step := geom.Sphere(origin, 1e8), lower[V](xyz(1, 0, 0))
	for i, shape := range shapes {
		if _, err := geom.NewSpace(geom.Body[V]{Name: "crate", Shape: shape}); err == nil || !strings.Contains(err.Error(), "crate") {
			t.Errorf("%T %d: NewSpace returned %v", shape, i, err)
		}
		if shape.Err() == nil || geom.Overlap(shape, all) || geom.Overlap(all, shape) || shape.Contains(origin) {
			t.Errorf("%T %d counts as a shape", shape, i)
		}
		sameNames(t, spaceOf(t, all).Overlapping(shape, geom.Filter{}), nil)
		if hit, blocked := empty.Sweep(shape, origin, step, geom.Filter{}); !blocked || hit.Dist != 0 {
			t.Errorf("%T %d can be swept", shape, i)
		}
		if empty.Move(shape, origin, step, geom.Filter{}).Pos != origin {
			t.Errorf("%T %d can move", shape, i)
		}
	}
}

func TestNumbersThatAreNotFiniteGainNothing(t *testing.T) {
	var empty geom.Space2
	good, ball := xy(1, 2), geom.Circle(xy(0, 0), 1)
	if _, blocked := empty.Ray(good, xy(3, 4), geom.Filter{}); blocked {
		t.Fatal("an empty space blocks a good ray")
	}
	for _, x := range notFinite {
		for _, bad := range []geom.Vec2{xy(x, 0), xy(0, x), xy(x, x)} {
			for _, ends := range [][2]geom.Vec2{{good, bad}, {bad, good}, {bad, bad}} {
				if hit, blocked := empty.Ray(ends[0], ends[1], geom.Filter{}); !blocked || hit.Dist != 0 {
					t.Errorf("the line %v is not blocked at its start", ends)
				}
			}
			slide := empty.Move(ball, good, bad, geom.Filter{})
			near(t, "the mover", slide.Pos, good, 0)
			near(t, "Clip", slide.Clip(bad), geom.Vec2{}, 0)
			near(t, "Unit", bad.Unit(), geom.Vec2{}, 0)
			near(t, "Limit", bad.Limit(1), geom.Vec2{}, 0)
			near(t, "MoveToward", good.MoveToward(bad, math.Inf(1)), good, 0)
			if ball.Contains(bad) || (geom.Box2{}).Grow(math.Inf(1)).Contains(bad) {
				t.Errorf("%v is inside something", bad)
			}
		}
	}
}

var extremes = []float64{
	0, 0, 0, 1, 1, 0.5, 3, math.SmallestNonzeroFloat64, 1e-300, 1e-160, 1e-80, 1e-20, 1e-12, 1e-6, 1e6, 9e8, 1e18, 1e160,
	math.MaxFloat64, math.Inf(1), math.NaN(),
}

func extreme[V geom.Vector[V]](d dice, from []float64) V {
	var a [3]float64
	for i := range a {
		a[i] = from[d.IntN(len(from))] * float64(1-2*d.IntN(2))
	}
	return geom.FromArray[V](a)
}

// degenerate returns a shape that may be a point, a sliver, tiny, vast or invalid, and a point of it.
func degenerate[V geom.Vector[V]](d dice) (geom.Shape[V], V) {
	usable := extremes[:slices.Index(extremes, 1e18)]
	a, b, c, radius := extreme[V](d, usable), extreme[V](d, usable), extreme[V](d, usable), extremes[d.IntN(len(extremes))]
	shapes := []geom.Shape[V]{
		geom.Sphere(a, radius), geom.Capsule(a, b, radius), geom.Segment(a, a), geom.Hull(a, b, c, a.Lerp(b, 0.5)),
		geom.Box[V]{Min: a.Min(b), Max: a.Max(b)}.Shape(), geom.Segments([]V{a, a, b, c}), geom.Boundary(a, b),
	}
	p, q, r := lift(a), lift(b), lift(c)
	for _, shape := range []any{
		geom.Mesh([]geom.Vec3{p, q, r, p, p, q}), geom.Cylinder(p, q, radius),
		geom.Polygon(xy(p.X, p.Y), xy(q.X, q.Y), xy(q.X, q.Y), xy(r.X, r.Y)),
	} {
		if shape, ok := shape.(geom.Shape[V]); ok {
			shapes = append(shapes, shape)
		}
	}
	return shapes[d.IntN(len(shapes))], a
}

func TestNothingEscapesACageWithExtremeNumbers(t *testing.T) {
	property(t, "plane", staysCaged[geom.Vec2])
	property(t, "space", staysCaged[geom.Vec3])
}

func staysCaged[V geom.Vector[V]](t *testing.T, d dice) {
	var origin V
	walls, within := cage[V](10)
	space := spaceOf(t, walls...)
	for range 200 {
		from, to := extreme[V](d, extremes), extreme[V](d, extremes)
		if _, blocked := space.Ray(from, to, geom.Filter{}); !blocked && within.Contains(from) != within.Contains(to) {
			t.Fatalf("the line from %v to %v is clear", from, to)
		}
		from = vector[V](d, -5, 5)
		size := extremes[d.IntN(slices.Index(extremes, 1e6))]
		for _, shape := range []geom.Shape[V]{geom.Sphere(origin, size), geom.Box[V]{}.Grow(size).Shape()} {
			if _, blocked := space.Sweep(shape, from, to, geom.Filter{}); !blocked && !within.Contains(to) {
				t.Fatalf("the way from %v to %v is clear for size %g", from, to, size)
			}
			if pos := space.Move(shape, from, to, geom.Filter{}).Pos; !within.Contains(pos) {
				t.Fatalf("size %g from %v by %v got out, to %v", size, from, to, pos)
			}
		}
	}
}

func TestDegenerateShapesGiveFiniteAnswers(t *testing.T) {
	property(t, "plane", finiteAnswers[geom.Vec2])
	property(t, "space", finiteAnswers[geom.Vec3])
}

func finiteAnswers[V geom.Vector[V]](t *testing.T, d dice) {
	for range 100 {
		a, inA := degenerate[V](d)
		b, inB := degenerate[V](d)
		a = a.At(inA.Scale(-1))
		if geom.Overlap(a, a) != (a.Err() == nil) {
			t.Fatalf("%+v has the error %v, and Overlap with itself disagrees", a, a.Err())
		}
		if b.Err() != nil {
			continue
		}
		space, from, to := spaceOf(t, b), extreme[V](d, extremes[:15]), extreme[V](d, extremes)
		hit, _ := space.Sweep(a, from, to, geom.Filter{})
		if !hit.Point.Finite() || !hit.Normal.Finite() || math.IsNaN(hit.Dist) {
			t.Fatalf("%+v from %v to %v gives %+v", a, from, to, hit)
		}
		if _, blocked := space.Sweep(a, from, inB, geom.Filter{}); !blocked && !geom.Overlap(a.At(from), b) {
			t.Fatalf("the way from %v to %v is clear for %+v, yet ends in %+v", from, inB, a, b)
		}
		if slide := space.Move(a, from, to, geom.Filter{}); !slide.Pos.Finite() {
			t.Fatalf("%+v from %v by %v in %+v moves to %v", a, from, to, b, slide.Pos)
		}
	}
}
