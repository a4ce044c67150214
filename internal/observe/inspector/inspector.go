// Package inspector serves the admin address: a page that looks into a process's rooms, its data, metrics, health
// checks and profiles. It reaches a room only through that room's probe.
package inspector

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deemster/deemster/internal/observe/inspector/access"
	"github.com/deemster/deemster/internal/observe/inspector/probe"
	"github.com/deemster/deemster/internal/persist/banlist"
	"github.com/deemster/deemster/internal/transport/ws"
)

// minToken is the least number of bytes in a token.
const minToken = 16

// All rooms together have historyBytes for their recent changes, but each has at least leastHistoryBytes.
const historyBytes, leastHistoryBytes = 64 << 20, 32 << 10

// Config holds an Inspector's settings.
type Config struct {
	Listen string
	// Token may be empty on loopback.
	Token string
	// Certificate is called unless it listens on loopback.
	Certificate func() (*tls.Config, error)
	// Proxies are trusted to encrypt their clients' requests.
	Proxies ws.Proxies
	Log     *slog.Logger
	// Healthy, if set, returns an error while the process needs a restart.
	Healthy func() error
}

// Inspector is safe for concurrent use.
type Inspector struct {
	log      *slog.Logger
	addr     netip.AddrPort
	server   *http.Server
	served   chan struct{}
	metrics  *metrics
	healthy  func() error
	ready    atomic.Pointer[func() error] // nil during the start
	stopping func() error
	bans     atomic.Pointer[banlist.List] // nil during the start, and in a replay
	queues   atomic.Pointer[func() []QueueCounts]
	servers  atomic.Pointer[func() []Server] // nil unless it is in a cluster
	pictures pictures
	// run starts the id of each room. So nothing that was meant for a room of an earlier run can reach one of this.
	run string
	// open is the length of rooms, for the rooms themselves, which never wait for mu.
	open atomic.Int64

	mu     sync.Mutex
	rooms  map[string]*watched
	opened uint64
}

// Room says what a room is.
type Room struct {
	// Name may be a player's choice. Game labels the metrics, so it must be one of a few.
	Name, Game string
	// Failing, if set, is true while the room's store fails.
	Failing *atomic.Bool
	// Playback is nil for a live room.
	Playback probe.Playback
}

type watched struct {
	Room
	id     string
	number uint64
	probe  *probe.Probe
}

func (w *watched) failing() bool { return w.Failing != nil && w.Failing.Load() }

// Listen starts serving, with no rooms and not ready. The end of ctx means that the process is stopping, and so is no
// longer ready. It goes on serving until Close.
func Listen(ctx context.Context, config Config) (*Inspector, error) {
	host, _, err := net.SplitHostPort(config.Listen)
	if err != nil {
		return nil, errors.New(`write HOST:PORT, such as "127.0.0.1:7070"`)
	}
	resolved, err := net.ResolveTCPAddr("tcp", config.Listen)
	switch {
	case err != nil:
		return nil, err
	case config.Token == "" && !resolved.IP.IsLoopback():
		return nil, fmt.Errorf("any address but loopback needs a token: give --admin-token-file or $DEEMSTER_ADMIN_TOKEN, or listen on 127.0.0.1:%d", resolved.Port)
	case config.Token != "" && (len(config.Token) < minToken || !access.TokenForm.MatchString(config.Token)):
		return nil, fmt.Errorf("the token needs at least %d characters, all of them visible ASCII", minToken)
	}
	var secure *tls.Config
	if !resolved.IP.IsLoopback() {
		secure, err = config.Certificate()
		if err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("tcp", resolved.String())
	if err != nil {
		return nil, err
	}
	addr := listener.Addr().(*net.TCPAddr).AddrPort()
	i := &Inspector{log: config.Log, healthy: config.Healthy, stopping: ctx.Err, addr: netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port()), served: make(chan struct{}), rooms: map[string]*watched{}}
	i.run = strings.ToLower(rand.Text()[:12])
	i.metrics = newMetrics(i.list)
	g := access.New(host, resolved.IP.IsLoopback(), config.Token, config.Proxies)
	i.server = &http.Server{
		Handler:     unexposed(config.Proxies, config.Log, g.SameSite(i.routes(g))),
		ErrorLog:    slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug),
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
	}
	if secure != nil {
		listener = alsoTLS(i.server, listener, secure)
	}
	go func() {
		defer close(i.served)
		if err := i.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			i.log.Error("the inspector has stopped", "error", err)
		}
	}()
	return i, nil
}

// Addr is the address that it listens on.
func (i *Inspector) Addr() netip.AddrPort { return i.addr }

// SetReady says that the process has started. From then on it is ready whenever check returns nil.
func (i *Inspector) SetReady(check func() error) { i.ready.Store(&check) }

// Close cuts every visitor off.
func (i *Inspector) Close() {
	_ = i.server.Close()
	<-i.served
}

// Add lists a room, whose goroutine has to drive the probe. Call remove once, when that has ended.
func (i *Inspector) Add(room Room) (p *probe.Probe, remove func()) {
	p = probe.New(i.metrics.of(room.Game), room.Playback)
	p.HistoryBytes = i.historyShare
	i.mu.Lock()
	defer i.mu.Unlock()
	i.opened++
	id := fmt.Sprint(i.run, "-", i.opened)
	i.rooms[id] = &watched{Room: room, id: id, number: i.opened, probe: p}
	i.open.Add(1)
	return p, func() {
		i.mu.Lock()
		defer i.mu.Unlock()
		delete(i.rooms, id)
		i.open.Add(-1)
		p.Close()
	}
}

func (i *Inspector) historyShare() int {
	return max(historyBytes/int(max(i.open.Load(), 1)), leastHistoryBytes)
}

// list returns the rooms, oldest first.
func (i *Inspector) list() []*watched {
	i.mu.Lock()
	rooms := slices.Collect(maps.Values(i.rooms))
	i.mu.Unlock()
	slices.SortFunc(rooms, func(a, b *watched) int { return cmp.Compare(a.number, b.number) })
	return rooms
}

// healthz fails only for what a restart would mend. A room that waits for its store, at its opening or later, is not that.
func (i *Inspector) healthz(w http.ResponseWriter, _ *http.Request) {
	if i.healthy == nil {
		report(w, nil)
		return
	}
	report(w, i.healthy())
}

func (i *Inspector) readyz(w http.ResponseWriter, _ *http.Request) {
	check := i.ready.Load()
	if check == nil || i.stopping() != nil {
		report(w, errors.New("the server is starting or stopping"))
		return
	}
	report(w, (*check)())
}

func report(w http.ResponseWriter, problem error) {
	if problem != nil {
		http.Error(w, problem.Error(), http.StatusServiceUnavailable)
	} else {
		_, _ = io.WriteString(w, "ok\n")
	}
}
