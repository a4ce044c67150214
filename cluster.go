package deemster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/deemster/deemster/internal/serve/cluster"
	"github.com/deemster/deemster/internal/serve/cluster/vetting"
	"github.com/deemster/deemster/internal/serve/flags"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/login"
)

const defaultDrain = time.Minute

// Cluster joins a server to others that run the same game on the same PostgreSQL store. A server with another store, other
// login settings or another's address does not start. See docs/guides/cluster.md.
type Cluster struct {
	// Address is NATS's, with JetStream on: "nats://HOST:PORT" or "tls://HOST:PORT", several with commas between, and
	// with "USER:PASSWORD@" or "TOKEN@" if need be. "embedded" runs NATS in this process, and "embedded://127.0.0.1:PORT"
	// also lets other servers on this machine join that. Empty means no cluster. A public address needs TLS, unless the whole ends in "#insecure".
	Address string
	// Name keeps clusters apart that share one NATS. The default is the game's name.
	Name string
	// CredentialsFile is a .creds file or an NKey seed for NATS.
	CredentialsFile string
	// TLS, if set, is for the connection to NATS.
	TLS *tls.Config
	// Advertise is the HOST:PORT at which players reach this very server. The default is Config.Listen, if that has a host.
	Advertise string
	// AdvertiseURL is the same for WebSocket, if a proxy makes it differ from ws:// or wss:// with Advertise.
	AdvertiseURL string
}

func (c *Cluster) flags(s *flags.Set) {
	s.Func("cluster", "the nats:// `address` of a cluster to join, or embedded", func(address string) error {
		c.Address = address
		return nil
	}).NotEmpty()
	flags.Var(s, &c.Name, "cluster-name", "", "the `name` that keeps clusters apart on one NATS, in place of the game's")
	flags.Var(s, &c.CredentialsFile, "cluster-credentials", "", "a .creds or NKey `file` for NATS")
	s.Roots("cluster-ca", "a PEM `file` with the authority that signed NATS's certificate", func(roots *x509.CertPool) {
		c.TLS = cmp.Or(c.TLS.Clone(), new(tls.Config))
		c.TLS.RootCAs = roots
	})
	s.Certificate(&c.TLS, "cluster", "which this server shows to NATS")
	flags.Var(s, &c.Advertise, "advertise", "", "the `HOST:PORT` at which players reach this very server").Check(c.checkAdvertised)
	flags.Var(s, &c.AdvertiseURL, "advertise-url", "", "the same as a ws:// or wss:// `URL`, if a proxy makes that differ").Check(c.checkAdvertised)
}

func (c *Cluster) checkAdvertised() error {
	host, port, _ := net.SplitHostPort(c.Advertise)
	if c.Advertise != "" && (checkAddress(c.Advertise) != nil || !canBeDialled(host, port)) {
		return fmt.Errorf(`%q is not a HOST:PORT to advertise, such as "a.example.com:7000"`, c.Advertise)
	}
	u, err := url.Parse(c.AdvertiseURL)
	if c.AdvertiseURL != "" && (err != nil || u.Scheme != "ws" && u.Scheme != "wss" || !canBeDialled(u.Hostname(), u.Port()) || u.RawQuery != "") {
		return fmt.Errorf(`%q is not a URL to advertise, such as "wss://a.example.com"`, c.AdvertiseURL)
	}
	return nil
}

// canBeDialled refuses what only a listener can use, such as 0.0.0.0 or port 0. The port may be empty.
func canBeDialled(host, port string) bool {
	ip, _ := netip.ParseAddr(host)
	return host != "" && !ip.IsUnspecified() && !ip.IsMulticast() && (port == "" || strings.Trim(port, "0") != "")
}

// checkCluster finds what would keep servers from sharing their rooms.
func (c *Config) checkCluster() error {
	host, _, _ := net.SplitHostPort(cmp.Or(c.Listen, defaultListen))
	ip, _ := netip.ParseAddr(host)
	switch oneMachine := strings.HasPrefix(c.Cluster.Address, "embedded"); {
	case c.Drain < 0:
		return errors.New("the setting Drain is negative: give a positive time, or zero for the default")
	case c.Cluster.Address == "":
		return nil
	case c.Store == nil || c.Store.source().Join == nil:
		return errors.New(`a cluster needs a store, which decides who has each room: set Config.Store to store.At("postgres://...")`)
	case c.Cluster.Advertise == "" && (host == "" || ip.IsUnspecified()) && !oneMachine:
		return errors.New("other servers cannot tell where players reach this one: give --advertise HOST:PORT, or a host in --listen")
	}
	return c.Cluster.checkAdvertised()
}

// endpoint is where players find this server, which listens at addr.
func (c *Config) endpoint(addr netip.AddrPort) cluster.Endpoint {
	address := cmp.Or(c.Cluster.Advertise, c.entrance(addr).Place())
	return cluster.Endpoint{Address: address, URL: cmp.Or(strings.TrimSuffix(c.Cluster.AdvertiseURL, "/"), c.scheme()+address)}
}

func (c *Config) scheme() string {
	if c.TLS != nil || c.Domain != "" {
		return "wss://"
	}
	return "ws://"
}

// addCluster has a server join the cluster, unless it does not fit the others.
func (c *Config) addCluster(s *server.Config) {
	s.Registry.Drain = cmp.Or(c.Drain, defaultDrain)
	s.Registry.Cluster = cluster.Config{
		Address: c.Cluster.Address, Name: cmp.Or(c.Cluster.Name, s.Room.Game.Name),
		CredentialsFile: c.Cluster.CredentialsFile, TLS: c.Cluster.TLS, Log: s.Log,
	}
	machine, _ := os.Hostname() // without one, no server counts as being on another machine
	settings := vetting.Config{
		Store: s.Saves.Store, MainSave: s.Saves.Room, Identities: identitiesOf(c.Login), Reach: server.InstanceAt,
		Machine: machine, AddressGiven: c.Cluster.Advertise != "", URLGiven: c.Cluster.AdvertiseURL != "", Scheme: c.scheme(),
	}
	s.Join = func(instance string) cluster.Join {
		settings.Instance = instance
		return vetting.Join(c.Store.source().Join, settings)
	}
}

// identitiesOf says where a method's identities come from. Servers of different builds compare the text, so it must not
// change. A JWT's audience counts, since some issuers give a player another subject for each. Its keys do not.
func identitiesOf(method login.Method) string {
	switch method := method.(type) {
	case nil:
		return "no login"
	case login.Guest, *login.Guest:
		return "guest keys"
	case *login.WithGuests:
		return identitiesOf(*method)
	case login.WithGuests:
		return "guest keys, and " + identitiesOf(method.Accounts)
	case *login.JWT:
		return identitiesOf(*method)
	case login.JWT:
		return fmt.Sprintf("JWTs of the issuer %q for the audience %q", method.Issuer, method.Audience)
	case login.Steam, *login.Steam: // a player has one id in every app
		return "Steam's tickets"
	case login.Nakama, *login.Nakama:
		return "Nakama's tokens"
	}
	return "the game's own login"
}
