package geom

// Box is a rectangle or a cuboid whose sides follow the axes. It includes its boundary.
// No component of Min may be above that of Max.
type Box[V Vector[V]] struct{ Min, Max V }

type (
	// Box2 is a rectangle, like Godot's Rect2.
	Box2 = Box[Vec2]
	// Box3 is a cuboid, like Godot's AABB.
	Box3 = Box[Vec3]
)

// BoxAt returns the box with a centre and a full size, as a RectangleShape2D or a BoxShape3D is given.
func BoxAt[V Vector[V]](centre, size V) Box[V] {
	half := size.Scale(0.5)
	return Box[V]{centre.Sub(half), centre.Add(half)}
}

// Centre returns the middle of the box.
func (b Box[V]) Centre() V { return b.Min.Lerp(b.Max, 0.5) }

// Size returns the length of each side.
func (b Box[V]) Size() V { return b.Max.Sub(b.Min) }

// Contains reports whether p is in the box. A point that is not finite is in no box.
func (b Box[V]) Contains(p V) bool { return p.Finite() && p.Max(b.Min) == p && p.Min(b.Max) == p }

// Clamp returns the point of the box that is nearest to p. A NaN stays NaN.
func (b Box[V]) Clamp(p V) V { return p.Max(b.Min).Min(b.Max) }

// Dist returns how far p is from the box, which is 0 inside it.
func (b Box[V]) Dist(p V) float64 { return p.Dist(b.Clamp(p)) }

// Grow moves every side outward by margin. A negative margin shrinks the box, at most to its centre.
func (b Box[V]) Grow(margin float64) Box[V] {
	by, centre := FromArray[V]([3]float64{margin, margin, margin}), b.Centre()
	grown := Box[V]{b.Min.Sub(by), b.Max.Add(by)}
	if margin < 0 {
		return Box[V]{grown.Min.Min(centre), grown.Max.Max(centre)}
	}
	return grown
}

// Union returns the smallest box that holds both.
func (b Box[V]) Union(c Box[V]) Box[V] { return Box[V]{b.Min.Min(c.Min), b.Max.Max(c.Max)} }
