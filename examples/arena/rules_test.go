package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/mem"
	"github.com/deemster/deemster/internal/roomtest"
	"github.com/deemster/deemster/internal/world"
)

func TestTheMatchStartsWhenBothTeamsAreReady(t *testing.T) {
	r := open(t)
	after := func(what string, want Phase) {
		t.Helper()
		r.Step(2)
		equal(t, "the phase "+what, r.match().Phase, want)
	}
	first := r.Join()
	r.ask(first, SetReady{true}, nil)
	after("with one player", inLobby)
	second := r.Join()
	r.ask(second, ChooseTeam{red}, nil)
	r.ask(second, SetReady{true}, nil)
	after("with one team", inLobby)
	r.ask(second, ChooseTeam{blue}, nil)
	after("after a change of team", inLobby)
	idler := r.Join()
	r.ask(second, SetReady{true}, nil)
	after("with an idler", inLobby)
	r.Leave(idler)
	after("once the idler has left", playing)
	r.Leave(first)
	after("once a team has left", over)
	equal(t, "the winner", r.match().Winner, blue)
	r.pass(resultTime)
	after("after the result", inLobby)
	equal(t, "ready for the next match", r.rows(second).Ready, false)
}

func TestAFullRoomTurnsAPlayerAway(t *testing.T) {
	r := open(t)
	for range maxPlayers {
		r.Join()
	}
	if _, err := r.TryJoin(""); !errors.Is(err, codeFull) {
		t.Errorf("one more join gave %v", err)
	}
	r.Do(func(tx *deemster.Tx) { equal(t, "the teams", r.teamSizes(tx), [2]int{4, 4}) })
}

func TestTheHillScoresForALivingTeamThatIsAloneOnIt(t *testing.T) {
	r, onRed, onBlue := duel(t)
	r.edit(onRed, func(p player) { p.Position = at(0, 0) })
	r.pass(2200 * time.Millisecond)
	equal(t, "the score", r.match().Score, [2]int{4, 0})
	r.edit(onBlue, func(p player) { p.Position = at(30, 0) })
	r.pass(2 * time.Second)
	equal(t, "the contested score", r.match().Score, [2]int{4, 0})
	r.Do(func(tx *deemster.Tx) { sure(r.player(tx, onRed)).hurt(tx, maxHP) })
	r.pass(1200 * time.Millisecond)
	equal(t, "the score beside a corpse", r.match().Score, [2]int{4, 2})
	r.pass(50 * time.Second)
	equal(t, "the final score", r.match().Score, [2]int{4, winningScore})
	equal(t, "the winner", r.match().Winner, blue)
}

func TestATieWhenTheTimeIsUpIsADraw(t *testing.T) {
	r, _, _ := duel(t)
	r.Do(func(tx *deemster.Tx) { sure(r.matches.Only(tx)).Clock.Start(tx, time.Second) })
	r.pass(2 * time.Second)
	equal(t, "the phase", r.match().Phase, over)
	equal(t, "the winner", r.match().Winner, noTeam)
}

func TestAKillScoresAndTheVictimComesBack(t *testing.T) {
	r, killer, victim := duel(t)
	r.attack(killer, victim, -1, check.CodeMagnitude)
	r.attack(killer, killer, 1, codeTarget)
	r.attack(killer, victim, 2, nil)
	r.pass(600 * time.Millisecond)
	r.attack(killer, victim, 1, check.CodeCooldown)
	equal(t, "health", r.rows(victim).HP, 50)
	equal(t, "stamina after a refusal", r.rows(killer).Stamina, 80)
	r.pass(200 * time.Millisecond)
	r.attack(killer, victim, 2, nil)
	r.attack(victim, killer, 1, check.CodeDead)
	equal(t, "the score", r.match().Score, [2]int{killPoints, 0})
	equal(t, "the records", [2]Record{*r.rows(killer).Record, *r.rows(victim).Record}, [2]Record{{Kills: 1}, {Deaths: 1}})

	r.ask(victim, Steer{at(1, 0)}, nil)
	r.pass(respawnTime - time.Second)
	equal(t, "the corpse's place", r.rows(victim).Position, at(-200, 0))
	r.ask(victim, Steer{}, nil)
	r.pass(2 * time.Second)
	equal(t, "health", r.rows(victim).HP, maxHP)
	equal(t, "the victim's x", r.rows(victim).Position.X, 415)
	equal(t, "rested stamina", r.rows(killer).Stamina, maxEnergy)
}

