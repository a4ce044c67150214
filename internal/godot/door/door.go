// Package door is what a Godot client passes between its transport and a room: it gets its peer id, and goes
// through Godot's authentication exchange if the game has one.
package door

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"github.com/deemster/deemster/internal/link"
)

// Guest is a client that has passed the door.
type Guest struct {
	link.Hello
	Conn     link.Conn
	ID       int32
	Identity string
}

// Room takes guests.
type Room interface {
	// Admit returns the guest's receiver. After an error the connection is closed.
	Admit(Guest) (link.Receiver, error)
	// Taken reports whether a peer id is in use.
	Taken(id int32) bool
}

// Config holds a Door's settings.
type Config struct {
	// Check is nil if clients do not authenticate. Timeout bounds an exchange.
	Check   Check
	Timeout time.Duration
	Seed    uint64
	// Dropped is link.Acceptor's, and also hears why a client was turned away.
	Dropped func(remote netip.AddrPort, cause string, detail error)
}

// Door is a link.Acceptor. Without a Check it starts no goroutine.
type Door struct {
	room    Room
	config  Config
	random  *rand.Rand
	now     time.Duration
	waiting []*exchange

	ctx    context.Context
	cancel context.CancelFunc
	checks sync.WaitGroup
}

// New returns a door to a room.
func New(room Room, config Config) *Door {
	// Clients see these ids, so they must not lead back to the seed, which is also the room's.
	ids := rand.NewChaCha8(sha256.Sum256(binary.LittleEndian.AppendUint64(nil, config.Seed)))
	d := &Door{room: room, config: config, random: rand.New(ids)}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	return d
}

var errID = errors.New("its peer id is invalid or in use")

// Accept implements link.Acceptor.
func (d *Door) Accept(conn link.Conn, hello link.Hello) (link.Receiver, error) {
	if d.ctx.Err() != nil {
		return nil, errors.New("the server is stopping")
	}
	guest := Guest{Hello: hello, Conn: conn, ID: int32(hello.Data)}
	if hello.Stream { // on ENet the client has chosen its own
		for guest.ID = 0; !d.free(guest.ID); {
			guest.ID = d.random.Int32N(math.MaxInt32)
		}
		conn.Send(0, link.Reliable, binary.LittleEndian.AppendUint32(nil, uint32(guest.ID)))
	}
	if d.config.Check != nil && d.free(guest.ID) {
		return d.begin(guest), nil
	}
	return d.admit(guest)
}

func (d *Door) free(id int32) bool { return id >= 2 && !d.room.Taken(id) }

func (d *Door) admit(guest Guest) (receiver link.Receiver, err error) {
	if err = errID; d.free(guest.ID) {
		receiver, err = d.room.Admit(guest)
	}
	if err != nil {
		d.config.Dropped(guest.Remote, "turned away", err)
	}
	return receiver, err
}

// Dropped implements link.Acceptor.
func (d *Door) Dropped(remote netip.AddrPort, cause string) { d.config.Dropped(remote, cause, nil) }

// Close turns away those who are still authenticating, and waits for their checks to return.
func (d *Door) Close() {
	d.cancel()
	for _, e := range d.waiting {
		e.guest.Conn.Close("the server is stopping")
	}
	d.waiting = nil
	d.checks.Wait()
}
