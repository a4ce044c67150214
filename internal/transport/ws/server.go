// Package ws carries connections over WebSocket, with or without TLS.
//
// The caller's goroutine reads and writes the sockets, in Poll and Flush, with calls that never wait for a client. On
// Linux a connection has no goroutine of its own. Elsewhere it has two, behind the same interface.
package ws

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/sniff"
	"github.com/deemster/deemster/internal/util/clock"
)

const (
	headerBytes = 16 << 10
	// waitingDrops bounds the reports that wait for Poll. Further ones are lost.
	waitingDrops = 256
)

// Config holds a Server's settings. Limits and Quota are required.
type Config struct {
	// Limits applies but for Fragments, since the pieces of a WebSocket message cost nothing to hold.
	// Timeout also bounds each step of a handshake, and a close. HalfOpen counts plain HTTP too.
	Limits link.Limits
	Quota  *link.Quota
	// TLS, if set, makes the server speak wss and https: alone, or beside ws and http with AlsoPlain.
	TLS       *tls.Config
	AlsoPlain bool
	// Subprotocols are the ones to agree to, best first. A client that offers only others is refused, and
	// one that offers none is accepted. With an empty list, a client gets the first that it offers.
	Subprotocols []string
	// Origins admits web pages besides those on the server's own host name and on loopback. Each is a
	// path.Match pattern for "host", "host:port" or "scheme://host[:port]", such as "*.example.com".
	Origins []string
	// Proxies may say who their clients are. Every limit, Hello.Remote and the Fallback then get the client's address.
	Proxies Proxies
	// PlainCredentials lets a request have an Authorization header though it has crossed a public network in the clear.
	PlainCredentials bool
	// Bell, if set, is rung when there is something to poll.
	Bell *clock.Bell
	// Fallback serves requests that are not upgrades. Nil answers with a line on what this port is.
	Fallback http.Handler
	// Log gets advice on proxies, and the HTTP server's own complaints, at debug level since any stranger can
	// cause them. Nil discards them.
	Log *slog.Logger
}

func (c Config) check() error {
	if l := c.Limits; min(l.MessageBytes, l.HalfOpen, l.BacklogBytes) <= 0 || l.Timeout <= 0 {
		return fmt.Errorf("every limit must be positive: %+v", l)
	}
	if c.Quota == nil {
		return errors.New("no Quota is set")
	}
	if t := c.TLS; t != nil && len(t.Certificates) == 0 && t.GetCertificate == nil && t.GetConfigForClient == nil {
		return errors.New("TLS has no certificate")
	}
	for _, pattern := range c.Origins {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("origin %q: %w", pattern, err)
		}
	}
	return nil
}

// Server is a link.Transport. It calls its acceptor and receivers from Poll alone.
type Server struct {
	config     Config
	acceptor   link.Acceptor
	addr       netip.AddrPort
	http       *http.Server
	halfOpen   halfOpen
	forwarding forwarding
	drops      chan drop
	stop       context.CancelFunc
	running    sync.WaitGroup

	mu       sync.Mutex
	arrivals []*conn // Upgraded but not yet offered to the acceptor. Each has a seat, which bounds them.

	driver driver // nil once closed
	conns  []*conn
	// readable has the connections for the next Poll to look at, and dirty those for the next Flush. Reading is the
	// former's other buffer.
	readable, reading, dirty []*conn
	found                    func(*conn) // markReadable, bound once so that Poll does not allocate
	buffer                   []byte
	now, sweepAt             time.Duration
}

type drop struct {
	remote netip.AddrPort
	cause  string
}

// Listen serves on a TCP address such as ":7000".
func Listen(addr string, acceptor link.Acceptor, config Config) (*Server, error) {
	return listen(addr, acceptor, config, newNative)
}

func listen(addr string, acceptor link.Acceptor, config Config, newDriver func(*clock.Bell) (driver, error)) (*Server, error) {
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("websocket: %w", err)
	}
	tcp, err := new(net.ListenConfig).Listen(context.Background(), "tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("websocket: %w", err)
	}
	d, err := newDriver(config.Bell)
	if err != nil {
		return nil, fmt.Errorf("websocket: %w", errors.Join(err, tcp.Close()))
	}
	ctx, stop := context.WithCancel(context.Background())
	var listener net.Listener = socketListener{tcp}
	if config.TLS != nil {
		secure := config.TLS.Clone()
		// An HTTP/2 connection cannot be upgraded.
		secure.NextProtos = slices.DeleteFunc(slices.Clone(secure.NextProtos), func(p string) bool { return p == "h2" })
		secure.DynamicRecordSizingDisabled = true // Each record is a write call.
		if config.AlsoPlain {
			listener = sniff.Listener(listener, secure)
		} else {
			listener = tls.NewListener(listener, secure)
		}
	}
	if config.Fallback == nil {
		config.Fallback = http.HandlerFunc(ExplainPort)
	}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	s := &Server{
		config: config, acceptor: acceptor, addr: addrPort(listener.Addr()),
		drops: make(chan drop, waitingDrops), stop: stop, driver: d, buffer: make([]byte, pollBytes),
	}
	s.found = s.markReadable
	s.halfOpen = halfOpen{limit: config.Limits.HalfOpen, proxies: config.Proxies, report: s.report, running: &s.running}
	s.forwarding = forwarding{proxies: config.Proxies, log: config.Log}
	s.http = &http.Server{
		Handler:           http.HandlerFunc(s.serveHTTP),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       withConn,
		ConnState:         s.halfOpen.track,
		ReadHeaderTimeout: config.Limits.Timeout,
		ReadTimeout:       config.Limits.Timeout,
		MaxHeaderBytes:    headerBytes,
		ErrorLog:          slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug),
	}
	s.running.Go(func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			config.Log.Error("WebSocket takes no more connections", "error", err)
		}
	})
	return s, nil
}

// Addr is the address that the server listens on.
func (s *Server) Addr() netip.AddrPort { return s.addr }

// Open counts the accepted connections, those still closing included.
func (s *Server) Open() int { return len(s.conns) }

// Close cuts every connection without a word, frees their quota and waits for the goroutines.
func (s *Server) Close() error {
	if s.driver == nil {
		return nil
	}
	s.stop()
	err := s.http.Close()
	s.running.Wait()
	for _, c := range s.takeArrivals() {
		s.turnAway(c)
	}
	for _, c := range s.conns {
		c.socket.end(false)
		c.cut(lost)
		s.config.Quota.Free(c.hello.Remote.Addr())
	}
	s.conns = nil
	err = errors.Join(err, s.driver.close())
	s.driver = nil
	return err
}

func (s *Server) takeArrivals() []*conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	arrivals := s.arrivals
	s.arrivals = nil
	return arrivals
}

func (s *Server) report(remote netip.AddrPort, cause string) {
	select {
	case s.drops <- drop{remote, cause}:
	default:
	}
}

func addrPort(addr net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(addr.String()) // A TCP address always parses, and prints IPv4 unmapped.
	return parsed
}
