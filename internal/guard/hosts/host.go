package hosts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deemster/deemster/internal/serve/supervisor"
	"github.com/deemster/deemster/internal/transport/trust"
	"github.com/deemster/deemster/internal/util/clock"
)

// The variables that a host is started with.
const (
	PortVariable = "DEEMSTER_HOST_PORT"
	URLVariable  = "DEEMSTER_HOST_URL"
)

// A host has startPatience to listen. After hintAfter, the log says what it is waiting for.
const startPatience, hintAfter = time.Minute, 10 * time.Second

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Host is one run of the game's host. Any goroutine may use it.
type Host struct {
	Addr      netip.AddrPort
	WebSocket bool

	kill context.CancelFunc
	// status is set before exited is closed. That never happens for a host that another has started.
	exited chan struct{}
	status error
	// assigned is closed once it has a room.
	assigned chan struct{}

	mu    sync.Mutex
	room  string
	peers map[int32]Peer
	// listed is what it last asked for, until the room has been told.
	listed    *bool
	penalties []Penalty
}

// start takes the name of a room, or "" for a spare.
func (p *Pool) start(ctx context.Context, room string) (*Host, error) {
	h := &Host{exited: make(chan struct{}), assigned: make(chan struct{}), peers: map[int32]Peer{}}
	if room != "" {
		h.assign(room)
	}
	var err error
	if p.config.Command == "" {
		h.Addr, err = resolve(p.config.Address)
	} else {
		err = p.run(h)
	}
	if err != nil {
		return nil, err
	}
	err = p.awaitListening(ctx, h)
	if err == nil && !p.config.MayBeReached {
		err = h.checkPrivate()
	}
	if err != nil {
		h.Stop()
		return nil, err
	}
	return h, nil
}

func resolve(address string) (netip.AddrPort, error) {
	plain, insecure := strings.CutSuffix(address, "#"+trust.Insecure)
	plain = strings.TrimSuffix(strings.TrimPrefix(plain, "ws://"), "/")
	addr, err := net.ResolveUDPAddr("udp", plain)
	if err != nil || addr.Port == 0 {
		return netip.AddrPort{}, fmt.Errorf(`%q is not a host's address, such as "127.0.0.1:9000"`, address)
	}
	if addr.IP == nil || addr.IP.IsUnspecified() {
		return netip.AddrPortFrom(loopback, uint16(addr.Port)), nil
	}
	if trust.IsPublic(addr.AddrPort().Addr()) && !insecure {
		return netip.AddrPort{}, fmt.Errorf("the host at %q is at a public address, and all that players send would go to it unencrypted: "+
			"reach it over a private network, or end its address with #%s", address, trust.Insecure)
	}
	return netip.AddrPortFrom(addr.AddrPort().Addr().Unmap(), uint16(addr.Port)), nil
}

func (p *Pool) run(h *Host) error {
	port, err := p.freePort()
	if err != nil {
		return fmt.Errorf("cannot find a port for the host: %w", err)
	}
	h.Addr = netip.AddrPortFrom(loopback, port)
	digits, token := strconv.Itoa(int(port)), rand.Text()
	stdout, stderr := p.output(h, false), p.output(h, true)
	command := supervisor.Command{
		Line: strings.ReplaceAll(p.config.Command, "{port}", digits), Stdout: stdout, Stderr: stderr,
		Env: []string{PortVariable + "=" + digits, fmt.Sprintf("%s=http://%s/%s", URLVariable, p.questionsAt, token)},
	}
	var ctx context.Context
	ctx, h.kill = context.WithCancel(p.ctx)
	p.register(token, h)
	p.running.Go(func() {
		defer close(h.exited)
		h.status = command.Run(ctx)
		_, _ = stdout.Close(), stderr.Close()
		p.register(token, nil)
	})
	return nil
}

func (p *Pool) register(token string, h *Host) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h == nil {
		delete(p.byToken, token)
	} else {
		p.byToken[token] = h
	}
}

func (p *Pool) awaitListening(ctx context.Context, h *Host) error {
	const lookEvery = 25 * time.Millisecond
	for began, hinted := time.Now(), false; ; {
		h.WebSocket = listensOnTCP(h.Addr)
		switch waited := time.Since(began); {
		case h.WebSocket || listensOnUDP(h.Addr):
			return nil
		case p.config.Command == "":
			return fmt.Errorf("nothing listens at %s, on ENet or WebSocket: start the host first", h.Addr)
		case waited > startPatience:
			return fmt.Errorf("the host has not listened within %v: %s", startPatience, howToListen)
		case waited > hintAfter && !hinted:
			hinted = true
			p.config.Log.Warn("the host does not listen yet: "+howToListen, "port", h.Addr.Port())
		}
		if clock.Real.Wait(ctx, h.exited, lookEvery) {
			return fmt.Errorf("the host has exited before it listened (%w): %s", cmp.Or(h.status, errors.New("exit status 0")), howToListen)
		}
		if ctx.Err() != nil {
			return fmt.Errorf("the host has not listened yet: %w", ctx.Err())
		}
	}
}

const howToListen = `it has to host at start-up, on the port int(OS.get_environment("` + PortVariable + `"))`

func (h *Host) assign(room string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.room = room
	close(h.assigned)
}

// Exited reports whether the process has ended, and if so, nil or how it has failed.
func (h *Host) Exited() (bool, error) {
	if clock.Happened(h.exited) {
		return true, h.status
	}
	return false, nil
}

// Stop ends the process and all that it has started, and waits for that. A host that another has started runs on.
func (h *Host) Stop() {
	if h.kill != nil {
		h.kill()
		<-h.exited
	}
}
