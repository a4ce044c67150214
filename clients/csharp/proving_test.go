package csharp_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/clients/internal/shottest"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/cli/typegen"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/testkit/roomtest"
)

var updateTypes = flag.Bool("update-types", false, "write the C# types of the lockstep test's game")

// The game of the cases in tests/Lockstep. They see the server only as players do, so what it has done is in the rows.
type (
	Athlete struct {
		Pos   geom.Vec2 `deemster:"predict,step=0.01"`
		Hops  int       `deemster:"predict"`
		Glide geom.Vec2 `deemster:"write=owner,step=0.001"`
		Aim   float64   `deemster:"write=owner"` // the server lowers it to 3
		Title string    `deemster:"write=owner,maxlen=8"`
		Kit   Kit       `deemster:"write=owner"`
		Notes deemster.List[string]
	}
	Puck struct {
		X       float64 `deemster:"write=holder,step=0.01"`
		Writers deemster.List[deemster.Peer]
		Label   string
		Diary   string `deemster:"see=owner"`
		Savings int    `deemster:"save"`
	}
	// Knots are spawned in pairs, which name each other.
	Knot struct{ Other deemster.Ref[Knot] }
	Kit  struct {
		Least  int64
		Most   uint64
		Wait   time.Duration
		When   time.Time
		Pair   [2]float32
		Words  deemster.List[string]
		Scores deemster.Map[string, int64]
	}

	Stride struct {
		Dir geom.Vec2
		Hop bool `deemster:"press"`
	}
	// Note adds its text to the sender's notes, and Glance adds the sender's place and aim.
	Note   struct{ Text string }
	Glance struct{}
	// Haggle tells its refusals and Hint is silent. They and Note refuse the text "no".
	Haggle Note
	Hint   Note
	// Whisper is relayed, and so is Puff, unreliably.
	Whisper Note
	Puff    Note
	// Deposit is answered once it is saved.
	Deposit struct{ Sum int }
	Receipt struct{ Savings int }
	// Inspect is answered with its numbers, and with the sender's kit as Go prints it.
	Inspect   struct{ Numbers []int64 }
	Inspected struct {
		Numbers []int64
		Kit     string
	}
	// Postpone is answered with the day after, or with the zero time for that.
	Postpone  struct{ When time.Time }
	Postponed Postpone
	// Order has the server do something, to a player or to the puck.
	Order struct {
		What, Text string
		Who        deemster.Peer
	}
)

type proving struct {
	*deemster.Game
	athletes *deemster.Table[Athlete]
	pucks    *deemster.Table[Puck]
	knots    *deemster.Table[Knot]
	shooting *shottest.Range
}

func newProving() *proving {
	game := deemster.NewGame("proving")
	game.DeclareRooms(deemster.RoomKind{Name: "annex"})
	p := &proving{game, deemster.Declare[Athlete](game), deemster.Declare[Puck](game), deemster.Declare[Knot](game), shottest.DeclareRange(game)}
	game.OnStart(func(tx *deemster.Tx) error {
		p.pucks.Spawn(tx, Puck{Label: tx.Room().Name, Diary: "first"})
		return nil
	})
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		p.athletes.SpawnAvatar(tx, peer, Athlete{})
		return nil
	})
	deemster.HandleInput(p.athletes, func(tx *deemster.Tx, _ deemster.Ref[Athlete], row *Athlete, input Stride) error {
		row.Pos = row.Pos.Add(input.Dir.Limit(1).Scale(5 * tx.Delta()))
		if input.Hop {
			row.Hops++
		}
		return nil
	})
	deemster.OnReport(p.athletes, func(row *Athlete) *float64 { return &row.Aim },
		func(_ *deemster.Tx, _ deemster.Peer, _ *Athlete, aim float64) (float64, error) {
			return min(aim, 3), nil
		})
	p.pucks.Share(nil)
	deemster.OnReport(p.pucks, func(row *Puck) *float64 { return &row.X },
		func(_ *deemster.Tx, from deemster.Peer, row *Puck, x float64) (float64, error) {
			if count := row.Writers.Len(); count == 0 || row.Writers.At(count-1) != from {
				row.Writers.Append(from)
			}
			return x, nil
		})
	p.handleRequests()
	return p
}

