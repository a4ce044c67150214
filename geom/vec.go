package geom

// Vec2 is a point or a direction in the plane. As in Godot, Y points down.
type Vec2 struct{ X, Y float64 }

// Vec3 is a point or a direction in space. As in Godot, Y points up.
type Vec3 struct{ X, Y, Z float64 }

// Quat is a rotation in space.
type Quat struct{ X, Y, Z, W float64 }
