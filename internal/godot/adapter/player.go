package adapter

import (
	"errors"
	"log/slog"
	"slices"

	"github.com/deemster/deemster/internal/godot/door"
	"github.com/deemster/deemster/internal/link"
	"github.com/deemster/deemster/internal/world"
)

// A player ties a room's peer to its Godot id. It outlives its client for as long as nodes are named after
// that id, so that no newcomer can choose the id and be taken for their owner.
type player struct {
	peer   world.Peer
	id     int32
	client *client // nil before its join is published, and once it has left
	joiner *client // until its join is published
	nodes  int
	gone   bool
}

// Taken implements door.Room.
func (a *Adapter) Taken(id int32) bool { return a.byID[id] != nil }

// Admit implements door.Room.
func (a *Adapter) Admit(guest door.Guest) (link.Receiver, error) {
	p := &player{peer: a.room.NextPeer(), id: guest.ID}
	c := a.newClient(p, guest)
	if refusal := a.room.Apply(world.Input{Kind: world.Join, Peer: p.peer, Text: guest.Identity}); refusal != nil {
		c.sayKicked(refusal.Code)
		return nil, errors.New("the game refused it: " + refusal.Code)
	}
	p.joiner, a.players[p.peer], a.byID[p.id] = c, p, p
	a.log.Log(slog.LevelInfo, "join", "player joined", "peer", p.peer, "godot_id", p.id, "remote", guest.Remote, "websocket", guest.Stream)
	return c, nil
}

// Sweep has the players whose connections have closed leave the room. Call it before each step.
func (a *Adapter) Sweep() {
	for _, c := range a.closed {
		_ = a.room.Apply(world.Input{Kind: world.Leave, Peer: c.peer})
		a.log.Log(slog.LevelInfo, "leave", "player left", "peer", c.peer, "reason", c.reason)
	}
	clear(a.closed)
	a.closed = a.closed[:0]
}

// Dismiss tells every client the reason, and closes its connection.
func (a *Adapter) Dismiss(reason string) {
	for _, peer := range a.room.Peers() {
		if p := a.players[peer]; p != nil && p.joiner != nil {
			p.joiner.dismiss(reason)
		} else if p != nil {
			p.client.dismiss(reason)
		}
	}
}

func (a *Adapter) client(peer world.Peer) *client {
	if p := a.players[peer]; p != nil {
		return p.client
	}
	return nil
}

func (a *Adapter) joined(peer world.Peer) {
	p := a.players[peer]
	if p == nil {
		return // the host
	}
	c := p.joiner
	a.flushCommon() // the newcomer may not see what is in it
	a.commonFit = c.fit
	for _, other := range a.clients {
		a.commonFit = min(a.commonFit, other.fit)
		other.queue.push(intent{kind: addPeer, player: p})
		c.queue.push(intent{kind: addPeer, player: other.player})
	}
	p.client, p.joiner, a.clients = c, nil, append(a.clients, c)
	c.catchUp()
}

// parted tells the others before the player's nodes go, as a Godot host does.
func (a *Adapter) parted(peer world.Peer) {
	p := a.players[peer]
	if p == nil {
		return
	}
	for _, v := range p.client.views {
		v.detach()
	}
	a.clients = slices.DeleteFunc(a.clients, func(c *client) bool { return c == p.client })
	for _, other := range a.clients {
		other.queue.push(intent{kind: delPeer, player: p})
	}
	p.client, p.gone, a.left = nil, true, append(a.left, p)
}

func (a *Adapter) forget(p *player) {
	delete(a.players, p.peer)
	delete(a.byID, p.id)
}
