// Package shottest judges the hits and the corrections of a real client, for the tests of each. They run in real time on a shared machine,
// so by default they show only that rewinding and prediction work. With -measure they play for longer, and hold the clients to 1%.
// A client in simulated time is always held to that.
package shottest

import (
	"flag"
	"testing"
	"time"
)

const (
	// maxAge is the default of Limits.Rewind, in seconds, and the tick in which a target stays within its radius.
	maxAge = 0.5 + 1.0/30
	// A gap of over stall between two ticks or two rendered frames upsets the client's clock and the server's
	// measure of its delay, which then take settle to recover. The client's script has the same two.
	stall, settle = 100 * time.Millisecond, time.Second
)

var measure = flag.Bool("measure", false, "play on the bad link for long enough to give figures, which needs an idle machine")

// bounds returns the shots and ticks to play for, and the percentage of each that may go wrong.
func bounds(strict bool) (shots, ticks, percent int) {
	if strict || *measure {
		return 600, 600, 1
	}
	return 50, 90, 25
}

// Measuring reports whether -measure is set.
func Measuring() bool { return *measure }

// Ticks returns how many ticks to play for.
func Ticks() int {
	_, ticks, _ := bounds(false)
	return ticks
}

// Tally counts shots. It judges those that the server promises to make hit: no older than maxAge when their
// handler runs, and clear of any stall of this machine. It belongs to the room's goroutine.
type Tally struct {
	// Simulated says that time is, so that nothing stalls and every shot is judged.
	Simulated bool

	tickedAt, stalledAt time.Time

	all, judged     score
	tooOld, stalled int
	ages            float64
}

type score struct{ shots, hits, hitsUnrewound int }

func (s *score) add(hit, hitUnrewound bool) {
	s.shots++
	if hit {
		s.hits++
	}
	if hitUnrewound {
		s.hitsUnrewound++
	}
}

// Tick is called in each of the room's ticks, to notice stalls.
func (c *Tally) Tick() {
	now := time.Now()
	if now.Sub(c.tickedAt) > stall {
		c.stalledAt = now
	}
	c.tickedAt = now
}

// Add counts a shot at what the server had age seconds ago.
func (c *Tally) Add(age float64, clientStalled, hit, hitUnrewound bool) {
	c.all.add(hit, hitUnrewound)
	c.ages += age
	switch {
	case c.Simulated:
		c.judged.add(hit, hitUnrewound)
	case clientStalled || time.Since(c.stalledAt) < settle || time.Since(c.tickedAt) > stall:
		c.stalled++
	case age > maxAge:
		c.tooOld++
	default:
		c.judged.add(hit, hitUnrewound)
	}
}

// Enough reports whether enough shots have been judged.
func (c *Tally) Enough() bool {
	shots, _, _ := bounds(c.Simulated)
	return c.judged.shots >= shots
}

// Check logs the figures, and fails the test unless enough of the judged shots hit, and most only by rewinding.
func (c *Tally) Check(t *testing.T) {
	t.Helper()
	t.Logf("%d of all %d shots hit (%.1f%%), and %d would have without rewinding; their mean age was %.3f s",
		c.all.hits, c.all.shots, 100*float64(c.all.hits)/float64(c.all.shots), c.all.hitsUnrewound, c.ages/float64(c.all.shots))
	t.Logf("%d of %d judged shots hit; left out are %d near a stall and %d past the limit on rewinding",
		c.judged.hits, c.judged.shots, c.stalled, c.tooOld)
	_, _, percent := bounds(c.Simulated)
	if c.judged.hits*100 < c.judged.shots*(100-percent) {
		t.Errorf("more than %d%% of the judged shots missed", percent)
	}
	if c.judged.hitsUnrewound*2 >= c.judged.hits {
		t.Error("the target is too easy to show that rewinding works")
	}
}

// CheckCorrections fails the test if too many ticks needed a correction above 1 cm.
func (c *Tally) CheckCorrections(t *testing.T, corrections, ticks int) {
	t.Helper()
	_, _, percent := bounds(c.Simulated)
	if corrections*100 >= ticks*percent {
		t.Errorf("%d of %d ticks needed a correction above 1 cm", corrections, ticks)
	}
}
