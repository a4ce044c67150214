package main

import (
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
)

const (
	winningScore, killPoints = 100, 10
	hillPointEvery           = 500 * time.Millisecond
	matchTime, resultTime    = 5 * time.Minute, 6 * time.Second
)

// codePhase is for a request that belongs to another phase of the match.
const codePhase deemster.Code = "phase"

// Phase is a stage in the round of lobby, match and result.
type Phase string

const (
	inLobby Phase = "lobby"
	playing Phase = "playing"
	over    Phase = "over"
)

// Match is the only row of its table. No request writes it: it follows from what the players do.
type Match struct {
	Phase Phase
	Goal  int
	Score [2]int
	// Holder is the team that stands on the hill alone.
	Holder Team
	Winner Team
	// Clock ends the phase. It is sent as the time left, so a late joiner's is right too.
	Clock     deemster.Cooldown
	nextPoint deemster.Cooldown
}

// Record is a player's line on the scoreboard.
type Record struct{ Kills, Deaths int }

func (a *arena) declareMatch() {
	a.matches = deemster.Declare[Match](a.game)
	a.records = perPlayer(a.game, Record{})
	a.game.OnStart(func(tx *deemster.Tx) error {
		a.matches.Spawn(tx, Match{Phase: inLobby, Goal: winningScore, Holder: noTeam, Winner: noTeam})
		return nil
	})
	a.matches.OnTick(a.runMatch)

	node := a.project.Node("Match")
	godot.State[Match](node.RPC("_broadcast_match", "Phase", "Winner", "Clock"))
	godot.State[Match](node.RPC("_broadcast_score", "Score", "Goal", "Holder"))
	godot.State[Record](node.RPC("_broadcast_record", "owner", "Kills", "Deaths"))
}

// during checks the phase.
func (a *arena) during(tx *deemster.Tx, phase Phase) error {
	match, err := a.matches.Only(tx)
	if err != nil {
		return err
	}
	return check.That(match.Phase == phase, codePhase)
}

// fighting checks that a player is alive in a running match.
func (a *arena) fighting(tx *deemster.Tx, p player) error {
	return check.All(a.during(tx, playing), check.Alive(p.HP))
}

func (a *arena) runMatch(tx *deemster.Tx, _ deemster.Ref[Match], match *Match) error {
	switch {
	case match.Phase == inLobby && a.allReady(tx):
		return a.start(tx, match)
	case match.Phase == playing:
		if err := a.holdHill(tx, match); err != nil {
			return err
		}
		a.decide(tx, match)
	case match.Phase == over && match.Clock.Left(tx) == 0:
		match.Phase = inLobby
	}
	return nil
}

func (a *arena) start(tx *deemster.Tx, match *Match) error {
	*match = Match{Phase: playing, Goal: match.Goal, Holder: noTeam, Winner: noTeam}
	match.Clock.Start(tx, matchTime)
	for peer := range tx.Peers() {
		p, err := a.player(tx, peer)
		if err != nil {
			return err
		}
		p.Ready, *p.Record = false, Record{}
		if err := a.respawn(tx, peer); err != nil {
			return err
		}
	}
	return nil
}

// holdHill scores the objective, which is an Area2D in the level.
func (a *arena) holdHill(tx *deemster.Tx, match *Match) error {
	var present [2]int
	for peer := range tx.Peers() {
		p, err := a.player(tx, peer)
		if err != nil {
			return err
		}
		for area := range a.level.Space.Containing(p.Position, geom.Filter{Kind: geom.Areas}) {
			if area.Name == "Hill" && p.HP > 0 {
				present[p.Team] = 1
			}
		}
	}
	if holder := ahead(present); holder != match.Holder {
		match.Holder = holder
		match.nextPoint.Start(tx, hillPointEvery)
	} else if holder != noTeam && match.nextPoint.Left(tx) == 0 {
		match.Score[holder]++
		match.nextPoint.Start(tx, hillPointEvery)
	}
	return nil
}

func (a *arena) scoreKill(tx *deemster.Tx, killer, victim player) error {
	match, err := a.matches.Only(tx)
	if err != nil {
		return err
	}
	killer.Kills++
	victim.Deaths++
	match.Score[killer.Team] += killPoints
	return nil
}

// decide ends the match when a team has left, a team has reached the goal, or the time is up.
func (a *arena) decide(tx *deemster.Tx, match *Match) {
	switch sizes := a.teamSizes(tx); {
	case min(sizes[red], sizes[blue]) == 0:
		match.Winner = ahead(sizes)
	case max(match.Score[red], match.Score[blue]) >= match.Goal, match.Clock.Left(tx) == 0:
		match.Winner = ahead(match.Score)
	default:
		return
	}
	match.Phase, match.Holder = over, noTeam
	match.Clock.Start(tx, resultTime)
}

// ahead is the team that has more, or noTeam in a tie.
func ahead(of [2]int) Team {
	switch {
	case of[red] > of[blue]:
		return red
	case of[blue] > of[red]:
		return blue
	}
	return noTeam
}
