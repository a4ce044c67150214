package learn

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/core/pace"
	"github.com/deemster/deemster/internal/guard/judge"
	"github.com/deemster/deemster/internal/protocol/godot/variant"
)

const (
	// window is the least time over which a speed is measured, since messages come bunched.
	window = 250 * time.Millisecond
	// mostSteps bounds those that are kept of one value, and mostTracks the nodes that one client is followed on.
	mostSteps, mostTracks = 200_000, 4096
	// speedHeadroom is how much faster than was seen a position may move.
	speedHeadroom = 1.5
)

// A track is one value of one node over time.
type track struct {
	id   int
	life int
	last any
	at   time.Duration
}

type trackKey struct {
	node  *judge.Node
	value *value
}

// movement is the steps of a value that may be a position.
type movement struct {
	steps  []step
	tracks int
	// flat says that it is in 2D.
	flat bool
	// across is the farthest that it was from the origin on an axis of the ground.
	across float64
	// stride is the greatest change from one message to the next, of a float too.
	stride float64
}

type step struct {
	track int
	way   geom.Vec3
	took  time.Duration
	// after has the calls that had just come.
	after []*target
}

func (p *player) follow(key trackKey, got any, now time.Duration) {
	v, t := key.value, p.tracks[key]
	if t == nil || t.life != key.node.Life {
		if len(p.tracks) == mostTracks {
			clear(p.tracks)
		}
		v.tracks++
		p.tracks[key] = &track{id: v.tracks, life: key.node.Life, last: keepable(got), at: now}
		return
	}
	if !reflect.DeepEqual(t.last, keepable(got)) {
		v.changes++
	}
	if below(got, t.last) {
		v.falls++
	}
	from, was := judge.PositionOf(t.last)
	to, is := judge.PositionOf(got)
	switch got.(type) {
	case geom.Vec2, variant.Transform2D:
		v.flat = true
	}
	if was && is {
		v.addStep(step{t.id, to.Sub(from), now - t.at, p.recentCalls(now)}, to)
	}
	before, was := t.last.(float64)
	after, is := got.(float64)
	if was && is {
		v.stride = max(v.stride, math.Abs(after-before))
	}
	t.last, t.at = keepable(got), now
}

func (m *movement) addStep(s step, to geom.Vec3) {
	depth := to.Z
	if m.flat {
		depth = to.Y
	}
	m.across = max(m.across, math.Abs(to.X), math.Abs(depth))
	m.stride = max(m.stride, s.way.Len())
	if len(m.steps) < mostSteps {
		m.steps = append(m.steps, s)
	}
}

// keepable leaves out bytes, which are only borrowed.
func keepable(got any) any {
	if _, is := got.([]byte); is {
		return nil
	}
	return got
}

func below(a, b any) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	return x.CanInt() && y.CanInt() && x.Int() < y.Int() || x.CanFloat() && y.CanFloat() && x.Float() < y.Float()
}

func (p *player) recentCalls(now time.Duration) (calls []*target) {
	for t, at := range p.calls {
		if now-at <= judge.TeleportWithin {
			calls = append(calls, t)
		}
	}
	return calls
}

// brisk returns the speeds that three in four windows with any movement stay under, and the number of those windows.
func (m *movement) brisk() (brisk pace.Limits, windows int) {
	type stride struct {
		lengths pace.Limits
		took    time.Duration
	}
	var speeds [len(brisk)][]float64
	open := map[int]stride{}
	for _, s := range m.steps {
		current := open[s.track]
		current.took += min(s.took, judge.Saved) // a longer pause earns no more
		for i, length := range pace.Lengths(s.way) {
			current.lengths[i] += length
		}
		open[s.track] = current
		if current.took < window {
			continue
		}
		delete(open, s.track)
		for i := 0; i < len(speeds) && current.lengths[pace.Overall] > 0; i++ {
			speeds[i] = append(speeds[i], current.lengths[i]/current.took.Seconds())
		}
	}
	windows = len(speeds[0])
	for i := 0; i < len(speeds) && windows > 0; i++ {
		slices.Sort(speeds[i])
		brisk[i] = speeds[i][windows*3/4]
	}
	return brisk, windows
}

