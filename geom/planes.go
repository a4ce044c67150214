package geom

import "math"

// plane limits a motion v to those with normal·v >= least. The normal has length 1.
type plane struct {
	normal Vec3
	least  float64
}

// constrain returns the motion nearest to want that all planes allow, once each has yielded by give,
// and false if there is none.
//
// Clipping against one plane after another would undo the earlier clips, and jitter in a corner. Instead:
// if the best motion for the planes so far breaks the next one, the new best lies on that plane,
// which leaves the same problem with one dimension less.
func constrain(want Vec3, planes []plane, give float64) (Vec3, bool) {
	const parallel = 1e-9
	lack := func(p plane, v Vec3) float64 { return p.least - give - p.normal.Dot(v) }
	breaks := func(p plane, v Vec3) bool { return lack(p, v) > precision*(want.largest()+math.Abs(p.least)+give) }
	v := want
	for i, p := range planes {
		if !breaks(p, v) {
			continue
		}
		onPlane := want.Add(p.normal.Scale(lack(p, want)))
		v = onPlane
		for j, q := range planes[:i] {
			if !breaks(q, v) {
				continue
			}
			crease := p.normal.Cross(q.normal)
			if crease.Len() < parallel {
				return Vec3{}, false
			}
			v = onPlane.Add(crease.Cross(p.normal).Scale(lack(q, onPlane) / crease.Dot(crease)))
			for k, r := range planes[:j] {
				if !breaks(r, v) {
					continue
				}
				slope := crease.Dot(r.normal)
				if math.Abs(slope) < parallel {
					return Vec3{}, false
				}
				v = v.Add(crease.Scale(lack(r, v) / slope))
				for _, earlier := range planes[:k] {
					if breaks(earlier, v) {
						return Vec3{}, false
					}
				}
			}
		}
	}
	return v, true
}
