package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/deemstertest"
	"github.com/deemster/deemster/examples/raid/mockshop"
	"github.com/deemster/deemster/geom"
)

type camp struct {
	*deemstertest.Room
	*raid
	t    *testing.T
	shop *mockshop.Shop
}

func startShop(t *testing.T) *mockshop.Shop {
	shop, err := mockshop.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = shop.Close() })
	return shop
}

func openCamp(t *testing.T) *camp {
	shop := startShop(t)
	r := newRaid(shop.URL)
	return &camp{deemstertest.Open(t, r.game, configWith(shop)), r, t, shop}
}

func accountOf(p *deemstertest.Player) Account {
	return deemstertest.Row(p.Room(), deemstertest.Avatar[Account](p))
}

func raiderOf(p *deemstertest.Player) Raider {
	return deemstertest.Row(p.Room(), deemstertest.Avatar[Raider](p))
}

func (c *camp) want(what string, got, want any) {
	c.t.Helper()
	if got != want {
		c.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (c *camp) named(name string) *deemstertest.Player {
	p := c.Join(name)
	p.Accepted(Rename{name})
	c.Until("it has its name", func() bool { return accountOf(p).Name == name })
	return p
}

// play takes four players to a match that has begun.
func (c *camp) play(searchers []*deemstertest.Player, all ...*deemstertest.Player) *deemstertest.Room {
	for _, p := range searchers {
		p.Accepted(Search{})
	}
	for _, p := range all {
		c.Until("it is in a match", func() bool { return strings.HasPrefix(p.Room().Name(), "match/") })
	}
	match := all[0].Room()
	c.Until("the match has begun", func() bool { return roundIn(match).Phase == playing })
	return match
}

func roundIn(match *deemstertest.Room) Round {
	return deemstertest.Row(match, deemstertest.Refs[Round](match)[0])
}

func (c *camp) walk(p *deemstertest.Player, to geom.Vec2) {
	c.Until("it has walked there", func() bool {
		way := to.Sub(raiderOf(p).Pos)
		p.Hold(Move{way.Limit(1)})
		return way.Len() < 0.5
	})
	p.Hold(Move{})
	c.Tick(5)
}

func (c *camp) standings() (names string) {
	c.Advance(2 * time.Second)
	c.Data(func(data *deemster.Data) error {
		for _, standing := range c.ladder.Top(data, 0, 10) {
			names += fmt.Sprintf("%s:%d ", standing.Entry.Name, standing.Score)
		}
		return nil
	})
	return strings.TrimSpace(names)
}

func TestFromTheQueueThroughAMatchToTheNextDay(t *testing.T) {
	c := openCamp(t)
	ann, bob, cat, dan := c.named("ann"), c.named("bob"), c.named("cat"), c.named("dan")
	ann.Accepted(ClaimDaily{})
	ann.Refused(ClaimDaily{}, "claimed")
	dan.Refused(Accept{ann.Peer()}, "not_invited")
	ann.Accepted(Invite{dan.Peer()})
	dan.Accepted(Accept{ann.Peer()})

	match := c.play([]*deemstertest.Player{bob, ann, cat}, ann, bob, cat, dan)
	team := raiderOf(ann).Team
	c.want("the team of her mate", raiderOf(dan).Team, team)
	c.want("the team of a stranger", raiderOf(bob).Team, 1-team)
	c.walk(ann, deemstertest.Row(match, deemstertest.Refs[Crate](match)[0]).Pos)
	c.walk(ann, pads[team])
	loot := roundIn(match).Scores[team]
	c.want("she has extracted something", loot > 0, true)

	c.Until("all are back", func() bool {
		return c.Room == ann.Room() && c.Room == bob.Room() && c.Room == cat.Room() && c.Room == dan.Room()
	})
	c.want("her rating", accountOf(ann).Rating, 1016)
	c.want("a loser's rating", accountOf(bob).Rating, 984)
	standings := c.standings()
	c.want("the ladder "+standings, strings.Count(standings[:17], ":1016") == 2 && strings.Count(standings, ":984") == 2, true)

	c.Restart()
	ann = c.Join("ann")
	c.want("her scrap", accountOf(ann).Scrap, dailyScrap+loot)
	c.Skip(23*time.Hour + 50*time.Minute) // the clock began at midnight
	ann.Refused(ClaimDaily{}, "claimed")
	c.Skip(10 * time.Minute)
	ann.Accepted(ClaimDaily{})
}

func TestACraftOutlastsALogOutAndACrash(t *testing.T) {
	c := openCamp(t)
	ann := c.named("ann")
	ann.Refused(Craft{}, check.CodeResource)
	ann.Accepted(ClaimDaily{})
	ann.Accepted(Craft{})
	c.Skip(4 * time.Minute)
	ann.Leave()
	c.Skip(4 * time.Minute)
	c.Crash()
	ann = c.Join("ann")
	c.Skip(time.Minute)
	c.want("her armour after nine minutes", accountOf(ann).Armour, 0)
	c.Skip(time.Minute)
	c.want("her armour after ten", accountOf(ann).Armour, 1)
	ann.Refused(Hurry{}, "not_crafting")
}

func TestAPurchaseIsNeverLostAndCountsOnce(t *testing.T) {
	c := openCamp(t)
	var outage error
	deemstertest.StandIn(c.Room, c.purchases, func(ctx context.Context, p Purchase, _ deemster.Attempt) (Verified, error) {
		verified, err := verify(ctx, c.shop.URL, p.Order)
		return verified, cmp.Or(outage, err)
	})
	pay := func(order string) {
		c.shop.Pay(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/?order="+order, nil))
	}
	ann, bob := c.named("ann"), c.named("bob")
	collect := func(what string, gems int) {
		t.Helper()
		ann.Accepted(Collect{})
		c.Advance(2 * time.Second)
		c.want("her gems "+what, accountOf(ann).Gems, gems)
	}
	pay(accountOf(bob).Order)
	collect("before she has paid", 0)

	pay(accountOf(ann).Order)
	outage = deemster.Refuse("lost_answer")
	collect("while the shop's answers are lost", 0)
	outage = nil
	c.Crash()
	ann = c.Join("ann")
	ann.Send(Collect{})
	collect("after asking twice at once", 50)
	collect("after asking again", 50)

	// This is how a crash leaves an account whose last purchase was not saved, if its player had paid for one more.
	pay(accountOf(ann).Order)
	pay(orderAfter(accountOf(ann).Order))
	collect("after two more payments", 150)

	ann.Accepted(ClaimDaily{})
	ann.Accepted(Craft{})
	ann.Accepted(Hurry{})
	c.Skip(craftTime)
	c.want("her armour", accountOf(ann).Armour, 1)
}

func TestAGiftReachesAFriendWhoIsOffline(t *testing.T) {
	c := openCamp(t)
	ann, bob := c.named("ann"), c.named("Bob")
	ann.Accepted(Rename{"BOB"})
	c.Advance(2 * time.Second)
	c.want("her name", accountOf(ann).Name, "ann")
	bob.Leave()
	ann.Accepted(ClaimDaily{})
	ann.Accepted(Give{"bob", 3})
	ann.Accepted(Give{"nobody", 2})
	c.Advance(3 * time.Second)
	c.Restart()
	bob = c.Join("Bob")
	c.Until("the gift has come", func() bool { return accountOf(bob).Scrap == 3 })
	c.want("her scrap", accountOf(c.Join("ann")).Scrap, 2)
}

func TestAZapSpillsTheBagAndACheaterIsBanned(t *testing.T) {
	c := openCamp(t)
	all := []*deemstertest.Player{c.named("ann"), c.named("bob"), c.named("cat"), c.named("dan")}
	match := c.play(all, all...)
	ann, enemy := all[0], all[1]
	for _, p := range all {
		if raiderOf(p).Team != raiderOf(ann).Team {
			enemy = p
		}
	}
	target := deemstertest.Avatar[Raider](ann)
	enemy.Refused(Zap{target}, check.CodeRange)
	c.walk(ann, deemstertest.Row(match, deemstertest.Refs[Crate](match)[0]).Pos)
	c.want("she carries something", raiderOf(ann).Bag > 0, true)
	c.walk(enemy, raiderOf(ann).Pos.Add(geom.Vec2{X: 2}))
	enemy.Accepted(Zap{target})
	c.want("her bag", raiderOf(ann).Bag, 0)

	ann.Hold(Move{geom.Vec2{X: 5}})
	c.Until("she is put out", func() bool { return ann.Err() != nil })
	c.want("she is ranked", strings.Contains(c.standings(), "ann"), false)
	_, err := c.JoinBy("ann", "")
	c.want("her next login, "+fmt.Sprint(err), strings.Contains(fmt.Sprint(err), "speed hack"), true)
	c.Skip(banTime)
	c.want("her rating after the ban", accountOf(c.Join("ann")).Rating, 984)
}

func TestADeployCostsNobodyAMatch(t *testing.T) {
	c := openCamp(t)
	all := []*deemstertest.Player{c.named("ann"), c.named("bob"), c.named("cat"), c.named("dan")}
	c.play(all, all...)
	c.Restart()
	c.want("her rating", accountOf(c.Join("ann")).Rating, 1000)
}
