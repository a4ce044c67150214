package ws

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/sniff"
)

// kernelBytes is the socket's send buffer. Left alone it grows to megabytes, which would hide a slow
// client from Backlog and fill with stale state.
const kernelBytes = 64 << 10

const causeExposed = "an Authorization header came unencrypted from a public address: use https://, " +
	"name a TLS proxy with --proxy, or start the server with --allow-plain-credentials"

// ExplainPort is the default Fallback.
func ExplainPort(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "This is a Deemster game server. Connect to it from a game, over WebSocket.\n")
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	r = sniff.WithTLS(r, connOf(r))
	exposed := s.config.Proxies.Exposed(r)
	r, cause := s.forwarding.rewrite(r)
	remote := remoteOf(r)
	refuse := func(status int, cause string) {
		s.report(remote, cause)
		w.Header().Set("Connection", "close")
		http.Error(w, cause, status)
	}
	if cause != "" {
		refuse(http.StatusBadRequest, cause)
		return
	}
	s.halfOpen.charge(connOf(r), remote)
	if exposed && !s.config.PlainCredentials && r.Header.Get("Authorization") != "" {
		refuse(http.StatusForbidden, causeExposed)
		return
	}
	if !isUpgrade(r) {
		s.config.Fallback.ServeHTTP(w, r)
		return
	}
	origin := r.Header.Get("Origin")
	if origin != "" && !allowOrigin(origin, r.Host, s.config.Origins) {
		refuse(http.StatusForbidden, "origin not allowed")
		return
	}
	subprotocol, ok := agree(tokens(r.Header, "Sec-WebSocket-Protocol"), s.config.Subprotocols)
	if !ok {
		refuse(http.StatusBadRequest, "no subprotocol in common")
		return
	}
	if cause := s.config.Quota.Take(remote.Addr()); cause != "" {
		refuse(http.StatusServiceUnavailable, cause)
		return
	}
	// halfOpen stops counting this goroutine at the upgrade.
	s.running.Add(1)
	defer s.running.Done()
	hello := link.Hello{Remote: remote, Exposed: exposed, Stream: true, Path: r.URL.Path, Query: r.URL.RawQuery, Subprotocol: subprotocol}
	s.upgrade(w, r, hello, origin != "")
}

func isUpgrade(r *http.Request) bool {
	isWebSocket := func(token string) bool { return strings.EqualFold(token, "websocket") }
	return slices.ContainsFunc(tokens(r.Header, "Upgrade"), isWebSocket)
}

// upgrade answers the request, and leaves the connection for Poll. It is already counted in the quota.
func (s *Server) upgrade(w http.ResponseWriter, r *http.Request, hello link.Hello, fromPage bool) {
	taken := &takeover{ResponseWriter: w}
	unused, err := websocket.Accept(taken, r, &websocket.AcceptOptions{
		Subprotocols:       []string{hello.Subprotocol},
		InsecureSkipVerify: true, // The origin was checked, by rules that the library cannot express.
	})
	if err != nil {
		s.config.Quota.Free(hello.Remote.Addr())
		s.report(hello.Remote, "bad upgrade request")
		return
	}
	_ = unused.CloseNow()
	c := newConn(s, hello, taken.conn, taken.early, fromPage)
	_ = c.socket.SetWriteBuffer(kernelBytes) // It fails on a closed socket, which Poll will notice.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrivals = append(s.arrivals, c)
	s.config.Bell.Ring()
}

// takeover keeps the connection that the library hijacks, with what has been read from it past the request.
type takeover struct {
	http.ResponseWriter
	conn  net.Conn
	early []byte
}

// Hijack implements http.Hijacker.
func (t *takeover) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(t.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	early, _ := buffers.Peek(buffers.Reader.Buffered())
	t.conn = sniff.Unwrap(conn)
	t.early = bytes.Clone(early)
	return keptOpen{conn}, buffers, nil
}

// keptOpen is a connection that the library cannot close.
type keptOpen struct{ net.Conn }

func (keptOpen) Close() error { return nil }

// tokens splits a header that holds a list.
func tokens(header http.Header, name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(header.Values(name), ","), ",", " "))
}

// agree picks a subprotocol. Clients give up unless the reply names one exactly when they offered some.
func agree(offered, ours []string) (subprotocol string, ok bool) {
	if slices.Contains(offered, link.NativeSubprotocol) {
		return link.NativeSubprotocol, true
	}
	if len(offered) == 0 {
		return "", true
	}
	if len(ours) == 0 {
		return offered[0], true
	}
	for _, name := range ours {
		if slices.Contains(offered, name) {
			return name, true
		}
	}
	return "", false
}

// SameOrigins opens a route to the web pages that may connect, and to no others.
func SameOrigins(patterns []string, route http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Vary", "Origin")
		if origin := r.Header.Get("Origin"); origin != "" && !allowOrigin(origin, r.Host, patterns) {
			http.Error(w, "origin not allowed", http.StatusForbidden)
			return
		} else if origin != "" {
			w.Header().Set("Access-Control-Allow-Origin", origin)
		}
		route.ServeHTTP(w, r)
	})
}

// allowOrigin says whether a page may connect. Ports do not count, because a game's page and its server
// seldom share one.
func allowOrigin(origin, host string, patterns []string) bool {
	page, err := url.Parse(strings.ToLower(origin))
	if err != nil {
		return false
	}
	name := page.Hostname()
	if name != "" && strings.EqualFold(name, (&url.URL{Host: host}).Hostname()) {
		return true
	}
	if addr, err := netip.ParseAddr(name); name == "localhost" || (err == nil && addr.IsLoopback()) {
		return true
	}
	for _, pattern := range patterns {
		for _, form := range [...]string{name, page.Host, page.Scheme + "://" + page.Host} {
			if match, _ := path.Match(strings.ToLower(pattern), form); match { // Listen checked the pattern.
				return true
			}
		}
	}
	return false
}
