package adapter

import (
	"github.com/deemster/deemster/internal/godot/wire"
	"github.com/deemster/deemster/internal/link"
)

// window is the backlog past which the queue waits. It keeps a late joiner's share of memory small, and its
// spawns fresh.
const window = 128 << 10

// intentBytes is about what an intent keeps in memory, with its view.
const intentBytes = 256

type intentKind uint8

const (
	showView intentKind = iota
	hideView
	makeCall
	addPeer
	delPeer
)

// urgency says what an intent does when the client does not have the scene that it needs.
type urgency bool

const (
	// inOrder holds up the queue for a while. It is for what the game just did, whose order it may rely on.
	inOrder urgency = true
	// whenever steps aside, since the call that loads the scene may be behind it. It is for catching up.
	whenever urgency = false
)

// An intent is something to send in its turn.
type intent struct {
	kind intentKind
	how  urgency
	// view is what to show or hide, or where a call goes. about is a view that a call is dropped without.
	view, about *view
	out         *outgoing
	player      *player
}

func (i *intent) size() int {
	if i.out != nil {
		return intentBytes + len(i.out.args)
	}
	return intentBytes
}

type queue struct {
	intents     []intent
	head, bytes int
}

func (q *queue) waiting() bool { return q.head < len(q.intents) }

func (q *queue) push(i intent) {
	q.intents, q.bytes = append(q.intents, i), q.bytes+i.size()
}

func (q *queue) pop() {
	q.bytes -= q.intents[q.head].size()
	if q.head++; 2*q.head >= len(q.intents) {
		rest := copy(q.intents, q.intents[q.head:])
		clear(q.intents[rest:])
		q.intents, q.head = q.intents[:rest], 0
	}
}

func (c *client) pump() {
	if c.setAside && c.reopened { // what was set aside is older than anything that waits
		waiting := c.queue.intents[c.queue.head:]
		c.setAside, c.queue = false, queue{}
		c.catchUp()
		for _, i := range waiting {
			c.queue.push(i)
		}
	}
	c.reopened = false
	for c.queue.waiting() && !c.closed && c.conn.Backlog() < window && c.carryOut(&c.queue.intents[c.queue.head]) {
		c.queue.pop()
	}
}

// carryOut returns false if the intent has to wait.
func (c *client) carryOut(i *intent) bool {
	switch i.kind {
	case showView:
		return c.show(i.view, i.how)
	case hideView:
		c.despawn(i.view)
	case makeCall:
		if i.about != nil && i.about.state != shown {
			break
		}
		switch c.reach(i.view, i.how) {
		case notYet:
			return i.how == whenever
		case there:
			c.call(i.out, i.view)
		case missing:
		}
	case addPeer:
		c.introduce(i.player)
	case delPeer:
		if c.known[i.player] {
			delete(c.known, i.player)
			c.send(0, link.Reliable, wire.AppendDelPeer(c.start(nil), i.player.id))
		}
	}
	return true
}
