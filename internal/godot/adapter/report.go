package adapter

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/deemster/deemster/internal/godot/binding"
	"github.com/deemster/deemster/internal/godot/variant"
	"github.com/deemster/deemster/internal/godot/wire"
	"github.com/deemster/deemster/internal/mem"
	"github.com/deemster/deemster/internal/schema"
	"github.com/deemster/deemster/internal/world"
)

const (
	// correctEvery spaces the corrections of what an owner reports, since its reports go on for a round trip
	// before it hears of one.
	correctEvery = 250 * time.Millisecond
	// echoWithin is how long an owner may go on reporting an earlier value of a field that the server writes.
	echoWithin = 2 * time.Second
)

// A report is what a node's owner is believed to hold.
type report struct {
	row mem.Ptr
	// edited is the fields that the step has changed.
	edited               schema.Mask
	correctAt, echoUntil time.Duration
	disputed             bool
}

func newReport(n *node) *report {
	t := n.form.Table.Row
	r := &report{row: t.New()}
	t.Copy(r.row, n.entity.Row)
	return r
}

func (c *client) receiveReports(kind wire.Kind, message []byte) error {
	var entries wire.Entries
	var err error
	if kind == wire.KindSync {
		var stamp uint16
		if stamp, entries, err = wire.ParseSync(message); err == nil && c.overtaken(stamp) {
			return nil
		}
	} else {
		entries, err = wire.ParseDelta(message)
	}
	if err != nil {
		return err
	}
	for entry := range entries.All() {
		f := c.feedFor(entry.ID)
		if f == nil || f.stream.Ignored {
			continue
		}
		list, mask := f.stream.OnChange.List, entry.Mask
		if kind == wire.KindSync {
			list, mask = f.stream.Always.List, math.MaxUint64
		}
		if err := c.receiveEntry(f, list, mask, entry.Values); err != nil || !c.count() {
			return err
		}
	}
	return nil
}

// overtaken reports whether a SYNC is older than one that has come. Several may share a frame's time.
func (c *client) overtaken(stamp uint16) bool {
	const quiet = 2 * time.Second // after which the count may have gone anywhere
	if c.a.now < c.syncUntil && int16(stamp-c.syncTime) < 0 {
		return true
	}
	c.syncTime, c.syncUntil = stamp, c.a.now+quiet
	return false
}

// feedFor finds the synchronizer that a client means, if it has that. An honest owner's last reports cross
// the despawn, so one that is not found is no offence.
func (c *client) feedFor(id uint32) *feed {
	if id&wire.ByPath == 0 {
		if f := c.a.bySyncID[id]; f != nil && c.views[f.node] != nil {
			return f
		}
		return nil
	}
	p := c.paths[id&^wire.ByPath]
	if p == nil {
		return nil
	}
	v, anchor := c.follow(p)
	if v != nil && anchor.Stream != nil {
		return &v.node.feeds[anchor.Stream.Order]
	}
	if v != nil {
		c.offend("SYNC", world.CodeUnbound, slog.String("node", p.path))
	}
	return nil
}

// receiveEntry reads all of an entry before the room sees any of it.
func (c *client) receiveEntry(f *feed, list []binding.Value, mask uint64, data []byte) error {
	a, n := c.a, f.node
	row := a.rows[n.form.Table.Index]
	has := func(i int) bool { return mask>>min(i, 63)&1 != 0 }
	r := variant.NewReader(data, a.limits.Nesting)
	for i := range list {
		var err error
		if value := &list[i]; has(i) && value.Source == binding.FromField {
			if err = value.Codec.Read(&r, (*names)(a), value.Field.In(row)); err != nil {
				err = fmt.Errorf("%s.%s: %w", n.form.Row.Name(), value.Field.Name, err)
			}
		} else if has(i) {
			_, err = r.Value()
		}
		if err != nil {
			return err
		}
	}
	if r.Len() > 0 {
		return errors.New("more values than " + f.stream.Path + " has in " + n.form.Label + ": if the project has changed, import it again")
	}
	accepted := true
	for i := range list {
		if value := &list[i]; has(i) && value.Source == binding.FromField {
			accepted = c.receiveValue(f, value, row) && accepted
		}
	}
	if f.withheld && f.from == c.player && accepted {
		f.withheld, a.unveiled = false, append(a.unveiled, f)
	}
	return nil
}

