// Package sniff serves TLS and plain connections on one TCP port, and tells them apart by their first byte.
package sniff

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync/atomic"
)

// StartsTLS takes the first bytes that a client sends. No protocol of text starts as TLS does.
func StartsTLS(first []byte) bool {
	const handshakeRecord = 0x16
	return len(first) > 0 && first[0] == handshakeRecord
}

// Listener wraps inner. A connection's first Read decides, so Accept never waits for a client that says nothing.
func Listener(inner net.Listener, config *tls.Config) net.Listener { return listener{inner, config} }

type listener struct {
	net.Listener
	config *tls.Config
}

func (l listener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: socket, config: l.config}, nil
}

type conn struct {
	net.Conn
	config  *tls.Config
	decided atomic.Bool
	secure  atomic.Pointer[tls.Conn]
}

// Unwrap returns the socket or the *tls.Conn that a connection has turned out to be, once it has been read from. Any
// connection that is not from a Listener is returned as it is.
func Unwrap(c net.Conn) net.Conn {
	sniffed, ok := c.(*conn)
	if !ok {
		return c
	}
	if secure := sniffed.secure.Load(); secure != nil {
		return secure
	}
	return sniffed.Conn
}

// WithTLS returns a request that came on c, with the TLS field that an http.Server cannot fill in for a Listener's connection.
func WithTLS(r *http.Request, c net.Conn) *http.Request {
	secure, ok := Unwrap(c).(*tls.Conn)
	if !ok || r.TLS != nil {
		return r
	}
	r = r.WithContext(r.Context()) // a copy
	r.TLS = new(secure.ConnectionState())
	return r
}

func (c *conn) Read(p []byte) (int, error) {
	if c.decided.Load() {
		return Unwrap(c).Read(p)
	}
	n, err := c.Conn.Read(p)
	c.decided.Store(n > 0)
	if !StartsTLS(p[:n]) {
		return n, err
	}
	whole := io.MultiReader(bytes.NewReader(bytes.Clone(p[:n])), c.Conn)
	c.secure.Store(tls.Server(rewound{c.Conn, whole}, c.config))
	return Unwrap(c).Read(p)
}

func (c *conn) Write(p []byte) (int, error) { return Unwrap(c).Write(p) }
func (c *conn) Close() error                { return Unwrap(c).Close() }

// NetConn returns the socket, as that of a tls.Conn does.
func (c *conn) NetConn() net.Conn { return c.Conn }

// rewound is a socket that is read from its start again.
type rewound struct {
	net.Conn
	whole io.Reader
}

func (r rewound) Read(p []byte) (int, error) { return r.whole.Read(p) }
func (r rewound) NetConn() net.Conn          { return r.Conn }
