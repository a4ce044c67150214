//go:build !exact

package rows

import "github.com/deemster/deemster/geom"

type body struct {
	Pos    geom.Vec2 `deemster:"position,step=0.01"`
	HP     int       `deemster:"min=1,max=100"`
	Step   geom.Vec2 `deemster:"see=nobody"`
	TurnAt uint64    `deemster:"see=nobody"`
}

func (*body) moved()         {}
func (b body) at() geom.Vec2 { return b.Pos }
