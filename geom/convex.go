package geom

// convex is the one primitive that every shape is made of: all points within radius of a core.
// The core is the sum of a point, a segment, a box and a hull, of which a piece leaves most at zero.
// A routine for each pair of shapes would be a little faster, but there would be dozens, in two dimensions each;
// here the plane is space with Z = 0, and one distance routine answers every query.
type convex struct {
	at     Vec3
	span   Vec3   // the segment, from at
	size   Vec3   // the box, from at
	points []Vec3 // the hull, from at
	radius float64
}

// support returns a point of the core that is furthest along dir.
func (c *convex) support(dir Vec3) Vec3 {
	p := c.at
	if c.span.Dot(dir) > 0 {
		p = p.Add(c.span)
	}
	if dir.X > 0 {
		p.X += c.size.X
	}
	if dir.Y > 0 {
		p.Y += c.size.Y
	}
	if dir.Z > 0 {
		p.Z += c.size.Z
	}
	if len(c.points) == 0 {
		return p
	}
	best, furthest := c.points[0], c.points[0].Dot(dir)
	for _, q := range c.points[1:] {
		if d := q.Dot(dir); d > furthest {
			best, furthest = q, d
		}
	}
	return p.Add(best)
}

// bounds is not finite if any number in c is not.
func (c *convex) bounds() Box3 {
	var hull Box3
	for i, p := range c.points {
		if i == 0 {
			hull = Box3{p, p}
		}
		hull = Box3{hull.Min.Min(p), hull.Max.Max(p)}
	}
	r := Vec3{c.radius, c.radius, c.radius}
	return Box3{
		c.at.Add(hull.Min).Add(c.span.Min(Vec3{})).Sub(r),
		c.at.Add(hull.Max).Add(c.span.Max(Vec3{})).Add(c.size).Add(r),
	}
}

// maxSteps bounds the iterations below, which converge in a handful unless rounding makes them circle.
const maxSteps = 64

// separation returns the distance between the cores of a and b and the unit direction from b to a.
// Both are zero if the cores are within tol. This is the Gilbert-Johnson-Keerthi algorithm:
// it looks for the point of the set a - b that is nearest to the origin.
func separation(a, b *convex, tol float64) (float64, Vec3) {
	var s simplex
	v := s.add(a.support(b.at.Sub(a.at)).Sub(b.support(a.at.Sub(b.at))))
	for step := 0; ; step++ {
		dist := v.Len()
		if dist <= tol {
			return 0, Vec3{}
		}
		w := a.support(v.Scale(-1)).Sub(b.support(v))
		if v.Dot(v.Sub(w)) > dist*tol/16 && !s.has(w) && step < maxSteps {
			// Over the diagonal of a large face, rounding can make a far corner look like progress.
			// A step that leads away shows that v was already the nearest point.
			if next := s.add(w); next.Len() <= dist+tol {
				v = next
				continue
			}
		}
		return dist, Vec3{v.X / dist, v.Y / dist, v.Z / dist}
	}
}

// impact returns how far a can travel along the unit vector dir, up to limit, before it touches b,
// and b's normal there. The normal is zero if they overlap from the start.
//
// Each step goes as far as the plane that separates the two, and so cannot pass through b however long the way is.
func impact(a convex, b *convex, dir Vec3, limit, tol float64) (dist float64, normal Vec3, hit bool) {
	from := a.at
	for step := range maxSteps {
		apart, n := separation(&a, b, tol)
		gap, closing := apart-a.radius-b.radius, -n.Dot(dir)
		if step == 0 && (apart == 0 || gap < -tol) {
			return 0, Vec3{}, true
		}
		// Cores that all but meet give a direction that is mostly rounding; the last plane is the better normal.
		if step == 0 || apart > 1024*tol {
			normal = n
		}
		if gap <= tol {
			// What an earlier sweep left resting on b is free to leave it.
			return dist, normal, step > 0 || closing > 0
		}
		// Comparing gaps, not distances, keeps rounding from deciding about a way that ends on the surface.
		if gap-closing*(limit-dist) > tol {
			return 0, Vec3{}, false
		}
		dist = min(dist+gap/closing, limit)
		a.at = from.Add(dir.Scale(dist))
	}
	return dist, normal, true
}
