package geom_test

import (
	"math"
	"testing"

	"github.com/deemster/deemster/geom"
)

func TestVectors(t *testing.T) {
	near(t, "a vast Unit", xyz(3e300, 0, -4e300).Unit(), xyz(0.6, 0, -0.8), 1e-15)
	near(t, "a tiny Unit", xy(3e-300, 4e-300).Unit(), xy(0.6, 0.8), 1e-15)
	near(t, "a vast Limit", xy(3e300, 4e300).Limit(5), xy(3, 4), 1e-14)
	near(t, "a slack Limit", xy(3, 4).Limit(6), xy(3, 4), 0)
	near(t, "a negative Limit", xy(3, 4).Limit(-1), xy(0, 0), 0)
	near(t, "a step", xy(1, 1).MoveToward(xy(7, 9), 5), xy(4, 5), 1e-14)
	near(t, "a last step", xy(0.7, 0.7).MoveToward(xy(0.1, 0.3), 5), xy(0.1, 0.3), 0)
	near(t, "a step of NaN", xy(1, 1).MoveToward(xy(7, 9), math.NaN()), xy(1, 1), 0)
	near(t, "Rotate", xy(1, 2).Rotate(math.Pi/2), xy(-2, 1), 1e-15)
	near(t, "Cross", xyz(1, 0, 0).Cross(xyz(0, 1, 0)), xyz(0, 0, 1), 0)
	if angle, cross := geom.FromAngle(-2).Angle(), xy(2, 0).Cross(xy(0, 3)); math.Abs(angle+2) > 1e-15 || cross != 6 {
		t.Errorf("Angle is %v and Cross is %v, want -2 and 6", angle, cross)
	}
}

func TestBoxes(t *testing.T) {
	box := geom.BoxAt(xy(1, 1), xy(2, 6))
	near(t, "Clamp", box.Clamp(xy(9, 0)), xy(2, 0), 0)
	near(t, "a shrunken Min", box.Grow(-2).Min, xy(1, 0), 0)
	near(t, "a shrunken Max", box.Grow(-2).Max, xy(1, 2), 0)
	if !box.Contains(xy(2, 4)) || box.Contains(xy(2, 4.01)) || box.Dist(xy(5, 8)) != 5 {
		t.Errorf("%v does not end at its corner", box)
	}
}

func TestRotations(t *testing.T) {
	near(t, "a quarter turn about Y", geom.FromAxisAngle(xyz(0, 7, 0), math.Pi/2).Rotate(xyz(0, 0, -1)), xyz(-1, 0, 0), 1e-15)
	near(t, "Z, then X, then Y", geom.FromEuler(xyz(1, 1, 1).Scale(math.Pi/2)).Rotate(xyz(1, 2, 3)), xyz(1, -3, 2), 1e-14)
	for _, q := range []geom.Quat{{}, {X: math.NaN()}, {W: math.Inf(1)}} {
		near(t, "no rotation", q.Rotate(xyz(1, 2, 3)), xyz(1, 2, 3), 0)
	}
	property(t, "laws", func(t *testing.T, d dice) {
		q, r := geom.FromEuler(vector[geom.Vec3](d, -4, 4)), geom.FromEuler(vector[geom.Vec3](d, -4, 4))
		v, part := vector[geom.Vec3](d, -9, 9), d.Float64()
		near(t, "Mul", q.Mul(r).Rotate(v), q.Rotate(r.Rotate(v)), 1e-12)
		near(t, "Inverse", q.Inverse().Rotate(q.Rotate(v)), v, 1e-12)
		near(t, "another length", geom.Quat{X: -3 * q.X, Y: -3 * q.Y, Z: -3 * q.Z, W: -3 * q.W}.Rotate(v), q.Rotate(v), 1e-12)
		between, whole := q.Slerp(r, part), q.AngleTo(r)
		near(t, "Slerp's angles", xy(q.AngleTo(between), between.AngleTo(r)), xy(part, 1-part).Scale(whole), 1e-12)
		if whole > math.Pi {
			t.Errorf("AngleTo is %v, the long way round", whole)
		}
	})
}