// receiveValue passes a value on to the room, unless it only repeats what the server has said.
func (c *client) receiveValue(f *feed, value *binding.Value, row mem.Ptr) bool {
	a, n, field := c.a, f.node, value.Field
	own, echo := f.from == c.player, false
	if own {
		echo = a.now < n.report.echoUntil || field.Type.Equal(field.In(row), field.In(n.report.row))
		field.Type.Copy(field.In(n.report.row), field.In(row))
		a.dispute(n)
	}
	if (!own || field.Write != schema.OwnerWrites) && (echo || a.alike(value, n, row)) {
		return true
	}
	return a.room.Apply(world.Input{Kind: world.Report, Peer: c.peer, Entity: n.entity.Handle, Field: field.Index, Token: n.token, Payload: row}) == nil
}

// dispute has the owner's values compared with the room's at the end of the step.
func (a *Adapter) dispute(n *node) {
	if !n.report.disputed && (n.form.Mirrored != 0 || a.plan.SelfRelay) {
		n.report.disputed, a.disputed = true, append(a.disputed, n)
	}
}

// correct pulls back the owners who hold other values than the room.
func (a *Adapter) correct() {
	still := a.disputed[:0]
	for _, n := range a.disputed {
		if n.report.disputed = !n.retired && n.owner.client != nil && !a.tryCorrect(n); n.report.disputed {
			still = append(still, n)
		}
		n.report.edited = 0
	}
	clear(a.disputed[len(still):])
	a.disputed = still
}

// tryCorrect returns false if it has to wait.
func (a *Adapter) tryCorrect(n *node) bool {
	t, r := n.form.Table.Row, n.report
	suspect := t.Diff(r.row, n.entity.Row) & n.form.Reported
	var wrong, servers schema.Mask
	for _, s := range n.form.Streams {
		for _, list := range [...][]binding.Value{s.Always.List, s.OnChange.List} {
			for i := range list {
				if value := &list[i]; s.Owner && value.Needs&suspect != 0 && !a.alike(value, n, r.row) {
					if wrong |= value.Needs; value.Field.Write != schema.OwnerWrites {
						servers |= value.Needs
					}
				}
			}
		}
	}
	c := n.owner.client
	v := c.views[n]
	if wrong == 0 || v == nil {
		return true
	}
	if v.state != shown || a.now < r.correctAt && servers&r.edited == 0 {
		return false
	}
	r.correctAt = a.now + correctEvery
	c.overrule(v, wrong)
	return true
}

// overrule sets fields on a node's owner: through a synchronizer of the server's where the scene has one, and
// otherwise through the owner's own, in its name.
func (c *client) overrule(v *view, fields schema.Mask) {
	a, n := c.a, v.node
	fields &= n.form.Owned
	for i := range n.feeds {
		f, s := &n.feeds[i], n.form.Streams[i]
		due := fields
		if s.Owner {
			if due &^= n.form.Mirrored; !a.plan.SelfRelay {
				continue
			}
			if due&s.Always.Needs != 0 && s.Always.Needs&^n.form.Owned == 0 {
				a.encodeSync(f)
				c.sync(v, f, true)
			}
		}
		if mask := within(s, due) &^ within(s, 0); mask != 0 {
			a.encodeDelta(f, mask)
			c.delta(v, f, mask)
		}
	}
	for i := range fields.All() {
		field := &n.form.Table.Row.Fields[i]
		field.Type.Copy(field.In(n.report.row), field.In(n.entity.Row))
		if field.Write != schema.OwnerWrites {
			n.report.echoUntil = a.now + echoWithin
		}
	}
}
