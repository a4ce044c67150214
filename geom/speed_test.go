package geom_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/deemster/deemster/geom"
)

func TestQueriesAllocateNothing(t *testing.T) {
	d := dice{Rand: rand.New(rand.NewPCG(1, 1))}
	level := scatter[geom.Vec3](d, 100, 8)
	space, filter := newSpace(t, bodiesOf(level)...), geom.Filter{Ignore: []string{"7"}}
	allocs := testing.AllocsPerRun(10, func() {
		for _, body := range level {
			from, to := vector[geom.Vec3](d, -8, 8), vector[geom.Vec3](d, -8, 8)
			ball := geom.Sphere(geom.Vec3{}, 0.5)
			space.Ray(from, to, filter)
			space.Sweep(ball, from, to, filter)
			space.Move(ball, from, to, filter)
			space.Move(geom.Box3{}.Grow(0.5).Shape(), from, to, filter)
			geom.Overlap(geom.Capsule(from, to, 1), body.shape)
		}
	})
	if allocs != 0 {
		t.Errorf("the queries allocate %v times", allocs)
	}
}

// BenchmarkRay casts between random points of a level of mixed shapes, which is equally dense at either size.
func BenchmarkRay(b *testing.B) {
	for _, n := range []int{100, 10_000} {
		b.Run(fmt.Sprintf("plane/%d", n), func(b *testing.B) { benchmarkRay[geom.Vec2](b, n, 5*math.Sqrt(float64(n))) })
		b.Run(fmt.Sprintf("space/%d", n), func(b *testing.B) { benchmarkRay[geom.Vec3](b, n, 2.5*math.Cbrt(float64(n))) })
	}
}

func benchmarkRay[V geom.Vector[V]](b *testing.B, n int, reach float64) {
	d := dice{Rand: rand.New(rand.NewPCG(1, 1))}
	space := newSpace(b, bodiesOf(scatter[V](d, n, reach))...)
	var ends [4096]V
	for i := range ends {
		ends[i] = vector[V](d, -reach, reach)
	}
	b.ReportAllocs()
	rays, hits := 0, 0
	for b.Loop() {
		if _, blocked := space.Ray(ends[rays%len(ends)], ends[(rays+1)%len(ends)], geom.Filter{}); blocked {
			hits++
		}
		rays++
	}
	b.ReportMetric(float64(hits)/float64(rays), "hits/op")
}