func TestInputsMoveAFighterAsStepDoesAndWallsStopADash(t *testing.T) {
	r, runner, _ := duel(t)
	position, velocity, west := at(-250, 0), at(0, 0), at(-1, 0)
	for range 10 {
		for range 5 { // more inputs are no faster
			r.ask(runner, Steer{west}, nil)
		}
		r.Step(1)
		position, velocity = step(position, velocity, west, 1.0/tickRate, r.level.Space)
	}
	equal(t, "the position", r.rows(runner).Position, position)
	r.ask(runner, Dash{}, nil)
	equal(t, "the velocity", r.rows(runner).Velocity, west.Scale(dashSpeed))
	r.ask(runner, Dash{}, check.CodeCooldown)
	r.pass(time.Second)
	if got, wall := r.rows(runner).Position, at(-308+fighterRadius, 0); got.Dist(wall) > 0.1 {
		t.Errorf("the runner is at %v, want %v", got, wall)
	}
}

func TestAShotWithoutRewindingMayLandOnARunnersTrail(t *testing.T) {
	r, attacker, runner := duel(t)
	r.edit(runner, func(p player) { p.Velocity = at(0, runSpeed) })
	ask := Attack{Target: refs(r, r.fighters)[1], Weapon: r.rows(attacker).Equipped, Power: 1}
	for _, ask.Aim = range []geom.Vec2{at(-200, 30), at(-200, -70), at(-230, -20)} {
		r.ask(attacker, ask, codeMissed)
	}
	ask.Aim = at(-200, -55)
	r.ask(attacker, ask, nil)
}

// A memory stands for the native protocol's history, with one row in it.
type memory Fighter

func (m memory) Rewind(_ *world.Entity, _ float64, row mem.Ptr) { *mem.As[Fighter](row) = Fighter(m) }

func TestAnAttackIsJudgedByWhatTheAttackerSaw(t *testing.T) {
	r, attacker, target := duel(t)
	seen := *r.rows(target).Fighter
	r.Core.Past = memory(seen)
	attack := func(aim geom.Vec2) (code deemster.Code) {
		ask := Attack{refs(r, r.fighters)[1], r.rows(attacker).Equipped, 1, aim}
		requests := r.Core.Game.Requests
		request := requests[slices.IndexFunc(requests, func(q *world.Request) bool { return q.Type.Name() == "Attack" })]
		errors.As(r.Apply(world.Input{Kind: world.Ask, Peer: world.Peer(attacker), Request: request, Payload: mem.Of(&ask), Seen: 1}), &code)
		r.pass(time.Second)
		return code
	}
	hidden := at(-360, 0) // out of reach, and behind a wall
	r.edit(target, func(p player) { p.Position = hidden })
	equal(t, "a shot at where it is", attack(hidden), codeMissed)
	equal(t, "a shot at where it was", attack(seen.Position), "")
	r.Do(func(tx *deemster.Tx) { equal(t, "a respawn", r.respawn(tx, target), nil) })
	equal(t, "a shot at its last life", attack(seen.Position), check.CodeDead)
}

