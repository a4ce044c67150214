package csharp_test

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/clients/internal/guntest"
	"github.com/deemster/deemster/clients/internal/shottest"
	"github.com/deemster/deemster/internal/testkit/dotnettest"
	"github.com/deemster/deemster/internal/testkit/memstore"
	"github.com/deemster/deemster/internal/testkit/netsim"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/simtest"
	"github.com/deemster/deemster/internal/transport/link"
)

// A lockstep serves simulations to the cases in tests/Lockstep, whose Link.cs lists the lines. Only one side runs at a time, so
// the C# client's own ENet meets the real server on a seeded network and a simulated clock.
type lockstep struct {
	t   *testing.T
	in  *bufio.Scanner
	out *bufio.Writer

	// These belong to the simulation that is open.
	sim     *simtest.Sim
	shots   *shottest.Tally
	sockets map[uint16]link.Socket
	open    bool
}

// patient gives up on a program that hangs.
type patient struct{ net.Conn }

func (p patient) Read(into []byte) (int, error) {
	if err := p.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return 0, err
	}
	return p.Conn.Read(into)
}

// The flag -only chooses among the cases.
func TestPlayInLockstep(t *testing.T) {
	t.Parallel()
	writeTypes(t)
	dotnettest.Each(t, func(t *testing.T, runtime dotnettest.Runtime) {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = listener.Close() }()
		cases := runtime.Start(t, "PlaysInLockstep", listener.Addr().(*net.TCPAddr).Port, *only)
		cases.Expect("connected")
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.Close() }()
		l := &lockstep{t: t, in: bufio.NewScanner(patient{conn}), out: bufio.NewWriter(conn)}
		for l.in.Scan() {
			l.simulate(l.in.Text())
		}
		t.Log(cases.Wait())
	})
}

func (l *lockstep) scan(line string, values ...any) {
	l.t.Helper()
	if _, err := fmt.Sscan(line, values...); err != nil {
		l.t.Fatalf("%q: %v", line, err)
	}
}

// simulate runs the simulation that a line asks for, until the case closes it.
func (l *lockstep) simulate(line string) {
	var (
		name                string
		seed                uint64
		tickRate, frameRate int
	)
	l.scan(line, &name, &seed, &tickRate, &frameRate)
	game := deemster.NewGame(name)
	if name == "gunnery" {
		guntest.Declare(game, -4, func() {})
	} else {
		p := newProving()
		game, l.shots = p.Game, &p.shooting.Shots
		l.shots.Simulated = true
	}
	game.SetTickRate(tickRate)
	l.sim = simtest.Open(l.t, game, deemster.Config{Seed: seed, Store: memstore.Setting(memstore.New())})
	l.sim.FrameRate, l.sim.OnFrame = frameRate, l.frame
	l.sockets, l.open = map[uint16]link.Socket{}, true
	for l.open {
		l.sim.Tick(1)
	}
	if err := l.sim.Close(); err != nil {
		l.t.Error(err)
	}
}

// frame hands over the datagrams that have arrived, and obeys the case until that asks for the next frame.
func (l *lockstep) frame() {
	if !l.open {
		return
	}
	for _, port := range slices.Sorted(maps.Keys(l.sockets)) {
		l.sockets[port].Receive(func(_ netip.AddrPort, datagram []byte) { _, _ = fmt.Fprintf(l.out, "%d %x\n", port, datagram) })
	}
	_, _ = fmt.Fprintln(l.out, "now", l.sim.Net.Now().Nanoseconds()) // Flush has any error
	l.open = l.out.Flush() == nil
	for l.open {
		l.open = l.in.Scan() && l.in.Text() != "close"
		if !l.open || l.in.Text() == "next" {
			return
		}
		l.obey(l.in.Text())
	}
}

func (l *lockstep) obey(line string) {
	switch verb, rest, _ := strings.Cut(line, " "); verb {
	case "send":
		var port uint16
		l.scan(rest, &port)
		datagram, err := hex.DecodeString(rest[strings.IndexByte(rest, ' ')+1:])
		if err != nil {
			l.t.Fatal(err)
		}
		if l.sockets[port] == nil {
			l.sockets[port] = l.sim.Net.Socket(netip.AddrPortFrom(netip.MustParseAddr("10.0.0.1"), port))
		}
		l.sockets[port].Send(simtest.ServerAddr, datagram)
		l.sockets[port].Flush()
	case "network":
		var delay, jitter time.Duration
		var loss float64
		l.scan(rest, &delay, &jitter, &loss)
		l.sim.Net.Set(netsim.Conditions{Delay: delay * time.Millisecond, Jitter: jitter * time.Millisecond, Loss: loss})
	case "slow-store":
		l.sim.Server.Store.Delay = func() time.Duration { return time.Second / 2 }
	case "judge":
		judgeDuel(l.t, l.shots, rest)
	default:
		l.t.Fatalf("the C# program said %q", line)
	}
}

// judgeDuel takes the figures of tests/Lockstep/Duelist.cs.
func judgeDuel(t *testing.T, shots *shottest.Tally, figures string) {
	t.Helper()
	var presses, movedAtOnce, ticks, corrections, roundTrip int
	if _, err := fmt.Sscan(figures, &presses, &movedAtOnce, &ticks, &corrections, &roundTrip); err != nil {
		t.Fatalf("%q: %v", figures, err)
	}
	t.Logf("round trip %d ms; %d of %d presses moved the player in their frame; %d of %d ticks corrected by over 1 cm",
		roundTrip, movedAtOnce, presses, corrections, ticks)
	if presses < 5 || movedAtOnce != presses || ticks < shottest.Ticks() || roundTrip < 150 || !shots.Enough() {
		t.Error("a press moved nothing, or the duel was too short or too easy")
	}
	shots.CheckCorrections(t, corrections, ticks)
	shots.Check(t)
}

// This is the duel of TestPlayInLockstep on real sockets. It is not parallel, since the other tests would stall it.
func TestOnABadLink(t *testing.T) {
	if !shottest.Measuring() {
		t.Skip("it plays in real time, and needs -measure; TestPlayInLockstep holds the same bounds in simulated time")
	}
	dotnettest.Build(t)
	for _, runtime := range []dotnettest.Runtime{dotnettest.DotNet, dotnettest.Mono} {
		t.Run(string(runtime), func(t *testing.T) {
			game := newProving()
			server := servetest.Start(t, game.Game, deemster.Config{Store: memstore.Setting(memstore.New())})
			server.Do(game.shooting.Open)
			proxy := netsim.Proxy(t, server.Addr, 1, netsim.Conditions{Delay: 75 * time.Millisecond, Loss: 0.05})
			duel := runtime.Start(t, "DuelsInRealTime", proxy.Addr(), shottest.Ticks())
			duel.Expect("played")
			var shots shottest.Tally
			server.Wait("enough shots have been judged", func() bool {
				server.Do(func(*deemster.Tx) { shots = game.shooting.Shots })
				return shots.Enough()
			})
			duel.Send("stop")
			judgeDuel(t, &shots, duel.Expect("figures"))
			duel.Wait()
		})
	}
}
