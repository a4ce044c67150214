package geom_test

import (
	"math"
	"slices"

	"github.com/deemster/deemster/geom"
)

// model is the slow, obvious twin of a shape: all points within radius of its features, and what those enclose.
// It measures by trying every pair of features, so it shares neither the tree nor the iteration that it checks.
type model struct {
	points []geom.Vec3
	edges  [][2]int
	faces  [][3]int
	radius float64
	inside func(geom.Vec3) bool // nil if nothing is enclosed
}

// touching is the gap below which the oracle's own rounding cannot tell two models apart.
const touching = 1e-11

func (m model) at(offset geom.Vec3) model {
	m.points = slices.Clone(m.points)
	for i := range m.points {
		m.points[i] = m.points[i].Add(offset)
	}
	if inside := m.inside; inside != nil {
		m.inside = func(p geom.Vec3) bool { return inside(p.Sub(offset)) }
	}
	return m
}

func (m model) encloses(other model) bool {
	return m.inside != nil && slices.ContainsFunc(other.points, m.inside)
}

// gap returns the distance between two models, which is zero or less if they overlap.
func gap(a, b model) float64 {
	if a.encloses(b) || b.encloses(a) {
		return -a.radius - b.radius
	}
	least := math.Inf(1)
	for _, e := range a.edges {
		least = min(least, b.fromSegment(a.points[e[0]], a.points[e[1]]))
	}
	for _, e := range b.edges {
		least = min(least, a.fromSegment(b.points[e[0]], b.points[e[1]]))
	}
	return least - a.radius - b.radius
}

// gapOnWay returns the least gap while a moves. Shapes come nearest at a corner of one, or at an edge of each.
func gapOnWay(a, b model, motion geom.Vec3) float64 {
	least := math.Inf(1)
	for _, p := range a.points {
		least = min(least, b.fromSegment(p, p.Add(motion)))
	}
	for _, p := range b.points {
		least = min(least, a.fromSegment(p, p.Sub(motion)))
	}
	for _, e := range a.edges {
		p, q := a.points[e[0]], a.points[e[1]]
		swept := model{
			points: []geom.Vec3{p, q, q.Add(motion), p.Add(motion)},
			edges:  [][2]int{{2, 3}},
			faces:  [][3]int{{0, 1, 2}, {0, 2, 3}},
		}
		for _, f := range b.edges {
			least = min(least, swept.fromSegment(b.points[f[0]], b.points[f[1]]))
		}
	}
	return min(gap(a, b), least-a.radius-b.radius)
}

// fromSegment returns the distance from a segment to the edges and faces.
func (m model) fromSegment(p, q geom.Vec3) float64 {
	least := math.Inf(1)
	for _, e := range m.edges {
		least = min(least, segmentToSegment(p, q, m.points[e[0]], m.points[e[1]]))
	}
	for _, f := range m.faces {
		least = min(least, segmentToFace(p, q, m.points[f[0]], m.points[f[1]], m.points[f[2]]))
	}
	return least
}

func pointToSegment(p, a, b geom.Vec3) float64 {
	if a == b {
		return p.Dist(a)
	}
	ab := b.Sub(a)
	return p.Dist(a.Add(ab.Scale(max(0, min(1, p.Sub(a).Dot(ab)/ab.Dot(ab))))))
}

func segmentToSegment(p, q, a, b geom.Vec3) float64 {
	least := min(pointToSegment(p, a, b), pointToSegment(q, a, b), pointToSegment(a, p, q), pointToSegment(b, p, q))
	pq, ab := q.Sub(p), b.Sub(a)
	n := pq.Cross(ab)
	if t := a.Sub(p).Cross(ab).Dot(n) / n.Dot(n); t > 0 && t < 1 {
		least = min(least, pointToSegment(p.Add(pq.Scale(t)), a, b))
	}
	return least
}

// segmentToFace leaves out the triangle's edges, and returns +Inf if it is those that are nearest.
func segmentToFace(p, q, a, b, c geom.Vec3) float64 {
	n := b.Sub(a).Cross(c.Sub(a))
	least := math.Inf(1)
	if n.Len() < 1e-9 {
		return least
	}
	n = n.Scale(1 / n.Len())
	over := func(x geom.Vec3) bool {
		return b.Sub(a).Cross(x.Sub(a)).Dot(n) >= -1e-13 && c.Sub(b).Cross(x.Sub(b)).Dot(n) >= -1e-13 &&
			a.Sub(c).Cross(x.Sub(c)).Dot(n) >= -1e-13
	}
	hp, hq := p.Sub(a).Dot(n), q.Sub(a).Dot(n)
	if hp*hq < 0 && over(p.Lerp(q, hp/(hp-hq))) {
		return 0
	}
	if over(p) {
		least = math.Abs(hp)
	}
	if over(q) {
		least = min(least, math.Abs(hq))
	}
	return least
}

func capsuleModel(a, b geom.Vec3, radius float64) model {
	return model{points: []geom.Vec3{a, b}, edges: [][2]int{{0, 1}}, radius: radius}
}

func meshModel(corners []geom.Vec3) model {
	m := model{points: corners}
	for i := 0; i < len(corners); i += 3 {
		m.edges = append(m.edges, [2]int{i, i + 1}, [2]int{i + 1, i + 2}, [2]int{i + 2, i})
		m.faces = append(m.faces, [3]int{i, i + 1, i + 2})
	}
	return m
}

func polygonModel(outline []geom.Vec2) model {
	var m model
	for i, p := range outline {
		m.points = append(m.points, lift(p))
		m.edges = append(m.edges, [2]int{i, (i + 1) % len(outline)})
	}
	m.inside = func(p geom.Vec3) (odd bool) {
		for i, a := range outline {
			b := outline[(i+1)%len(outline)]
			if (a.Y > p.Y) != (b.Y > p.Y) && p.X < a.X+(b.X-a.X)*(p.Y-a.Y)/(b.Y-a.Y) {
				odd = !odd
			}
		}
		return odd
	}
	return m
}

// boxModel is a box around the origin, which is a rectangle if it has no depth.
func boxModel(size geom.Vec3, turn geom.Quat) model {
	half := size.Scale(0.5)
	m := model{edges: [][2]int{{0, 1}, {1, 3}, {3, 2}, {2, 0}}}
	for _, z := range slices.Compact([]float64{-half.Z, half.Z}) {
		for _, y := range []float64{-half.Y, half.Y} {
			for _, x := range []float64{-half.X, half.X} {
				m.points = append(m.points, turn.Rotate(xyz(x, y, z)))
			}
		}
	}
	if size.Z > 0 {
		m.edges = append(m.edges, [][2]int{{4, 5}, {5, 7}, {7, 6}, {6, 4}, {0, 4}, {1, 5}, {2, 6}, {3, 7}}...)
		for _, f := range [][4]int{{0, 1, 3, 2}, {4, 5, 7, 6}, {0, 1, 5, 4}, {2, 3, 7, 6}, {0, 2, 6, 4}, {1, 3, 7, 5}} {
			m.faces = append(m.faces, [3]int{f[0], f[1], f[2]}, [3]int{f[0], f[2], f[3]})
		}
	}
	m.inside = func(p geom.Vec3) bool {
		p = turn.Inverse().Rotate(p)
		return math.Abs(p.X) <= half.X && math.Abs(p.Y) <= half.Y && math.Abs(p.Z) <= half.Z
	}
	return m
}
