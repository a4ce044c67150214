package bots

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/protocol/native/dial"
	"github.com/deemster/deemster/internal/protocol/native/dynclient"
	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/simtest"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/util/sealed"
)

type (
	Hero struct {
		Pos  geom.Vec2 `deemster:"predict,step=0.01"`
		Gaze geom.Vec3 `deemster:"write=owner,min=-0.2,max=0.3"`
	}
	Walk  struct{ To geom.Vec2 }
	Order struct {
		Count  int8    `deemster:"min=-500,max=500"`
		Year   uint16  `deemster:"min=1990"`
		Debt   int     `deemster:"max=-7"`
		Share  float32 `deemster:"min=0.1,max=0.2"`
		Name   string  `deemster:"maxlen=2"`
		Turn   geom.Quat
		Wait   time.Duration `deemster:"min=2,max=3"`
		Target deemster.Ref[Hero]
		For    deemster.Peer
		Marks  [3]geom.Vec2 `deemster:"min=5,max=6"`
		Notes  []int        `deemster:"maxlen=1,min=9"`
	}
	Quit struct{}
	Vote struct {
		Yes  bool
		Seat int
		Note string
	}
)

func TestWanderersMoveAskAndBreakNoBound(t *testing.T) {
	game, orders := deemster.NewGame("mall"), 0
	heroes := deemster.Declare[Hero](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		heroes.SpawnAvatar(tx, peer, Hero{})
		return nil
	})
	deemster.HandleInput(heroes, func(_ *deemster.Tx, _ deemster.Ref[Hero], hero *Hero, in Walk) error {
		hero.Pos = hero.Pos.Add(in.To)
		return check.Magnitude(in.To, 1)
	})
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, ask Order) error {
		orders++
		_, err := heroes.Get(tx, ask.Target)
		q := ask.Turn
		return check.All(err, check.That(ask.For > deemster.Host, "nobody"), check.That(math.Abs(q.X*q.X+q.Y*q.Y+q.Z*q.Z+q.W*q.W-1) < 1e-9, "no turn"))
	})
	deemster.Handle(game, func(*deemster.Tx, deemster.Peer, Quit) error { return deemster.Refuse("skipped") })
	votes := 0
	deemster.Handle(game, func(_ *deemster.Tx, _ deemster.Peer, ask Vote) error {
		votes++
		return check.That(ask.Yes && ask.Seat == 77 && ask.Note != "", "not as given")
	})

	const count, seconds, rate = 3, 20, 5
	sim := simtest.Start(t, 1, game, nil)
	var clients []*dynclient.Client
	for bot := range count {
		room := client.New("")
		c := dynclient.On(sealed.Open((*sealed.Box[mirror.Session])(room)))
		act := Wander{Requests: rate, Skip: []string{"Quit"}, Repeat: []string{"Vote:yes=true:seat=77"}}.Player(bot, c, rand.New(rand.NewPCG(1, uint64(bot))))
		clients = append(clients, c)
		sim.Connect(room).After = func() {
			if c.Header.Step == 0 {
				return
			}
			if err := act(sim.Net.Now()); err != nil {
				t.Fatal(err)
			}
		}
	}
	sim.Until("the time is up", func() bool { return sim.Net.Now() > seconds*time.Second })
	if want := count * seconds * rate; len(sim.Audit) > 0 || orders < want*3/4 || orders > want*5/4 {
		t.Errorf("%d orders, of about %d; the log:\n%s", orders, want, sim.Log.String())
	}
	if want := count * seconds; votes < want*3/4 || votes > want*5/4 {
		t.Errorf("%d votes, of about %d", votes, want)
	}
	for text, want := range map[string]string{
		"Veto": "Veto", "Walk": "an input", "Vote:Yes=true": `no field "Yes"`, "Vote:seat=many": "seat: ", "Order:turn=1": "only a bool",
	} {
		err := Wander{Repeat: []string{text}}.Player(0, clients[0], rand.New(rand.NewPCG(1, 1)))(0)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("repeating %q gave %v", text, err)
		}
	}
	sim.Look(func(tx *deemster.Tx) {
		for _, hero := range heroes.All(tx) {
			if hero.Pos == (geom.Vec2{}) || hero.Gaze == (geom.Vec3{}) {
				t.Errorf("a hero stands still: %+v", hero)
			}
		}
	})
}

// A deadLine leads nowhere.
type deadLine struct{}

func (deadLine) Send(uint8, link.Mode, []byte) {}
func (deadLine) Poll(time.Duration) int        { return 0 }
func (deadLine) Flush(time.Duration)           {}
func (deadLine) Hang(bool)                     {}

func TestABotThatIsStillReconnectingAtTheEndWasDropped(t *testing.T) {
	server := servetest.Start(t, deemster.NewGame("mall"), deemster.Config{})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var first link.Receiver
	s, err := Run(ctx, Config{
		Count: 1, Duration: time.Minute,
		Dial: func(_ int, receiver link.Receiver) mirror.Line {
			if first != nil {
				stop()
				return deadLine{}
			}
			first = receiver
			return dial.UDP(server.Addr, receiver)
		},
		Player: func(int, *dynclient.Client, *rand.Rand) Player {
			return func(time.Duration) error {
				first.Closed("the cable is out")
				return nil
			}
		},
	})
	if err != nil || s.Joins != 1 || s.Dropped.Total() != 1 {
		t.Errorf("%v: %+v", err, s)
	}
}

func TestABotWhoseServerHasStoppedSaysSo(t *testing.T) {
	server := servetest.Start(t, deemster.NewGame("mall"), deemster.Config{})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	dialled := false
	s, err := Run(ctx, Config{
		Count: 1, Duration: time.Minute,
		Dial: func(_ int, receiver link.Receiver) mirror.Line {
			if dialled {
				stop()
				return deadLine{}
			}
			dialled = true
			return dial.UDP(server.Addr, receiver)
		},
		Player: func(int, *dynclient.Client, *rand.Rand) Player {
			stopServer := sync.OnceFunc(func() { go server.Stop() })
			return func(time.Duration) error {
				stopServer()
				return nil
			}
		},
	})
	if err != nil || s.Dropped["the server is stopping"] != 1 {
		t.Errorf("%v: %+v", err, s)
	}
}

func TestABotThatIsStillJoiningIsCounted(t *testing.T) {
	v, c := visit{run: new(run)}, dynclient.On(new(mirror.Session))
	if err := c.Connect(func(link.Receiver) mirror.Line { return deadLine{} }); err != nil {
		t.Fatal(err)
	}
	v.end(causeOf(c))
	if v.sum.Waiting != 1 || v.sum.Refused.Total() != 0 {
		t.Errorf("%+v", v.sum)
	}
}

func TestPercentiles(t *testing.T) {
	var h histogram
	for x := range 1001 {
		h.add(float64(x))
	}
	s := h.spread()
	for got, want := range map[float64]float64{s.P50: 500, s.P90: 900, s.P99: 990, s.Max: 1000, float64(s.Samples): 1001} {
		if math.Abs(got-want) > want/200 {
			t.Errorf("got %v, want %v, in %+v", got, want, s)
		}
	}
}
