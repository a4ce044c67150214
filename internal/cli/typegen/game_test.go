package typegen_test

import (
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/testkit/roomtest"
)

// These have every kind of value, under names that are keywords or the engine's own.
type (
	Item struct {
		Class string
		Tint  godot.Color
		Sizes deemster.List[int]
	}
	Node struct {
		Pos    geom.Vec2 `deemster:"predict,step=0.01"`
		Yaw    float32   `deemster:"write=owner,min=-4,max=4"`
		Worn   Item      `deemster:"write=owner"`
		Script deemster.List[Item]
		Func   deemster.Map[string, Item]
		ByItem deemster.Map[struct{ ID int }, bool]
		Grid   [2][2]Item
		Self   deemster.Ref[Node]
		Free   deemster.Cooldown `deemster:"see=owner"`
		Int    time.Duration
		Var    godot.Variant
		Größe  uint8
		Steam  uint64 `deemster:"write=owner"`
		Pals   deemster.Map[int64, bool]
		Score  int64 `deemster:"min=0,max=1000"`
		Since  time.Time
		Last   Walk
		Rank   Ranked[geom.Vec2]
		Secret int `deemster:"see=nobody"`
	}
	Deemster struct{}
	Walk     struct{ Input geom.Vec2 }
	Wear     struct {
		Ask  Item
		Name []Item
		On   deemster.Ref[Node]
	}
	Count struct{}
	Input struct {
		Class int
		Items deemster.Map[string, Item]
	}
	Signal        struct{ To string }
	Ranked[T any] struct{ Of T }
)

func awkwardGame() *deemster.Game {
	game := deemster.NewGame("awkward")
	nodes := deemster.Declare[Node](game)
	deemster.Declare[Deemster](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		row := Node{Int: 1500 * time.Millisecond, Größe: 7, Since: time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)}
		row.Grid[1][0].Class = "corner"
		row.ByItem.Set(struct{ ID int }{3}, true)
		nodes.SpawnAvatar(tx, peer, row)
		return nil
	})
	deemster.HandleInput(nodes, func(tx *deemster.Tx, _ deemster.Ref[Node], row *Node, walk Walk) error {
		row.Pos = row.Pos.Add(walk.Input.Scale(tx.Delta()))
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, wear Wear) error {
		row, err := nodes.Edit(tx, wear.On)
		if err == nil {
			row.Self, row.Script = wear.On, deemster.ListOf(wear.Name...)
			row.Func.Set("hat", wear.Ask)
		}
		return err
	}).TellRefusals()
	deemster.HandleQuery(game, func(tx *deemster.Tx, from deemster.Peer, _ Count) (Input, error) {
		row, err := nodes.Get(tx, nodes.AvatarRef(tx, from))
		return Input{Class: row.Script.Len(), Items: row.Func}, err
	})
	deemster.HandleRelay[Signal](game, nil)
	return game
}

func describe(t testing.TB, game *deemster.Game) wire.Schema {
	if err := game.Check(); err != nil {
		t.Fatal(err)
	}
	return wire.DescribeSource(roomtest.Core(game))
}

// named returns a schema with each name as a table, a request, an input and an event, and with all of them as the
// fields of the first.
func named(names ...string) (s wire.Schema) {
	var fields []wire.Field
	for _, name := range names {
		fields = append(fields, wire.Field{Name: name, Write: "owner", Type: wire.Type{Kind: "int"}})
	}
	for _, name := range names {
		s.Tables = append(s.Tables, wire.Struct{Name: name, Fields: fields})
		s.Events = append(s.Events, wire.Struct{Name: name, Fields: fields})
		s.Requests = append(s.Requests, wire.Struct{Name: name, Fields: fields, Answer: name, Relay: true},
			wire.Struct{Name: name + " ", Fields: fields, Drives: name})
		fields = nil
	}
	return s
}

// hostile are names that no Go type has, and names that are the same once they are cleaned.
var hostile = []string{
	`a"b`, `\`, `*/ "x" /*`, "# %s %d", "${x}`", "1st", "$id", "_", "_values", "MaxHP", "max_hp", "max hp", "Box[main.Item]", "日本", "é",
	"constructor", "readonly", "Tables", "Entity", "Room", "Input", "Deemster", "VisualShaderNode", "Game", "Timer", "Object", "PI",
}
