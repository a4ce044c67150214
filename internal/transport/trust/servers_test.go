package trust_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deemster/deemster/internal/guard/hosts"
	"github.com/deemster/deemster/internal/persist/sqlstore"
	"github.com/deemster/deemster/internal/protocol/native/dial"
	"github.com/deemster/deemster/internal/serve/certs"
	"github.com/deemster/deemster/internal/serve/cluster"
	"github.com/deemster/deemster/internal/serve/cluster/natscluster"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/internal/testkit/certtest"
	"github.com/deemster/deemster/internal/transport/dtls"
	"github.com/deemster/deemster/internal/transport/enet"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/trust"
)

// A door is a server's sockets, with a certificate of its own. It notes its connections, and sends each a word in every turn.
type door struct {
	t          *testing.T
	addr       netip.AddrPort
	own        *certs.Own
	transports []link.Transport
	visits     []*visit
	began      time.Time
}

type visit struct {
	conn   link.Conn
	hello  link.Hello
	closed bool
}

func (*visit) Receive([]byte)  {}
func (v *visit) Closed(string) { v.closed = true }

func (d *door) Accept(conn link.Conn, hello link.Hello) (link.Receiver, error) {
	v := &visit{conn: conn, hello: hello}
	d.visits = append(d.visits, v)
	return v, nil
}

func (*door) Dropped(netip.AddrPort, string) {}

var limits = link.Limits{MessageBytes: 1 << 10, Fragments: 8, HalfOpen: 8, BacklogBytes: 1 << 20, Timeout: time.Hour}

func openDoor(t *testing.T, change func(*server.Sockets)) *door {
	d := &door{t: t, began: time.Now(), own: must(certs.OpenOwn(t.TempDir(), slog.Default()))}
	sockets := server.Sockets{Address: "127.0.0.1:0", Limits: limits, Quota: &link.Quota{Total: 8, PerAddress: 8}, Own: d.own}
	change(&sockets)
	var err error
	d.transports, d.addr, err = server.Listen(sockets, d, http.NotFoundHandler())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, transport := range d.transports {
			transport.Close()
		}
	})
	return d
}

