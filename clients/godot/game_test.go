package godot_test

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/clients/internal/shottest"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
)

// speed is also in testdata/player.gd.
const speed = 5

type (
	Fighter struct {
		Pos    geom.Vec2 `deemster:"predict,step=0.01"`
		HP     int
		Name   string
		Gold   int            `deemster:"see=owner"`
		Plan   string         `deemster:"see=team"`
		Team   deemster.Group `deemster:"team"`
		Yaw    float64        `deemster:"write=owner,step=0.01,min=-3,max=3"`
		Title  string         `deemster:"write=owner,maxlen=8"`
		Bag    deemster.List[int]
		Reload deemster.Cooldown
	}
	Ball struct {
		Pos geom.Vec3 `deemster:"write=holder,step=0.01"`
	}

	Move  struct{ Dir geom.Vec2 }
	Count struct{}
	Guess struct{}
	Buy   struct{ Price int }
	Wave  struct{ Text string }
	Puff  struct{ Size int }
	Hit   struct{ On deemster.Ref[Fighter] }

	// Echo has a field of most kinds, and is answered with itself.
	Echo struct {
		Flag   bool
		Big    int64
		Text   string
		Wait   time.Duration
		Cell   godot.Vector2i
		Turn   geom.Quat
		Tint   godot.Color
		Place  godot.Transform3D
		Pair   [2]float32
		Items  []struct{ Count int }
		Scores deemster.Map[string, int]
		Any    godot.Variant
	}
	Echoed Echo
)

// proving is the game that the add-on is tested with.
type proving struct {
	*deemster.Game
	fighters *deemster.Table[Fighter]
	balls    *deemster.Table[Ball]
	shooting *shottest.Range
	hits     *deemster.Event[Hit]

	// These belong to the room's goroutine.
	counted int
	echo    Echo
}

func newProving() *proving {
	game := deemster.NewGame("proving")
	p := &proving{
		Game:     game,
		fighters: deemster.Declare[Fighter](game),
		balls:    deemster.Declare[Ball](game),
		shooting: shottest.DeclareRange(game),
		hits:     deemster.DeclareEvent[Hit](game),
	}
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		p.fighters.SpawnAvatar(tx, peer, Fighter{
			Pos: geom.Vec2{X: 3, Y: 4}, HP: 100, Name: "Ánn", Gold: 50, Plan: "flank", Team: "red", Bag: deemster.ListOf(7),
		})
		return nil
	})
	deemster.HandleInput(p.fighters, func(tx *deemster.Tx, _ deemster.Ref[Fighter], row *Fighter, input Move) error {
		row.Pos = row.Pos.Add(input.Dir.Limit(1).Scale(speed * tx.Delta()))
		return nil
	})
	p.balls.Share(nil)
	p.handleRequests()
	return p
}

func (p *proving) handleRequests() {
	deemster.Handle(p.Game, func(*deemster.Tx, deemster.Peer, Count) error {
		p.counted++
		return nil
	})
	deemster.Handle(p.Game, func(tx *deemster.Tx, from deemster.Peer, ask Buy) error {
		me, err := p.fighters.Avatar(tx, from)
		if err != nil {
			return err
		}
		if me.Gold -= ask.Price; me.Gold < 0 {
			return deemster.Code("poor")
		}
		return nil
	}).TellRefusals()
	deemster.HandleQuery(p.Game, func(_ *deemster.Tx, _ deemster.Peer, ask Echo) (Echoed, error) {
		p.echo = ask
		return Echoed(ask), nil
	})
	deemster.Handle(p.Game, func(*deemster.Tx, deemster.Peer, Guess) error { return nil }).Silent()
	deemster.HandleRelay[Wave](p.Game, nil)
	deemster.HandleRelay[Puff](p.Game, nil).Unreliable()
}