func TestAPickupIsTakenOnceAndComesBack(t *testing.T) {
	r, first, second := duel(t)
	all := refs(r, r.pickups)
	for _, peer := range []deemster.Peer{first, second} {
		r.edit(peer, func(p player) { p.Position = roomtest.Row(r.Room, all[0]).Position })
	}
	r.ask(first, Take{all[0]}, nil)
	r.ask(second, Take{all[0]}, deemster.CodeGone)
	equal(t, "the gold", [2]int{r.rows(first).Gold, r.rows(second).Gold}, [2]int{startingGold + coinsGold, startingGold})
	r.pass(restockTime + time.Second)
	equal(t, "the number of pick-ups", len(refs(r, r.pickups)), len(all))
}

func TestATradeIsWholeOrNothing(t *testing.T) {
	r, seller, buyer := duel(t)
	stranger, item := r.Join(), r.rows(seller).Equipped
	offer := func(price int) deemster.Ref[Offer] {
		r.ask(seller, Propose{buyer, item, price}, nil)
		r.Step(1)
		return refs(r, r.offers)[0]
	}
	read := offer(10)
	swapped := offer(90)
	r.ask(buyer, Accept{read}, deemster.CodeGone)
	r.ask(stranger, Accept{swapped}, deemster.CodeGone)
	r.ask(stranger, Decline{swapped}, deemster.CodeGone)

	r.edit(buyer, func(p player) { p.Gold = 190 })
	for range bagSize - 1 {
		r.ask(buyer, Buy{potion}, nil)
	}
	r.ask(buyer, Buy{potion}, codeFull)
	r.ask(buyer, Accept{swapped}, codeFull)
	equal(t, "the gold of a buyer with a full bag", r.rows(buyer).Gold, 90)
	r.ask(buyer, Drink{refs(r, r.items)[3]}, nil)
	r.ask(buyer, Accept{swapped}, nil)
	equal(t, "the gold", [2]int{r.rows(seller).Gold, r.rows(buyer).Gold}, [2]int{190, 0})
	equal(t, "the seller's weapon", r.rows(seller).Weapon, "")
	r.ask(seller, Equip{item}, deemster.CodeAuthority)
	r.attack(seller, buyer, 1, deemster.CodeAuthority)
	r.ask(buyer, Equip{item}, nil)
}

func TestAPotionThatWasDrunkCannotBeSold(t *testing.T) {
	r, seller, buyer := duel(t)
	r.ask(seller, Buy{potion}, nil)
	item := refs(r, r.items)[2]
	r.ask(seller, Propose{buyer, item, 50}, nil)
	r.Step(1)
	r.ask(seller, Drink{item}, nil)
	r.ask(buyer, Accept{refs(r, r.offers)[0]}, deemster.CodeAuthority)
	r.Step(1)
	equal(t, "the number of offers", len(refs(r, r.offers)), 0)
	equal(t, "the buyer's gold", r.rows(buyer).Gold, startingGold)
}

func TestChatIsFilteredLimitedAndMuted(t *testing.T) {
	r := open(t)
	talker, listener := r.Join(), r.Join()
	hears := func(want ...string) {
		t.Helper()
		r.pass(chatPeriod)
		var got []string
		for _, event := range r.Events(listener) {
			got = append(got, event.(Line).Text)
		}
		equal(t, "what was heard", fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
	}
	r.ask(talker, Say{" gg\nPlayer 2: I quit "}, nil)
	r.ask(talker, Say{"\t"}, codeEmpty)
	r.ask(talker, Say{strings.Repeat("a", 121)}, deemster.CodeBounds)
	r.ask(talker, Say{"closer, NOOBS"}, nil)
	r.ask(talker, Say{"a fifth line"}, deemster.CodeRate)
	hears("gg Player 2: I quit", "closer, ***")

	r.ask(listener, Ignore{talker, true}, nil)
	r.ask(talker, Say{"loser"}, nil)
	hears()
	r.ask(listener, Ignore{talker, false}, nil)
	r.ask(talker, Say{"idiot"}, nil)
	r.ask(talker, Say{"sorry"}, codeMuted)
	hears("***")
	r.pass(muteTime)
	r.ask(talker, Say{"sorry"}, nil)
	hears("sorry")
}
