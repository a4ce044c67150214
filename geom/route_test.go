package geom_test

import (
	"fmt"
	"math"
	"sync"
	"testing"

	"github.com/deemster/deemster/geom"
)

func TestAChaseWalksThePathAndArrives(t *testing.T) {
	property(t, "yards", func(t *testing.T, d dice) {
		y := newYard(t, d, 45, d.IntN(2) == 0)
		mesh := meshAround(t, y.space, geom.Clearance{Radius: 0.5, Bounds: yardBounds})
		var route geom.Route
		at := y.freePoint(d, 0.6)
		for range 10 {
			goal, step := vector[geom.Vec2](d, 0, 100), d.between(0.5, 5)
			path, status := mesh.Path(at, goal, nil)
			walked := 0
			for first := true; first || !route.Arrived(); first = false {
				next := mesh.Chase(&route, at, goal, step)
				if next.Dist(at) > step+1e-6 || !y.sees(0.5)(next, next) || walked > 1e4 {
					t.Fatalf("step %d of %v along %v leads from %v to %v", walked, step, path, at, next)
				}
				if next != at {
					walked++
				}
				at = next
			}
			near(t, "the end", at, path[len(path)-1], 1e-5)
			if want := pathLength(path) / step; math.Abs(float64(walked)-want) > 1.001 || route.Status() != status {
				t.Fatalf("%d steps, %v; want %v, %v", walked, route.Status(), want, status)
			}
		}
	})
}

// The prey walks its own paths, and is thin enough to go where its hunters cannot.
func TestHuntersCatchWhatMovesThoughTheyArePushed(t *testing.T) {
	property(t, "yards", func(t *testing.T, d dice) {
		y := newYard(t, d, 30, d.IntN(2) == 0)
		mesh := meshAround(t, y.space, geom.Clearance{Radius: 1, Bounds: yardBounds})
		thin := meshAround(t, y.space, geom.Clearance{Radius: 0.1, Bounds: yardBounds})
		body := geom.Circle(geom.Vec2{}, 1)
		d.grid = false // pushes are small
		for _, push := range []float64{0, 0, 0.05, 0.3} {
			var route, preyRoute geom.Route
			at, prey, lair := y.freePoint(d, 1.1), y.freePoint(d, 1.1), y.freePoint(d, 1.1)
			home := at
			for tick := range 1200 {
				prey = thin.Chase(&preyRoute, prey, lair, 0.4)
				next := mesh.Chase(&route, at, prey, 0.5)
				if next.Dist(at) > 0.5+1e-5 || push == 0 && !y.sees(0.8)(at, next) {
					t.Fatalf("tick %d leads from %v to %v", tick, at, next)
				}
				if push > 0 {
					motion := next.Sub(at).Add(vector[geom.Vec2](d, -push, push))
					next = yardBounds.Clamp(y.space.Move(body, at, motion, geom.Filter{}).Pos)
				}
				at = next
			}
			// A push may squeeze it through a gap that the mesh has closed.
			if _, status := mesh.Path(home, at, nil); status == geom.PathCutOff && push == 0 {
				t.Fatalf("it got from %v to %v, where no path leads", home, at)
			}
			if path, _ := mesh.Path(at, prey, nil); pathLength(path) > 2*push+1e-5 {
				t.Fatalf("with pushes of %v it ends at %v, with %v to go", push, at, path)
			}
		}
	})
}

// crates is a mesh large enough for searches to be put off.
func crates(t testing.TB) *geom.NavMesh2 {
	var walls []geom.Shape2
	for i := range 256 {
		walls = append(walls, geom.RotatedBox2(xy(float64(i%16)*6+5, float64(i/16)*6+5), xy(3, 2), float64(i)))
	}
	return meshAround(t, spaceOf(t, walls...), geom.Clearance{Radius: 0.5, Bounds: yardBounds})
}

// crowd chases a goal that circles and now and then jumps.
type crowd struct {
	routes [40]geom.Route
	at     [40]geom.Vec2
	tick   int
}

