package main

import (
	"fmt"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/godot"
)

const maxPlayers = 8

// codeFull is for a room or a bag that holds no more.
const codeFull deemster.Code = "full"

// Team is a side of the match.
type Team int

const (
	noTeam Team = iota - 1
	red
	blue
)

// Member is a player's place in the lobby.
type Member struct {
	Name  string
	Team  Team
	Ready bool
}

// ChooseTeam asks to change sides.
type ChooseTeam struct {
	Team Team `deemster:"min=0,max=1"`
}

// SetReady speaks for its sender alone. No request starts the match.
type SetReady struct{ Ready bool }

func (a *arena) declareLobby() {
	a.members = deemster.Declare[Member](a.game)
	a.game.OnJoin(a.admit)
	deemster.HandleAvatar(a.game, a.player, a.chooseTeam).TellRefusals()
	deemster.HandleAvatar(a.game, a.player, a.setReady).TellRefusals()

	node := a.project.Node("Lobby")
	godot.State[Member](node.RPC("_broadcast_member", "owner", "Name", "Team", "Ready")).
		OnRemove(node.RPC("_broadcast_member_left", "owner"))
	godot.Request[ChooseTeam](node.RPC("_client_request_team"))
	godot.Request[SetReady](node.RPC("_client_request_ready"))
}

// admit puts a newcomer on the smaller team, even during a match.
func (a *arena) admit(tx *deemster.Tx, peer deemster.Peer) error {
	member := Member{Name: fmt.Sprint("Player ", peer-deemster.Host), Team: red}
	if sizes := a.teamSizes(tx); sizes[blue] < sizes[red] {
		member.Team = blue
	}
	a.members.SpawnAvatar(tx, peer, member)
	return check.That(a.members.Count(tx) <= a.capacity, codeFull)
}

func (a *arena) chooseTeam(tx *deemster.Tx, _ deemster.Peer, me player, ask ChooseTeam) error {
	if err := a.during(tx, inLobby); err != nil {
		return err
	}
	me.Team, me.Ready = ask.Team, false
	return a.respawn(tx, me.peer)
}

func (a *arena) setReady(tx *deemster.Tx, _ deemster.Peer, me player, ask SetReady) error {
	if err := a.during(tx, inLobby); err != nil {
		return err
	}
	me.Ready = ask.Ready
	return nil
}

func (a *arena) teamSizes(tx *deemster.Tx) (sizes [2]int) {
	for _, member := range a.members.All(tx) {
		sizes[member.Team]++
	}
	return sizes
}

// allReady never holds for one player, since it needs someone on each team.
func (a *arena) allReady(tx *deemster.Tx) bool {
	for _, member := range a.members.All(tx) {
		if !member.Ready {
			return false
		}
	}
	sizes := a.teamSizes(tx)
	return sizes[red] > 0 && sizes[blue] > 0
}
