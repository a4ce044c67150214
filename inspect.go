package deemster

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strconv"

	"github.com/deemster/deemster/internal/observe/inspector"
	"github.com/deemster/deemster/internal/observe/replay"
	"github.com/deemster/deemster/internal/serve/certs"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/internal/serve/status"
	"github.com/deemster/deemster/internal/transport/trust"
	"github.com/deemster/deemster/internal/transport/ws"
)

// openAdmin returns nil if Config.Admin is not set. It has the certificate of the players' sockets, or else the server's own.
// Healthy may be nil.
func (c *Config) openAdmin(ctx context.Context, sockets server.Sockets, healthy func() error) (*inspector.Inspector, error) {
	if c.Admin == "" {
		return nil, nil
	}
	log := sockets.Log
	config := inspector.Config{Listen: c.Admin, Token: c.AdminToken, Proxies: sockets.Proxies, Log: log, Healthy: healthy}
	var own *certs.Own
	config.Certificate = func() (_ *tls.Config, err error) {
		if sockets.TLS != nil {
			return sockets.TLS, nil
		}
		own = sockets.Own
		if own == nil {
			own, err = certs.OpenOwn(c.Certificates, log)
		}
		if err != nil {
			return nil, err
		}
		return own.TLS, nil
	}
	admin, err := inspector.Listen(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the inspector on %q: %w", c.Admin, err)
	}
	log.Info("inspector listening", "addr", admin.Addr(), "needs_token", c.AdminToken != "")
	if c.announce != nil {
		fmt.Fprint(c.announce, c.howToInspect(admin.Addr(), own))
		if near := server.Reachable(admin.Addr()); near.Addr().IsLoopback() {
			status.Report(c.announce, status.Inspector, "http://"+near.String())
		}
	}
	if c.OnAdmin != nil {
		c.OnAdmin(admin.Addr())
	}
	return admin, nil
}

// howToInspect takes the server's own certificate, if the inspector has that.
func (c *Config) howToInspect(addr netip.AddrPort, own *certs.Own) string {
	near := server.Reachable(addr)
	if addr.Addr().IsLoopback() {
		return fmt.Sprintf("The inspector is at http://%s\n", near)
	}
	place, name := server.FromAfar(addr), c.Domain
	if c.TLS != nil {
		name = certs.NameIn(c.TLS)
	}
	if name != "" && own == nil {
		place = net.JoinHostPort(name, strconv.Itoa(int(addr.Port())))
	}
	text := "The inspector is at https://" + place + "\n"
	if !trust.IsPublic(near.Addr()) {
		text = fmt.Sprintf("The inspector is at http://%s and, over the internet, at https://%s\n", near, place)
	}
	if own != nil {
		text += "A browser warns of its certificate. Go on only if that has this SHA-256 fingerprint:\n  " + own.Fingerprint + "\n"
	}
	return text
}

// inspectReplay leaves a replay to the inspector's controls, until ctx ends.
func (c *Config) inspectReplay(ctx context.Context, player *replay.Player, log *slog.Logger) error {
	proxies, err := ws.ParseProxies(c.Proxies)
	if err != nil {
		return fmt.Errorf("Config.Proxies: %w", err)
	}
	admin, err := c.openAdmin(ctx, server.Sockets{TLS: c.TLS, Proxies: proxies, Log: log}, nil)
	if err != nil {
		return err
	}
	defer admin.Close()
	return admin.Replay(ctx, player)
}