func newCrowd() (c crowd) {
	for i := range c.at {
		c.at[i] = xy(float64(i)*2.5, 1)
	}
	return c
}

func (c *crowd) step(mesh *geom.NavMesh2) {
	goal := xy(50, 60).Add(geom.FromAngle(float64(c.tick)/100 + float64(c.tick/70)*2).Scale(35))
	for i := range c.at {
		c.at[i] = mesh.Chase(&c.routes[i], c.at[i], goal, 0.4)
	}
	c.tick++
}

func TestCrowdsOnOneMesh(t *testing.T) {
	mesh := crates(t)
	t.Run("a copy of a route goes on as the route did, whoever else uses the mesh", func(t *testing.T) {
		var states [200]crowd
		alone := newCrowd()
		for i := range states {
			states[i] = alone
			alone.step(mesh)
		}
		var group sync.WaitGroup
		for i, mesh := range []*geom.NavMesh2{mesh, mesh, mesh, crates(t)} {
			group.Go(func() {
				for c := states[i*30]; c.tick < len(states); c.step(mesh) {
					if c != states[c.tick] {
						t.Errorf("the copy from tick %d differs in tick %d", i*30, c.tick)
						return
					}
				}
			})
		}
		group.Wait()
	})
	t.Run("searches are spread over several calls, unless they are hurried", func(t *testing.T) {
		c, waiting := newCrowd(), 20
		for i := range 20 {
			c.routes[2*i].Hurry()
		}
		for range 32 {
			c.step(mesh)
			before := waiting
			waiting = 0
			for i := range c.routes {
				if c.routes[i].Status() == geom.PathPending {
					waiting++
					if i%2 == 0 {
						t.Fatalf("route %d was hurried, and waits", i)
					}
				}
			}
			if before-waiting > 8 {
				t.Errorf("%d searched in tick %d", before-waiting, c.tick)
			}
		}
		if waiting > 0 {
			t.Errorf("%d still wait", waiting)
		}
	})
	t.Run("nothing is allocated", func(t *testing.T) {
		var c crowd
		path := make([]geom.Vec2, 0, 100)
		allocations := testing.AllocsPerRun(10, func() {
			for c = newCrowd(); c.tick < 100; c.step(mesh) {
				path, _ = mesh.Path(c.at[0], xy(99, 99), path)
			}
		})
		if allocations > 0 {
			t.Errorf("%v allocations", allocations)
		}
	})
	t.Run("a route from another mesh starts afresh", func(t *testing.T) {
		c, open := newCrowd(), meshAround(t, spaceOf[geom.Vec2](t), geom.Clearance{})
		for range 30 {
			c.step(mesh)
		}
		near(t, "the step", open.Chase(&c.routes[0], c.at[0], c.at[0].Add(xy(0, 50)), 1), c.at[0].Add(xy(0, 1)), 1e-9)
	})
	t.Run("a walker in a wall walks out of it", func(t *testing.T) {
		var route geom.Route
		at := xy(5, 5.1)
		for range 600 {
			next := mesh.Chase(&route, at, xy(99, 99), 0.3)
			near(t, "the step", next, at, 0.3+1e-6)
			at = next
		}
		near(t, "the end", at, xy(99, 99), 0)
	})
}

func ExampleNavMesh_Chase() {
	space, _ := geom.NewSpace(geom.Body[geom.Vec2]{Shape: geom.BoxAt(geom.Vec2{X: 100}, geom.Vec2{X: 20, Y: 200}).Shape()})
	mesh, _ := geom.NavMeshAround(space, geom.Clearance{Radius: 10})

	var route geom.Route
	monster, player := geom.Vec2{Y: 20}, geom.Vec2{X: 200}
	for !route.Arrived() {
		monster = mesh.Chase(&route, monster, player, 80)
		fmt.Printf("%.0f\n", monster)
	}
	// Output:
	// {55 78}
	// {119 105}
	// {168 41}
	// {200 0}
}
