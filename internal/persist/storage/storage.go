// Package storage is the seam between rooms and databases: what a save is made of, and what a store has to promise.
package storage

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/deemster/deemster/internal/core/ban"
	"github.com/deemster/deemster/internal/core/roomname"
)

// The kinds of Owner.
const (
	Player = "player"
	Room   = "room"
)

// Owner is what a save belongs to: a player by its identity, or a room by its name.
type Owner struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Record is one saved entity.
type Record struct {
	// ID is unique in the whole store, so an entity cannot be in two saves. References hold it.
	ID    string `json:"id"`
	Table string `json:"table"`
	// Parent is the ID of the entity above, and At the world position to take if that is not there.
	Parent string    `json:"parent,omitempty"`
	At     []float64 `json:"at,omitempty"`
	// Avatar and Owned say what it is to the save's player, who for a room is the host.
	Avatar bool `json:"avatar,omitempty"`
	Owned  bool `json:"owned,omitempty"`
	Kept   bool `json:"kept,omitempty"`
	// Fields is an object that fits the table's Shape.
	Fields json.RawMessage `json:"fields"`
}

// Save is an owner's records, by rising ID.
type Save struct {
	Owner
	Place Place `json:"place,omitzero"`
	// Founder is set for a room that counts against somebody's limit. Only exports have it.
	Founder Founder `json:"founder,omitempty"`
	// Unmade is set for a player or a room that has been sent mail, and has never been saved. Only exports have it.
	Unmade  bool     `json:"unmade,omitempty"`
	Records []Record `json:"records"`
}

// Place is where a player is, in a game of many rooms.
type Place = roomname.Place

// Hold is a save that a lease has taken.
type Hold struct {
	Save
	// Token is higher than that of any earlier hold of this save.
	Token uint64
	// Made says that a Batch has named the owner in Made, or that the save was imported.
	Made bool
}

// Batch is one write. One with nothing but Number and Tokens only renews the lease.
type Batch struct {
	// Number rises from 1. A batch whose outcome is unknown is sent again unchanged, and takes effect once.
	Number uint64
	// Tokens has every hold that the writer counts on, those in Release included.
	Tokens map[Owner]uint64
	// Put adds or replaces records by ID, and moves them from any other save. Delete names others, by ID.
	Put    []Save
	Delete []string
	Made   []Owner
	// Mail is delivered as Route says, after Made has taken effect.
	Mail []Letter
	// Scores are new rows for the ScoreQueue.
	Scores []Row
	// Bans are carried out in their order.
	Bans []ban.Order
	// Places replaces those of some players. The ones in Put are ignored.
	Places map[Owner]Place
	// Release lets go of saves, after the rest is written. One that the lease does not hold is left alone.
	Release []Owner
}

// The errors that do not mean that a store is failing.
var (
	// ErrHeld means that another lease holds the save, and has not ended.
	ErrHeld = errors.New("a server holds it, under a lease that has yet to run out")
	// ErrFoundingLimit means that a founder has as many rooms of a kind as it may.
	ErrFoundingLimit = errors.New("it has founded as many rooms of that kind as it may")
	// ErrStale means that the lease, or one of its holds, has passed to another, or that the database has gone back to
	// before one of the lease's writes. Nothing was written.
	ErrStale = errors.New("another server has taken over a save")
)

// HeldError is an ErrHeld that tells of the lease in the way.
type HeldError struct {
	Holder string
	// Until is when the lease ends, on the database's clock. It rises for as long as the holder lives.
	Until int64
}

func (e *HeldError) Error() string { return ErrHeld.Error() }
func (e *HeldError) Unwrap() error { return ErrHeld }

// Status is what can be known of a save without a lease.
type Status struct {
	// Made is as in a Hold.
	Made bool
	// Held is nil unless a lease that has not ended holds it.
	Held *HeldError
	// Deleting says that an operator waits for it to be let go, in order to delete it.
	Deleting bool
}

// Store is a database. Any number of goroutines and processes may use one.
type Store interface {
	Data
	Bans
	// Declare merges tables' shapes into the stored ones by Widen, all or none.
	Declare(ctx context.Context, tables map[string]Shape) error
	// Shapes returns the stored ones, by table.
	Shapes(ctx context.Context) (map[string]Shape, error)
	// Lease starts a lease, which ends once it has gone unrenewed for length on the database's clock. Holder is
	// what others are told who want its saves.
	Lease(ctx context.Context, holder string, length time.Duration) (Lease, error)
	// Status tells of a save without taking it.
	Status(ctx context.Context, owner Owner) (Status, error)
	// Show returns one save without taking it, and fails if there is none.
	Show(ctx context.Context, owner Owner) (*Export, error)
	// Existing returns those of some record ids that any save has.
	Existing(ctx context.Context, ids []string) (map[string]bool, error)
	// Name is the store's address, without any password.
	Name() string
	Close() error
}

// Lease holds saves. One goroutine uses it. A lease that has ended can still be renewed, until another has
// taken one of its saves. From then on all of its calls give ErrStale.
type Lease interface {
	// Take renews the lease and loads a save, which may be new, under a higher token. Taking one that this
	// lease holds is allowed. With insist, an ErrHeld also tells the holder that the save is wanted.
	Take(ctx context.Context, owner Owner, insist bool) (Hold, error)
	// Write renews the lease and applies a batch in one durable transaction, or gives ErrStale if any of its tokens
	// is not current. It returns the saves that the lease still holds and that another has lately insisted on.
	Write(ctx context.Context, batch *Batch) (wanted []Owner, err error)
	// Found renews the lease, and notes the founder of a room that it holds. It gives ErrFoundingLimit if the founder
	// has limit other rooms of that kind, which are made or held. The empty founder is nobody, and has no limit.
	Found(ctx context.Context, room string, founder Founder, limit int) error
	// Mail returns up to MailAtOnce of the letters in the saves that the lease holds, but for those with some ids.
	Mail(ctx context.Context, known []string) ([]Save, error)
	// End lets go of every save, and forgets a room that was never written.
	End(ctx context.Context) error
}
