package geom_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/deemster/deemster/geom"
)

var seeds = flag.Uint64("seeds", 12, "how many seeds each property is tried with")

// property runs a test once for each seed, in a subtest that is named after it.
// Odd seeds draw from a grid, where shapes touch exactly and edges are parallel, as they are in real levels.
func property(t *testing.T, name string, test func(*testing.T, dice)) {
	t.Helper()
	for seed := range *seeds {
		t.Run(fmt.Sprintf("%s/seed=%d", name, seed), func(t *testing.T) {
			test(t, dice{rand.New(rand.NewPCG(seed, 1)), seed%2 == 1})
		})
	}
}

type dice struct {
	*rand.Rand
	grid bool
}

func (d dice) between(lo, hi float64) float64 {
	x := lo + (hi-lo)*d.Float64()
	if d.grid {
		return math.Round(x*2) / 2
	}
	return x
}

func vector[V geom.Vector[V]](d dice, lo, hi float64) V {
	return lower[V](xyz(d.between(lo, hi), d.between(lo, hi), d.between(lo, hi)))
}

// twin is a shape and its model.
type twin[V geom.Vector[V]] struct {
	kind  string
	shape geom.Shape[V]
	model model
}

func (w twin[V]) at(p V) twin[V] { return twin[V]{w.kind, w.shape.At(p), w.model.at(lift(p))} }

func capsuleTwin[V geom.Vector[V]](kind string, a, b V, radius float64) twin[V] {
	return twin[V]{kind, geom.Capsule(a, b, radius), capsuleModel(lift(a), lift(b), radius)}
}

// anyShape returns a shape that is within 3 of the origin.
func anyShape[V geom.Vector[V]](d dice) twin[V] {
	var origin V
	a, b, size, radius := vector[V](d, -1, 1), vector[V](d, -1, 1), vector[V](d, 0.5, 3), d.between(0.5, 1)
	switch d.IntN(7) {
	case 0:
		return twin[V]{"sphere", geom.Sphere(a, radius), capsuleModel(lift(a), lift(a), radius)}
	case 1:
		return capsuleTwin("capsule", a, b, radius)
	case 2:
		return twin[V]{"segment", geom.Segment(a, b), capsuleModel(lift(a), lift(b), 0)}
	case 3:
		return twin[V]{"box", geom.BoxAt(origin, size).Shape(), boxModel(lift(size), geom.Quat{})}
	}
	if flat[V]() {
		return any(planeShape(d)).(twin[V])
	}
	return any(spaceShape(d)).(twin[V])
}

func planeShape(d dice) twin[geom.Vec2] {
	switch d.IntN(3) {
	case 0:
		size, angle := vector[geom.Vec2](d, 0.5, 3), d.between(-4, 4)*math.Pi/2
		turn := geom.FromAxisAngle(xyz(0, 0, 1), angle)
		return twin[geom.Vec2]{"rotated box", geom.RotatedBox2(geom.Vec2{}, size, angle), boxModel(lift(size), turn)}
	case 1:
		var ends []geom.Vec2
		m := model{edges: [][2]int{{0, 1}, {2, 3}, {4, 5}}}
		for i := range 6 {
			ends = append(ends, vector[geom.Vec2](d, -2, 2))
			m.points = append(m.points, lift(ends[i]))
		}
		return twin[geom.Vec2]{"segments", geom.Segments(ends), m}
	}
	// Corners in the order of their angle make an outline that is concave but never crosses itself.
	outline, winding := make([]geom.Vec2, 3+d.IntN(8)), float64(1-2*d.IntN(2))
	for i := range outline {
		outline[i] = geom.FromAngle(winding * 2 * math.Pi * float64(i) / float64(len(outline))).Scale(d.between(0.5, 3))
	}
	return twin[geom.Vec2]{"polygon", geom.Polygon(outline...), polygonModel(outline)}
}

func spaceShape(d dice) twin[geom.Vec3] {
	if d.IntN(2) == 0 {
		size, turn := vector[geom.Vec3](d, 0.5, 3), geom.FromEuler(vector[geom.Vec3](d, -2, 2).Scale(math.Pi/2))
		return twin[geom.Vec3]{"rotated box", geom.RotatedBox3(geom.Vec3{}, size, turn), boxModel(lift(size), turn)}
	}
	corners := make([]geom.Vec3, 3*(1+d.IntN(4)))
	for i := range corners {
		corners[i] = vector[geom.Vec3](d, -1.5, 1.5)
	}
	return twin[geom.Vec3]{"mesh", geom.Mesh(corners), meshModel(corners)}
}

// scatter returns n shapes whose centres are within reach of the origin on each axis.
func scatter[V geom.Vector[V]](d dice, n int, reach float64) []twin[V] {
	twins := make([]twin[V], n)
	for i := range twins {
		twins[i] = anyShape[V](d).at(vector[V](d, -reach, reach))
	}
	return twins
}

// bodiesOf names each body by its index.
func bodiesOf[V geom.Vector[V]](twins []twin[V]) []geom.Body[V] {
	bodies := make([]geom.Body[V], len(twins))
	for i, w := range twins {
		bodies[i] = geom.Body[V]{Name: strconv.Itoa(i), Shape: w.shape}
	}
	return bodies
}

func newSpace[V geom.Vector[V]](t testing.TB, bodies ...geom.Body[V]) *geom.Space[V] {
	t.Helper()
	space, err := geom.NewSpace(bodies...)
	if err != nil {
		t.Fatal(err)
	}
	return space
}

func spaceOf[V geom.Vector[V]](t testing.TB, shapes ...geom.Shape[V]) *geom.Space[V] {
	t.Helper()
	twins := make([]twin[V], len(shapes))
	for i, shape := range shapes {
		twins[i].shape = shape
	}
	return newSpace(t, bodiesOf(twins)...)
}

func near[V geom.Vector[V]](t *testing.T, what string, got, want V, within float64) {
	t.Helper()
	if !got.Finite() || got.Dist(want) > within {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func xy(x, y float64) geom.Vec2             { return geom.Vec2{X: x, Y: y} }
func xyz(x, y, z float64) geom.Vec3         { return geom.Vec3{X: x, Y: y, Z: z} }
func lift[V geom.Vector[V]](v V) geom.Vec3  { return geom.FromArray[geom.Vec3](v.Array()) }
func lower[V geom.Vector[V]](v geom.Vec3) V { return geom.FromArray[V](v.Array()) }
func flat[V geom.Vector[V]]() bool          { return lift(lower[V](xyz(0, 0, 1))).Z == 0 }
func rect(x0, y0, x1, y1 float64) geom.Shape2 {
	return geom.Box2{Min: xy(x0, y0), Max: xy(x1, y1)}.Shape()
}
