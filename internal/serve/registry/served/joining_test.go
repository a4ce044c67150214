package served_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

func TestAServerThatDoesNotFitItsClusterDoesNotStart(t *testing.T) {
	r := newRealm(t, storetest.Postgres(t))
	nobody := httptest.NewServer(http.NotFoundHandler()) // as a router that does not lead back inside
	defer nobody.Close()
	outside := nobody.Listener.Addr().String()
	a := r.member(deemster.Config{Cluster: deemster.Cluster{Advertise: outside}})
	a.WaitLog("does not reach itself")
	for _, c := range []struct {
		want   string
		change func(*deemster.Config)
	}{
		{"another store", func(c *deemster.Config) { c.Store = store.At(storetest.Postgres(t)) }},
		{"another store", func(c *deemster.Config) { c.Store = store.At(storetest.SQLite(t)) }},
		{"and this one from guest keys", func(c *deemster.Config) { c.Login = login.Guest{} }},
		{"and this one from no login", func(c *deemster.Config) { c.Login = nil }},
		{`issuer "a" for the audience "b"`, func(c *deemster.Config) { c.Login = &login.JWT{Secret: make([]byte, 32), Issuer: "a", Audience: "b"} }},
		{"another server advertises", func(c *deemster.Config) { c.Cluster.Advertise = outside }},
		{"leads to another server", func(c *deemster.Config) { c.Cluster.Advertise = udp(a) }},
		{"leads to another server", func(c *deemster.Config) { c.Cluster.AdvertiseURL = web(a) }},
		{"not a HOST:PORT to advertise", func(c *deemster.Config) { c.Cluster.Advertise = "0.0.0.0:0" }},
		{"not a HOST:PORT to advertise", func(c *deemster.Config) { c.Cluster.Advertise = "127.0.0.1:0" }},
	} {
		ctx, stop := context.WithCancel(t.Context())
		config := deemster.Config{
			Listen: "127.0.0.1:0", OnListen: func(netip.AddrPort) { stop() }, Log: slog.New(slog.DiscardHandler),
			Login: byName, Store: store.At(r.store), Cluster: deemster.Cluster{Address: "nats://" + r.nats},
		}
		c.change(&config)
		if err := deemster.Serve(ctx, declare(kinds...), config); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		stop()
	}
	r.member(deemster.Config{})
	r.join("ann", udp(a), "").is("main", purse)
}
