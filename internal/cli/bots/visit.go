package bots

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/deemster/deemster/internal/core/ending"
	"github.com/deemster/deemster/internal/protocol/native/dial"
	"github.com/deemster/deemster/internal/protocol/native/dynclient"
	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/transport/link"
)

// A visit is one session of one bot.
type visit struct {
	*run
	joined bool
	// The counts of the second that began at since.
	since                  time.Duration
	frames, received, sent int
}

func (r *run) visit(ctx context.Context, bot int, random *rand.Rand) {
	v := &visit{run: r}
	c, began, until := dynclient.On(new(mirror.Session)), time.Now(), time.Duration(math.MaxInt64)
	if r.Credentials != nil {
		c.Credential = r.Credentials[bot]
	}
	c.OnRoundTrip = func(trip time.Duration) { r.count(func() { r.roundTrip.add(milliseconds(trip)) }) }
	c.OnStatus = append(c.OnStatus, func(status mirror.Status) {
		if status == mirror.Reconnecting {
			r.count(func() { r.sum.Reconnects++ })
		}
	})
	act := r.Player(bot, c, random)
	c.Choice, c.Entry = r.Room, r.Address
	if r.Address != "" {
		c.Elsewhere = func(address string) (func(link.Receiver) mirror.Line, error) {
			connect, err := dial.To(address)
			return func(receiver link.Receiver) mirror.Line { return meteredLine{connect(meter{receiver, v}), v} }, err
		}
	}
	err := c.Connect(func(receiver link.Receiver) mirror.Line { return meteredLine{r.Dial(bot, meter{receiver, v}), v} })
	frames := time.NewTicker(time.Second / FrameRate)
	defer frames.Stop()
	for now := time.Duration(0); err == nil && ctx.Err() == nil && now < until && c.Status != mirror.Closed; now = time.Since(began) {
		c.Update(now)
		if c.Status == mirror.Connected && c.Header.Step > 0 {
			if !v.joined {
				until = v.enter(now, c.Welcome.Game, random)
			}
			err = act(now)
		}
		v.endFrame(now)
		<-frames.C
	}
	if err != nil {
		r.fail(err)
	}
	v.end(causeOf(c))
	c.Leave()
}

// causeOf says why a session is over, or is empty if it goes on or the bot has left.
func causeOf(c *dynclient.Client) string {
	switch {
	case c.Status == mirror.Reconnecting && c.Code.Passing():
		return c.Reason
	case c.Status == mirror.Reconnecting: // or a server that dies in the last seconds would pass
		return "the connection was lost, and was not back when the visit ended"
	case c.Status == mirror.Closed && c.Code != ending.Left:
		return cmp.Or(c.Reason, "no reason was given")
	}
	return ""
}

// enter returns when the bot is to leave.
func (v *visit) enter(now time.Duration, game string, random *rand.Rand) (until time.Duration) {
	v.count(func() {
		v.sum.Game, v.sum.Joins, v.playing = game, v.sum.Joins+1, v.playing+1
		v.sum.Peak = max(v.sum.Peak, v.playing)
		v.join.add(milliseconds(now))
		v.joinBytes.add(float64(v.received))
	})
	v.joined, v.since, v.frames, v.received, v.sent = true, now, 0, 0, 0
	v.once.Do(func() { close(v.welcome) })
	if v.Stay == 0 {
		return math.MaxInt64
	}
	return now + time.Duration((0.5+random.Float64())*float64(v.Stay))
}

// endFrame takes a sample of each whole second.
func (v *visit) endFrame(now time.Duration) {
	v.frames++
	if !v.joined || now-v.since < time.Second {
		return
	}
	seconds := (now - v.since).Seconds()
	v.count(func() {
		v.down.add(float64(v.received) / seconds)
		v.up.add(float64(v.sent) / seconds)
		v.frameRate.add(float64(v.frames) / seconds)
	})
	v.since, v.frames, v.received, v.sent = now, 0, 0, 0
}

// end takes the cause of an end that was not the bot's own doing, or "".
func (v *visit) end(cause string) {
	ended, first := cause != "", false
	v.count(func() {
		first = v.sum.Joins == 0
		switch {
		case v.joined:
			v.playing--
			if ended {
				v.sum.Dropped.add(cause)
			}
		case ended:
			v.sum.Refused.add(cause)
		default:
			v.sum.Waiting++
		}
	})
	if first && cause == mirror.Silent {
		cause = "nothing answers: no server listens there, a firewall is in the way, or the server takes only DTLS, at a dtls:// address"
	}
	if first && ended {
		v.fail(errors.New(cause))
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

type meter struct {
	link.Receiver
	visit *visit
}

func (m meter) Receive(message []byte) {
	m.visit.received += len(message)
	m.Receiver.Receive(message)
}

type meteredLine struct {
	mirror.Line
	visit *visit
}

func (l meteredLine) Send(channel uint8, mode link.Mode, message []byte) {
	l.visit.sent += len(message)
	l.Line.Send(channel, mode, message)
}
