package interest

import (
	"slices"

	"github.com/deemster/deemster/internal/world"
)

// visible is the whole rule. Everything else in the package only chooses when to ask it.
func (s *Sight) visible(v *viewer, it *item) bool {
	e, sight := it.entity, it.sight
	if e.Parent != nil && !v.sees(e.Parent.Slot) {
		return false
	}
	if e.Owner == v.peer || e.Holder == v.peer {
		return true
	}
	if sight.Private {
		return false
	}
	if reach := sight.Radius; reach > 0 {
		if v.sees(e.Slot) {
			reach += sight.Margin
		}
		if !v.hasEye || !v.eye.within(it.at, reach) {
			return false
		}
	}
	if it.mute || it.group != "" && !s.room.InGroup(v.peer, it.group) {
		return false
	}
	if sight.Rule == nil {
		return true
	}
	allowed := false
	s.room.Peek("SeenIf", func(tx *world.Tx) { allowed = sight.Rule(tx, v.peer, e) })
	return allowed
}

// decide settles one item for one viewer, and then whatever is under it.
func (s *Sight) decide(v *viewer, it *item) {
	e := it.entity
	if !e.Live() && it.bornIn != s.step {
		return // those who saw it see it go
	}
	visible := s.visible(v, it)
	if visible == v.sees(e.Slot) {
		return
	}
	v.seen.set(e.Slot, visible)
	if visible && it.cell != nil {
		v.near = append(v.near, it)
	}
	if !v.fresh && it.bornIn != s.step {
		v.shifted.set(e.Slot, !v.shifted.has(e.Slot))
		s.shifts = append(s.shifts, Shift{v.peer, e, visible})
	}
	for child := range s.room.Children(e) {
		s.decide(v, s.items[child.Slot])
	}
}

// settle reduces the step's shifts to their net effect. A child can be decided before its parent is, and
// then again; passing both answers on would show a client, for an instant, what it may not see.
func (s *Sight) settle() {
	net := s.shifts[:0]
	for _, shift := range s.shifts {
		if v, slot := s.byPeer[shift.Peer], shift.Entity.Slot; v.shifted.has(slot) {
			v.shifted.set(slot, false)
			net = append(net, Shift{shift.Peer, shift.Entity, v.sees(slot)})
		}
	}
	slices.SortStableFunc(net, func(a, b Shift) int { return depth(a.Entity) - depth(b.Entity) })
	s.shifts = net
}

func depth(e *world.Entity) int {
	n := 0
	for ; e.Parent != nil; e = e.Parent {
		n++
	}
	return n
}

func (s *Sight) decideForAll(it *item) {
	for _, v := range s.viewers {
		s.decide(v, it)
	}
}

// survey decides every item for a viewer who is new, or the items with groups for one whose groups changed.
func (s *Sight) survey(v *viewer, everything bool) {
	for _, table := range s.room.Game.Tables {
		if everything || table.Sight.Group != nil {
			s.decideTable(v, table)
		}
	}
	if everything {
		v.measured, v.hadEye = v.eye, v.hasEye
	}
}

func (s *Sight) decideTable(v *viewer, table *world.Table) {
	for e := range s.room.All(table) {
		s.decide(v, s.items[e.Slot])
	}
}

// refresh decides again what may have changed with no sign in the log: distances, and the game's rules.
func (s *Sight) refresh(v *viewer) {
	v.measured, v.hadEye = v.eye, v.hasEye
	// Deciding may append to near, so this cannot be a range loop.
	kept := 0
	for i := 0; i < len(v.near); i++ {
		it := v.near[i]
		if it.entity == nil || it.listedIn == s.refreshes+1 {
			continue
		}
		if s.decide(v, it); v.sees(it.entity.Slot) {
			v.near[kept], it.listedIn = it, s.refreshes+1
			kept++
		}
	}
	s.refreshes++
	clear(v.near[kept:])
	v.near = v.near[:kept]

	for i, table := range s.room.Game.Tables {
		if g := s.grids[i]; g != nil && v.hasEye {
			for it := range g.around(v.eye) {
				if !v.sees(it.entity.Slot) {
					s.decide(v, it)
				}
			}
		} else if g == nil && table.Sight.Rule != nil {
			s.decideTable(v, table)
		}
	}
}

// jumped reports whether a viewer's eye has come, gone, or moved too far to wait for its turn.
func (s *Sight) jumped(v *viewer) bool {
	for _, g := range s.grids {
		if g != nil && (v.hasEye != v.hadEye || !v.eye.within(v.measured, g.jump)) {
			return true
		}
	}
	return false
}

// eye is the position of a player's first avatar that has one.
func (s *Sight) eye(peer world.Peer) (point, bool) {
	for _, table := range s.room.Game.Tables {
		if table.Position != nil {
			if avatar := s.room.Avatar(peer, table); avatar != nil {
				return position(avatar), true
			}
		}
	}
	return point{}, false
}