func (p *proving) handleRequests() {
	deemster.Handle(p.Game, p.note)
	deemster.Handle(p.Game, p.order).TellRefusals()
	deemster.Handle(p.Game, func(tx *deemster.Tx, from deemster.Peer, ask Haggle) error { return p.note(tx, from, Note(ask)) }).TellRefusals()
	deemster.Handle(p.Game, func(tx *deemster.Tx, from deemster.Peer, ask Hint) error { return p.note(tx, from, Note(ask)) }).Silent()
	deemster.HandleRelay[Whisper](p.Game, nil)
	deemster.HandleRelay[Puff](p.Game, nil).Unreliable()
	deemster.HandleAvatar(p.Game, p.athletes.Avatar, func(_ *deemster.Tx, _ deemster.Peer, me *Athlete, _ Glance) error {
		me.Notes.Append(fmt.Sprint(math.Round(me.Glide.X*1000), me.Aim))
		return nil
	})
	deemster.HandleQuery(p.Game, func(tx *deemster.Tx, from deemster.Peer, ask Inspect) (Inspected, error) {
		me, err := p.athletes.Get(tx, p.athletes.AvatarRef(tx, from))
		return Inspected{ask.Numbers, fmt.Sprint(me.Kit)}, err
	})
	deemster.HandleQuery(p.Game, func(_ *deemster.Tx, _ deemster.Peer, ask Postpone) (Postponed, error) {
		if ask.When.IsZero() {
			return Postponed{}, nil
		}
		return Postponed{ask.When.AddDate(0, 0, 1)}, nil
	})
	deemster.HandleQuery(p.Game, func(tx *deemster.Tx, _ deemster.Peer, ask Deposit) (Receipt, error) {
		puck, err := p.pucks.Only(tx)
		if err != nil {
			return Receipt{}, err
		}
		puck.Savings += ask.Sum
		tx.AwaitSave()
		return Receipt{puck.Savings}, nil
	})
}

func (p *proving) note(tx *deemster.Tx, from deemster.Peer, ask Note) error {
	me, err := p.athletes.Avatar(tx, from)
	if err != nil {
		return err
	}
	if ask.Text == "no" {
		return deemster.Code("no_way")
	}
	me.Notes.Append(ask.Text)
	return nil
}

func (p *proving) order(tx *deemster.Tx, _ deemster.Peer, order Order) error {
	switch order.What {
	case "pause":
		tx.Pause()
	case "resume":
		tx.Resume()
	case "target":
		p.shooting.Open(tx)
	case "tie":
		first := p.knots.Spawn(tx, Knot{})
		second := p.knots.Spawn(tx, Knot{first})
		row, err := p.knots.Edit(tx, first)
		if err != nil {
			return err
		}
		row.Other = second
	case "kick":
		order.Who.Kick(tx, order.Text)
	case "travel":
		order.Who.Travel(tx, order.Text)
	case "teleport":
		row, err := p.athletes.Avatar(tx, order.Who)
		if err != nil {
			return err
		}
		row.Pos.Y, row.Glide = 100, geom.Vec2{X: -100}
		return p.athletes.AvatarRef(tx, order.Who).Jump(tx)
	default:
		return p.orderPuck(tx, order)
	}
	return nil
}

func (p *proving) orderPuck(tx *deemster.Tx, order Order) error {
	for ref := range p.pucks.All(tx) {
		puck, err := p.pucks.Edit(tx, ref)
		switch {
		case err != nil:
			return err
		case order.What == "label":
			puck.Label = order.Text
			return nil
		case order.What == "diary":
			puck.Diary = order.Text
			return nil
		case order.What == "hold":
			return ref.SetHolder(tx, order.Who)
		case order.What == "give":
			return ref.SetOwner(tx, order.Who)
		}
	}
	return deemster.Code("no_such_order")
}

// writeTypes follows -update-types. Without it, types that no longer fit the game close the cases' rooms as outdated.
func writeTypes(t *testing.T) {
	t.Helper()
	if !*updateTypes {
		return
	}
	game := newProving()
	if err := game.Check(); err != nil {
		t.Fatal(err)
	}
	text, err := typegen.CSharp(wire.DescribeSource(roomtest.Core(game.Game)), "Proving")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("tests/Lockstep/Proving.cs", text, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Skip("the types are written")
}
