//go:build exact

package rows

import "github.com/deemster/deemster/geom"

type body struct {
	Pos    geom.Vec2              `deemster:"position,see=nobody" godot:"-"`
	Exact  struct{ X, Y float32 } `godot:"pos"`
	HP     int                    `deemster:"min=1,max=100"`
	Step   geom.Vec2              `deemster:"see=nobody"`
	TurnAt uint64                 `deemster:"see=nobody"`
}

func (b *body) moved()       { b.Exact.X, b.Exact.Y = float32(b.Pos.X), float32(b.Pos.Y) }
func (b body) at() geom.Vec2 { return geom.Vec2{X: float64(b.Exact.X), Y: float64(b.Exact.Y)} }