// hasGravity reports whether a 2D position keeps gaining speed downwards. Seen from above, it gains as often in either direction.
func (m *movement) hasGravity() bool {
	// A landing and the next jump gain upwards for a few steps, so only longer runs count.
	const shortestRun, fewestGains, rounding = 4, 10, 0.005
	type run struct {
		way       float64
		downwards bool
		length    int
	}
	var down, up int
	runs := map[int]run{} // by track
	for _, s := range m.steps {
		last := runs[s.track]
		gain := s.way.Y - last.way
		if s.way.Y == 0 || math.Abs(gain) <= rounding*math.Abs(s.way.Y) {
			continue
		}
		next := run{way: s.way.Y, downwards: gain > 0, length: 1}
		if next.downwards == last.downwards {
			next.length += last.length
		}
		runs[s.track] = next
		switch {
		case next.length < shortestRun:
		case next.downwards:
			down++
		default:
			up++
		}
	}
	return down >= fewestGains && down > 3*up
}

// leastSpeed returns one limit's lowest value from a floor that some steps stay within, with a window of allowance saved up.
func leastSpeed(steps []step, limit int, floor float64) float64 {
	const raise = 1.05
	passes := func(speed float64) bool {
		spent := map[int]float64{} // in seconds, by track
		for _, s := range steps {
			spent[s.track] = max(spent[s.track]-s.took.Seconds(), 0) + pace.Lengths(s.way)[limit]/speed
			if spent[s.track] > max(window, min(s.took, judge.Saved)).Seconds() {
				return false
			}
		}
		return true
	}
	speed := floor
	for !passes(speed) {
		speed *= raise
	}
	return speed
}

// A finding is what the steps of a value say.
type finding struct {
	// fastest is zero if the value does not move as a position does.
	fastest pace.Limits
	// brief says that it may be a position, but has moved too little to tell.
	brief bool
	// teleports has the calls that come before its jumps, and unexplained counts the jumps that none comes before.
	teleports   []*target
	unexplained int
}

// find takes the extent of the value's numbers.
func (m *movement) find(extent float64) (f finding) {
	// A position covers its extent in many windows. A velocity or an input crosses its own within one or two.
	const fewestWindows, windowsAcross = 12, 3
	// A rotation moves as a position does, until its player flicks the mouse. Only its yaw gets past half a turn.
	const halfTurn = math.Pi + 0.01
	if m.across <= halfTurn {
		return f
	}
	brisk, windows := m.brisk()
	speed := brisk[pace.Overall]
	f.brief = windows < fewestWindows
	if f.brief || speed*window.Seconds()*windowsAcross > extent {
		return f
	}
	leaps := func(s step, least time.Duration) bool {
		return s.way.Len() > 2*speed*min(max(s.took, least), judge.Saved).Seconds()
	}
	f.explain(slices.DeleteFunc(slices.Clone(m.steps), func(s step) bool { return !leaps(s, window) }))
	// A teleport may land nearby, and is no movement then either.
	walked := slices.DeleteFunc(slices.Clone(m.steps), func(s step) bool {
		teleported := slices.ContainsFunc(s.after, func(t *target) bool { return slices.Contains(f.teleports, t) })
		return leaps(s, window) || teleported && leaps(s, window/8)
	})
	for i := range f.fastest {
		f.fastest[i] = leastSpeed(walked, i, max(brisk[i], speed/100))
	}
	return f
}

// explain picks the calls that come before jumps, and seldom otherwise.
func (f *finding) explain(jumps []step) {
	const mostCallsForEach = 10
	for len(jumps) > 0 {
		explains := map[*target]int{}
		for _, s := range jumps {
			for _, t := range s.after {
				explains[t]++
			}
		}
		var best *target
		for t, n := range explains {
			if t.called <= mostCallsForEach*n && (best == nil || cmp.Or(n*best.called-explains[best]*t.called, best.order-t.order) > 0) {
				best = t
			}
		}
		if best == nil {
			break
		}
		f.teleports = append(f.teleports, best)
		jumps = slices.DeleteFunc(jumps, func(s step) bool { return slices.Contains(s.after, best) })
	}
	f.unexplained = len(jumps)
}
