package host

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/deemster/deemster/internal/native/wire"
	"github.com/deemster/deemster/internal/schema"
	"github.com/deemster/deemster/internal/world"
)

// What a client lacks fills a snapshot up to paceBytes, which is few enough datagrams to survive loss. In a
// snapshot that is full already, it still gets paceAtLeast.
const (
	paceBytes   = 4500
	paceAtLeast = 500
)

type list uint8

const (
	fullRate list = iota
	thinned
	removals
	unlisted
)

// A pick is a seat that may go into the snapshot.
type pick struct {
	record
	seat     int32
	list     list
	priority float32
}

// choose fills the snapshot's picks, by rising seat.
func (s *session) choose() {
	out, step := &s.host.snapshot, s.host.room.Steps()
	out.picks, out.lacking, out.size = out.picks[:0], out.lacking[:0], 0
	for w, word := range s.marked {
		for ; word != 0; word &= word - 1 {
			if i := 64*w + bits.TrailingZeros64(word); !s.consider(i, step) {
				s.marked[w] &^= word & -word
			}
		}
	}
	s.pace(step)
	if s.host.config.BytesPerSecond > 0 && float64(out.size) > s.allowance {
		s.ration(step)
	}
}

// consider returns false once the client is known to be up to date on a seat.
func (s *session) consider(i int, step uint64) bool {
	st, out := &s.seats[i], &s.host.snapshot
	st.absorb(s.ack)
	rep := st.rep
	if rep == nil {
		if st.id != 0 && st.acked == 0 {
			out.picks = append(out.picks, pick{seat: int32(i), list: removals})
			return true
		}
		if st.id != 0 {
			s.vacate(i)
		}
		return false
	}
	if view := s.viewOf(rep.table, rep.entity); view != st.view { // a whole record takes away what it may no longer see
		st.view, st.urgent = view, st.urgent || st.sent != 0
		st.acked, st.sent, st.runFrom, st.sentBits = 0, 0, 0, 0
	}
	changedIn := rep.changedIn[st.view]
	if st.acked == 0 {
		st.urgent = st.urgent || st.sent != 0 && changedIn > st.sent
		out.lacking, out.picks = append(out.lacking, len(out.picks)), append(out.picks, pick{seat: int32(i), list: unlisted})
		return true
	}
	if changedIn <= st.acked {
		return false
	}
	in := fullRate
	if period := s.period(rep); period > 1 && (step-st.sent < period || changedIn <= st.sent && st.sent > s.ack.Step) {
		st.skipped = true
		return true
	} else if period > 1 || st.skipped {
		in = thinned
	}
	exact := st.acked+wire.AckSpan >= s.ack.Step && step-s.ack.Step <= wire.MaxAge
	r := s.host.record(rep, basis{st.acked, st.view, exact})
	out.picks, out.size = append(out.picks, pick{record: r, seat: int32(i), list: in}), out.size+r.size()
	return true
}

// period is the least number of steps between two records of an entity.
func (s *session) period(rep *replica) (steps uint64) {
	if e := rep.entity; rep.table.Thinning != nil && e.Owner != s.peer && e.Holder != s.peer {
		distance := s.host.sight.Distance(s.peer, e)
		for _, ring := range rep.table.Thinning {
			if distance > ring.Distance {
				steps = uint64(min(math.Ceil(float64(s.host.room.Game.Rate)/ring.PerSecond), math.MaxInt32))
			}
		}
	}
	return steps
}

// pace chooses among the entities that the client is not known to have. One that is on its way and has not
// changed is not sent again.
func (s *session) pace(step uint64) {
	out := &s.host.snapshot
	for _, at := range out.lacking {
		if st := &s.seats[out.picks[at].seat]; st.urgent {
			s.need(st)
		}
	}
	limit := max(paceBytes, out.size+paceAtLeast)
	for _, at := range out.lacking {
		if st := &s.seats[out.picks[at].seat]; out.size < limit && st.sent <= s.ack.Step {
			s.need(st)
		}
	}
	for _, at := range out.lacking {
		if p := &out.picks[at]; s.seats[p.seat].dueIn == step {
			st := &s.seats[p.seat]
			p.record, p.list = s.host.record(st.rep, basis{view: st.view}), fullRate
		}
	}
}

// need has an entity sent whole, together with its parent and what it refers to, so that those resolve.
func (s *session) need(st *seat) {
	h := s.host
	if st.rep == nil || st.acked != 0 || st.dueIn == h.room.Steps() {
		return
	}
	st.dueIn = h.room.Steps()
	r, e := h.record(st.rep, basis{view: st.view}), st.rep.entity
	h.snapshot.size += r.size()
	if e.Parent != nil {
		(*needs)(s).Ref("", nil, e.Parent.Handle)
	}
	e.Table.Row.Names(e.Row, st.rep.table.visible[st.view], (*needs)(s))
}

// needs is a session as the visitor of a row's references.
type needs session

func (*needs) Peer(string, world.Peer) {}

func (n *needs) Ref(_ string, _ *schema.Type, handle world.Handle) {
	if i, seated := n.seatOf[n.host.codec.Refs.ID(handle)]; seated {
		(*session)(n).need(&n.seats[i])
	}
}

// ration keeps the records that fit the budget. A record's claim grows for as long as it waits, so none starves;
// it grows faster for what is near, and fastest for the player's own.
func (s *session) ration(step uint64) {
	out := &s.host.snapshot
	out.ranked = out.ranked[:0]
	for i := range out.picks {
		p := &out.picks[i]
		if p.list > thinned {
			continue
		}
		st := &s.seats[p.seat]
		e, weight := st.rep.entity, 1.0
		if radius := e.Table.Sight.Radius; e.Owner == s.peer || e.Holder == s.peer {
			weight = 64
		} else if radius > 0 {
			weight = 1 / (1 + 3*s.host.sight.Distance(s.peer, e)/radius)
		}
		p.priority, out.ranked = float32(weight*float64(1+step-max(st.sent, st.seatedIn))), append(out.ranked, p)
	}
	slices.SortStableFunc(out.ranked, func(a, b *pick) int { return cmp.Compare(b.priority, a.priority) })
	left := s.allowance
	for _, p := range out.ranked {
		if left <= 0 {
			p.list, s.seats[p.seat].skipped = unlisted, true
		}
		left -= float64(p.size())
	}
}
