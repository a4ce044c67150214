// Package gatewaytest runs a real gateway on loopback for the length of a test.
package gatewaytest

import (
	"cmp"
	"net/netip"
	"path/filepath"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/store"
)

// Secret is the workers' unless the config has another.
const Secret = "the secret of a test"

// Gateway is a running one.
type Gateway struct {
	*servetest.Server
	// Workers is the ws:// address for workers.
	Workers string
	hub     *gateway.Hub
}

// Start gives the config a secret, a free port for workers and a new SQLite store, unless it has its own.
func Start(t testing.TB, config gateway.Config) *Gateway {
	t.Helper()
	g := new(Gateway)
	config.Secret, config.Workers = cmp.Or(config.Secret, Secret), cmp.Or(config.Workers, porttest.Address(t))
	config.OnWorkers = func(addr netip.AddrPort) { g.Workers = "ws://" + addr.String() }
	if config.Server.Store == nil {
		config.Server.Store = store.At(filepath.Join(t.TempDir(), "world.db"))
	}
	g.Server = servetest.StartWith(t, config.Server, func(server *deemster.Config) *deemster.Game {
		config.Server = *server
		g.hub = Listen(t, config)
		return g.hub.Attach(server)
	})
	return g
}

// Listen returns a hub that is closed when the test ends.
func Listen(t testing.TB, config gateway.Config) *gateway.Hub {
	t.Helper()
	hub, err := gateway.Listen(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	return hub
}

// Stop ends the server and then its hub, as [gateway.Serve] does. So the workers' port is free, and the files are no longer watched.
func (g *Gateway) Stop() {
	g.Server.Stop()
	g.hub.Close()
}

// Ready is the gateway's part in the server's readiness.
func (g *Gateway) Ready() error { return g.hub.Ready() }