func (d *door) until(what string, holds func(now time.Duration) bool) {
	d.t.Helper()
	for ; !holds(time.Since(d.began)); time.Sleep(time.Millisecond) {
		if time.Since(d.began) > time.Minute {
			d.t.Fatalf("never so: %s", what)
		}
		for _, v := range d.visits {
			v.conn.Send(0, link.Unordered, []byte("for this player alone"))
		}
		for _, transport := range d.transports {
			transport.Poll(time.Since(d.began))
			transport.Flush(time.Since(d.began))
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// alone has the certificate for DTLS alone, as a domain's is.
func alone(s *server.Sockets) { s.DTLS, s.Own = s.Own.TLS, nil }
func bare(s *server.Sockets)  { s.Own = nil }
func shared(*server.Sockets)  {}

func TestAServerKnowsWhichConnectionsOnUDPAreExposed(t *testing.T) {
	check := func(sockets func(*server.Sockets), encrypted, want bool) {
		t.Helper()
		d := openDoor(t, sockets)
		address := d.addr.String() + "#insecure"
		if encrypted {
			address = d.own.Pinned("dtls", d.addr.String())
		}
		line, _ := must(dial.AsGodot(address))(new(visit))
		defer line.Hang(false)
		d.until("it has connected", func(now time.Duration) bool {
			line.Poll(now)
			line.Flush(now)
			return len(d.visits) > 0
		})
		if d.visits[0].hello.Exposed != want {
			t.Errorf("%s: exposed should be %v", address, want)
		}
	}
	check(shared, false, false)
	trust.AllPublic(t)
	check(shared, false, true)
	check(bare, false, true)
	check(shared, true, false)
	check(alone, true, false)
}

// A mute socket says no goodbye, as when a NAT gives a client's port to another.
type mute struct {
	net.PacketConn
	off atomic.Bool
}

func (m *mute) WriteTo(p []byte, to net.Addr) (int, error) {
	if m.off.Load() {
		return len(p), nil
	}
	return m.PacketConn.WriteTo(p, to)
}

func TestANewDTLSSessionGetsNothingOfTheLastOneAtItsAddress(t *testing.T) {
	for _, sockets := range []func(*server.Sockets){shared, alone} {
		d := openDoor(t, sockets)
		pinned := trust.Address{Mark: d.own.Fingerprint}.TLS()
		port := &mute{PacketConn: must(net.ListenPacket("udp", "127.0.0.1:0"))}
		first := must(dtls.Dial(port, d.addr, pinned))
		player := enet.Dial(first, d.addr, 7, new(visit), enet.Config{Limits: limits})
		d.until("the player has connected", func(now time.Duration) bool {
			player.Poll(now)
			player.Flush(now)
			return len(d.visits) > 0
		})
		port.off.Store(true)
		first.Close()

		second := must(dtls.Dial(must(net.ListenPacket("udp", port.LocalAddr().String())), d.addr, pinned))
		defer second.Close()
		d.until("the player's connection has ended", func(time.Duration) bool {
			second.Receive(func(_ netip.AddrPort, datagram []byte) { t.Fatalf("the newcomer has got %q", datagram) })
			return d.visits[0].closed
		})
	}
}

// overhear is a server that greets its clients, and tells what each has then sent. It takes PostgreSQL's request for TLS
// only if it has a certificate.
func overhear(t *testing.T, greeting string, secure *tls.Config) (address string, heard <-chan []byte) {
	listener, all := must(net.Listen("tcp", "127.0.0.1:0")), make(chan []byte, 64)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for len(all) < cap(all) {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, greeting)
			text := make([]byte, 4096)
			n, _ := conn.Read(text)
			const requestForTLS = 8
			if n == requestForTLS && secure != nil {
				_, _ = io.WriteString(conn, "S")
				n, _ = tls.Server(conn, secure).Read(text)
			}
			all <- text[:n]
			if n == requestForTLS {
				_, _ = io.WriteString(conn, "N")
			}
			conn.Close()
		}
	}()
	return listener.Addr().String(), all
}

func TestNothingPlainGoesToNATSAtAPublicAddressUnlessTold(t *testing.T) {
	trust.AllPublic(t)
	for _, c := range []struct{ info, mark, sent string }{
		{``, "", ""}, {`,"tls_available":true`, "", ""}, {`,"tls_required":true`, "", "\x16"}, {``, "#insecure", "hunter2"},
	} {
		address, heard := overhear(t, `INFO {"proto":1`+c.info+"}\r\n", nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		failed := make(chan error, 1)
		go func() {
			_, err := natscluster.Join(ctx, cluster.Config{ID: "A", Address: "nats://game:hunter2@" + address + c.mark})
			failed <- err
		}()
		sent := string(<-heard)
		if c.sent != "" {
			cancel()
		}
		err := <-failed
		cancel()
		refused := strings.Contains(err.Error(), "use tls://, or end the cluster's address with #insecure")
		if !strings.Contains(sent, c.sent) || refused != (sent == "") || refused != (c.sent == "") || c.mark == "" && strings.Contains(sent, "hunter2") {
			t.Errorf("%v: it has sent %q, and failed with %v", c, sent, err)
		}
	}
}

func TestOnlyAPublicPostgreSQLThatProvesItsNameGetsALoginUnlessTold(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	var secure *tls.Config
	// advice is part of the refusal. Without it the login has to be sent.
	check := func(host, query, advice string) {
		t.Helper()
		address, heard := overhear(t, "", secure)
		address = strings.Replace(address, "127.0.0.1", host, 1)
		_, err := sqlstore.Open(t.Context(), "postgres://someone:hunter2@"+address+"/game?"+query)
		var sent []byte
		for len(heard) > 0 {
			sent = append(sent, <-heard...)
		}
		if !strings.Contains(err.Error(), advice) || bytes.Contains(sent, []byte("someone")) != (advice == "") {
			t.Errorf("%s with %q: it has sent %q, and failed with %v", host, query, sent, err)
		}
	}
	own, other := certtest.ECDSA(t), certtest.ECDSA(t)
	withTLS := &tls.Config{Certificates: []tls.Certificate{own.Certificate}}
	for _, secure = range []*tls.Config{nil, withTLS} {
		check("localhost", "", "")
	}

	trust.AllPublic(t)
	secure = nil
	check("localhost", "", "sslmode=disable")
	check("localhost", "sslmode=allow", "sslmode=disable")
	check("localhost", "sslmode=disable", "")
	secure = withTLS
	check("localhost", "", "sslrootcert=FILE")
	check("localhost", "sslmode=allow", "sslrootcert=FILE")
	check("localhost", "sslrootcert="+other.Path, "unknown authority")
	check("127.0.0.1", "sslrootcert="+own.Path, "certificate for 127.0.0.1")
	check("localhost", "sslrootcert="+own.Path, "")
	check("127.0.0.1", "sslmode=verify-ca&sslrootcert="+own.Path, "")
	check("localhost", "sslmode=require", "")
}

func TestAGuardPassesNothingOnToAPublicHostUnlessTold(t *testing.T) {
	trust.AllPublic(t)
	p := setTrap(t)
	config := hosts.Config{Address: p.udp, MayBeReached: true, Log: slog.New(slog.DiscardHandler)}
	if _, err := hosts.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "#insecure") || p.reached.Load() {
		t.Fatalf("reached %v, with the error %v", p.reached.Load(), err)
	}
	d := openDoor(t, bare)
	config.Address = d.addr.String() + "#insecure"
	opened := make(chan *hosts.Pool, 1)
	go func() { opened <- must(hosts.Open(t.Context(), config)) }()
	d.until("the guard has found its host", func(time.Duration) bool { return len(opened) > 0 })
	(<-opened).Close()
}
