package geom

import (
	"cmp"
	"slices"
)

// Polygon returns the solid inside of an outline, which may be concave and may wind either way.
// The outline may touch itself, as one with a hole does. Where it crosses itself, a little more than its inside
// is solid. An outline with no area is the line that it lies on.
func Polygon(outline ...Vec2) Shape2 {
	hull := Hull(outline...)
	if !hull.valid() {
		return hull
	}
	corners := trapezoids(outline)
	if len(corners) == 0 {
		return hull
	}
	return unionShape[Vec2](corners, 4)
}

// side is an edge of an outline that is not horizontal.
type side struct {
	top, bottom Vec2
	// While this is the left side of the latest trapezoid that it made: its right side, and where its corners start.
	right *side
	first int
}

func (s *side) at(y float64) Vec3 {
	return Vec3{X: s.top.X + (s.bottom.X-s.top.X)*((y-s.top.Y)/(s.bottom.Y-s.top.Y)), Y: y}
}

// trapezoids cuts an outline at the height of each vertex, and returns four corners for each piece of its inside.
// Clipping ears gives fewer pieces, but fails on the repeated points and touching edges that drawn outlines have.
func trapezoids(outline []Vec2) (corners []Vec3) {
	var waiting, active []*side
	var cuts []float64
	for i, a := range outline {
		b := outline[(i+1)%len(outline)]
		cuts = append(cuts, a.Y)
		if a.Y < b.Y {
			waiting = append(waiting, &side{top: a, bottom: b})
		} else if b.Y < a.Y {
			waiting = append(waiting, &side{top: b, bottom: a})
		}
	}
	slices.SortStableFunc(waiting, func(a, b *side) int { return cmp.Compare(a.top.Y, b.top.Y) })
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)

	for i, bottom := range cuts[1:] {
		top := cuts[i]
		active = slices.DeleteFunc(active, func(s *side) bool { return s.bottom.Y <= top })
		for len(waiting) > 0 && waiting[0].top.Y <= top {
			active, waiting = append(active, waiting[0]), waiting[1:]
		}
		slices.SortStableFunc(active, func(a, b *side) int {
			return cmp.Compare(a.at(top).X+a.at(bottom).X, b.at(top).X+b.at(bottom).X)
		})
		for pair := range slices.Chunk(active, 2) {
			left, right := pair[0], pair[1]
			// The same two sides as in the band above make that trapezoid longer, which keeps the count linear.
			if left.right != right || corners[left.first+2].Y != top {
				left.right, left.first = right, len(corners)
				corners = append(corners, left.at(top), right.at(top), Vec3{}, Vec3{})
			}
			corners[left.first+2], corners[left.first+3] = left.at(bottom), right.at(bottom)
		}
	}
	return corners
}
