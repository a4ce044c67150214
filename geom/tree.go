package geom

import "math"

// tree is a bounding-volume hierarchy over numbered boxes, in depth-first order:
// a branch's first child is the next node.
type tree []node

type node struct {
	box    Box3
	second int32 // a branch's second child, or 0 in a leaf
	item   int32 // a leaf's box number
}

func newTree(boxes []Box3) tree {
	if len(boxes) == 0 {
		return nil
	}
	leaves := make([]node, len(boxes))
	for i, box := range boxes {
		leaves[i] = node{box: box, item: int32(i)} //nolint:gosec // 2^31 boxes do not fit in memory
	}
	return make(tree, 0, 2*len(boxes)-1).grow(leaves)
}

// grow appends the subtree that holds leaves.
func (t tree) grow(leaves []node) tree {
	if len(leaves) == 1 {
		return append(t, leaves[0])
	}
	self, half := len(t), split(leaves)
	t = append(t, node{}).grow(leaves[:half])
	second := len(t)
	t = t.grow(leaves[half:])
	t[self] = node{box: t[self+1].box.Union(t[second].box), second: int32(second)} //nolint:gosec // as in newTree
	return t
}

// split orders leaves into two groups and returns the size of the first. It cuts the longest side of their centres
// in the middle, which follows the gaps in a level better than a median does and needs no sort.
func split(leaves []node) int {
	centre := func(i int) Vec3 { return leaves[i].box.Min.Add(leaves[i].box.Max).Scale(0.5) }
	lo, hi := centre(0), centre(0)
	for i := range leaves {
		lo, hi = lo.Min(centre(i)), hi.Max(centre(i))
	}
	axis, size := 0, hi.Sub(lo).Array()
	for i := range size {
		if size[i] > size[axis] {
			axis = i
		}
	}
	first, middle := 0, lo.Lerp(hi, 0.5).Array()[axis]
	for i := range leaves {
		if centre(i).Array()[axis] < middle {
			leaves[i], leaves[first] = leaves[first], leaves[i]
			first++
		}
	}
	if first == 0 || first == len(leaves) {
		return len(leaves) / 2
	}
	return first
}

// path is a straight way of some length, which a cast shortens each time that it finds a nearer hit.
// The zero length stands still.
type path struct {
	dir     Vec3 // a unit vector, or zero
	inverse Vec3 // 1 / dir, kept finite so that a product with zero is zero
	length  float64
}

func newPath(motion Vec3) path {
	invert := func(x float64) float64 { return math.Copysign(min(1/math.Abs(x), 1e200), x) }
	dir := motion.Unit()
	// Nothing is further from anything than four extents, and the length of a finite motion can overflow.
	return path{dir, Vec3{invert(dir.X), invert(dir.Y), invert(dir.Z)}, min(motion.Len(), 4*extent)}
}

// standing is the path of a query that does not move.
var standing = newPath(Vec3{})

// enter returns how far along p the box from first meets the box to, or +Inf if it never does.
func (p *path) enter(from, to *Box3) float64 {
	near, far := slab(0, p.length, to.Min.X-from.Max.X, to.Max.X-from.Min.X, p.inverse.X)
	near, far = slab(near, far, to.Min.Y-from.Max.Y, to.Max.Y-from.Min.Y, p.inverse.Y)
	near, far = slab(near, far, to.Min.Z-from.Max.Z, to.Max.Z-from.Min.Z, p.inverse.Z)
	if near > far {
		return math.Inf(1)
	}
	return near
}

// slab narrows the stretch of a path from near to far to where one coordinate has changed by between lo and hi.
// It compares by hand because min and max pay to handle NaN, which cannot get here.
func slab(near, far, lo, hi, inverse float64) (float64, float64) {
	if inverse < 0 {
		lo, hi = hi, lo
	}
	if t := lo * inverse; t > near {
		near = t
	}
	if t := hi * inverse; t < far {
		far = t
	}
	return near, far
}

// walk visits each item that box meets along p, the nearer branch first, and reports whether visit always
// returned true. If visit shortens p, what lies beyond is left out.
func (t tree) walk(box Box3, p *path, visit func(item int) bool) bool {
	return len(t) == 0 || p.enter(&box, &t[0].box) > p.length || t.descend(0, &box, p, visit)
}

func (t tree) descend(i int32, box *Box3, p *path, visit func(item int) bool) bool {
	if t[i].second == 0 {
		return visit(int(t[i].item))
	}
	a, b := i+1, t[i].second
	toA, toB := p.enter(box, &t[a].box), p.enter(box, &t[b].box)
	if toB < toA {
		a, b, toA, toB = b, a, toB, toA
	}
	return (toA > p.length || t.descend(a, box, p, visit)) && (toB > p.length || t.descend(b, box, p, visit))
}
