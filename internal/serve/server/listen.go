package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"strconv"

	"github.com/deemster/deemster/internal/serve/certs"
	"github.com/deemster/deemster/internal/transport/dtls"
	"github.com/deemster/deemster/internal/transport/enet"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/pipe"
	"github.com/deemster/deemster/internal/transport/trust"
	"github.com/deemster/deemster/internal/transport/udp"
	"github.com/deemster/deemster/internal/transport/ws"
	"github.com/deemster/deemster/internal/util/clock"
)

// Sockets holds the settings of the transports, and of the files that are served beside them.
type Sockets struct {
	Address string
	Limits  link.Limits
	// Quota counts every connection, so it is wider than admission's, which tells those past its own why.
	Quota     *link.Quota
	TLS, DTLS *tls.Config
	// Own, if set, has a transport without its own certificate take encrypted clients beside plain ones.
	Own        *certs.Own
	Origins    []string
	Proxies    ws.Proxies
	Protocols  []string
	Decompress func(dst, src []byte) (int, error)
	Log        *slog.Logger
	// PlainCredentials is as in ws.Config.
	PlainCredentials bool
	// Bell, if set, has messages passed on as soon as they arrive.
	Bell *clock.Bell
	// Web and Local may be nil.
	Web   fs.FS
	Local *pipe.Transport
	// Private names files that Web must not serve. They need not exist.
	Private []string
}

// Listen opens the sockets for ENet and WebSocket, on one port number. Web takes the HTTP requests that are no upgrade.
func Listen(config Sockets, gate link.Acceptor, web http.Handler) ([]link.Transport, netip.AddrPort, error) {
	host, digits, splitErr := net.SplitHostPort(config.Address)
	port, err := strconv.ParseUint(digits, 10, 16)
	if splitErr != nil || err != nil {
		return nil, netip.AddrPort{}, errors.New(`write HOST:PORT with a port up to 65535, such as ":7000", "127.0.0.1:7000" or "[::1]:7000"`)
	}
	// The system picks a port that is free for UDP, which may be taken for TCP.
	for tries := 0; ; tries++ {
		transports, addr, err := config.listen(host, gate, web)
		if err == nil || port != 0 || tries == 10 {
			return transports, addr, err
		}
	}
}

func (config *Sockets) listen(host string, gate link.Acceptor, web http.Handler) (_ []link.Transport, addr netip.AddrPort, _ error) {
	plain, err := udp.Listen(config.Address)
	if err != nil {
		return nil, addr, err
	}
	addr = plain.Addr()
	if config.Bell != nil {
		if err := plain.Ring(config.Bell); err != nil {
			return nil, addr, errors.Join(err, plain.Close())
		}
	}
	transports, err := config.hosts(plain, gate)
	if err != nil {
		return nil, addr, errors.Join(err, plain.Close())
	}
	settings := ws.Config{
		Limits: config.Limits, Quota: config.Quota, TLS: config.TLS, Subprotocols: config.Protocols, Origins: config.Origins, Log: config.Log,
		Proxies: config.Proxies, PlainCredentials: config.PlainCredentials, Bell: config.Bell, Fallback: web,
	}
	if config.Own != nil {
		settings.Fallback = config.Own.Before(web)
		settings.TLS, settings.AlsoPlain = cmp.Or(config.TLS, config.Own.TLS), config.TLS == nil
	}
	streams, err := ws.Listen(net.JoinHostPort(host, strconv.Itoa(int(addr.Port()))), gate, settings)
	if err != nil {
		for _, opened := range transports {
			err = errors.Join(err, opened.Close())
		}
		return nil, addr, err
	}
	transports = append(transports, streams)
	if config.Local != nil {
		config.Local.Serve(gate, config.Limits.BacklogBytes)
		transports = append(transports, config.Local)
	}
	return transports, addr, nil
}

// hosts returns ENet on a socket: plain, inside DTLS, or one of each. They own the socket unless it fails.
func (config *Sockets) hosts(socket link.Socket, gate link.Acceptor) ([]link.Transport, error) {
	host := func(socket link.Socket, gate link.Acceptor, mtu uint32) *enet.Host {
		return enet.NewHost(socket, gate, enet.Config{Limits: config.Limits, Quota: config.Quota, Seed: rand.Uint64(), Decompress: config.Decompress, MTU: mtu})
	}
	settings := dtls.Config{TLS: config.DTLS, Limits: config.Limits, Quota: config.Quota, Bell: config.Bell, Dropped: gate.Dropped}
	// ENet knows a client by its address, so a new session there would otherwise read and write the last one's connections.
	var encrypted *enet.Host
	settings.Began = func(remote netip.AddrPort) { encrypted.Forget(remote) }
	switch {
	case config.DTLS != nil:
		secure, err := dtls.Wrap(socket, settings)
		encrypted = host(secure, gate, dtls.MTU)
		return []link.Transport{encrypted}, err
	case config.Own != nil:
		settings.TLS = config.Own.TLS
		plain, secure, err := dtls.Share(socket, settings)
		encrypted = host(secure, gate, dtls.MTU)
		return []link.Transport{host(plain, plainGate{gate}, 0), encrypted}, err
	}
	return []link.Transport{host(socket, plainGate{gate}, 0)}, nil
}

// plainGate takes the clients of unencrypted ENet.
type plainGate struct{ link.Acceptor }

func (g plainGate) Accept(conn link.Conn, hello link.Hello) (link.Receiver, error) {
	hello.Exposed = trust.IsPublic(hello.Remote.Addr())
	return g.Acceptor.Accept(conn, hello)
}
