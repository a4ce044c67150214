package deemster

import (
	"cmp"
	"crypto/x509"
	"errors"
	"net/netip"

	"github.com/deemster/deemster/internal/serve/certs"
	"github.com/deemster/deemster/internal/serve/flags"
	"github.com/deemster/deemster/internal/serve/server"
)

// ACME says how the certificate of [Config.Domain] is got. The zero value asks Let's Encrypt.
type ACME struct {
	// Directory is the https:// URL of another authority, or of Let's Encrypt's staging service.
	Directory string
	// Roots, if set, is who may have signed the directory's own certificate, in place of the system's authorities.
	Roots *x509.CertPool
	// Email, if set, is given to the authority.
	Email string
	// HTTP is the address that answers the authority's challenge, and sends browsers on to https. The default is ":80".
	HTTP string
}

func (c *Config) encryptionFlags(s *flags.Set) {
	flags.Var(s, &c.Domain, "domain", "", "the server's public `name`, to get a certificate for https, wss and DTLS; this accepts Let's Encrypt's terms").
		NotEmpty().Check(func() error {
		_, err := certs.CheckDomain(c.Domain)
		return err
	})
	flags.Var(s, &c.ACME.Directory, "acme-directory", "", "the `URL` of another authority than Let's Encrypt").NotEmpty()
	s.Roots("acme-ca", "a PEM `file` with the authority that signed that directory's certificate", func(roots *x509.CertPool) { c.ACME.Roots = roots })
	flags.Var(s, &c.ACME.Email, "acme-email", "", "a mail `address` to give the authority")
	flags.Var(s, &c.ACME.HTTP, "acme-http", certs.DefaultHTTP, "the `address` for the authority's HTTP challenge").
		Check(func() error { return checkAddress(c.ACME.HTTP) })
	flags.Var(s, &c.Certificates, "certificates", "", "the `folder` that keeps the server's own certificate and its domain's, in place of the user's").NotEmpty()
	s.Certificate(&c.TLS, "tls", "which makes WebSocket wss:// alone")
	s.Certificate(&c.DTLS, "dtls", "which puts ENet inside DTLS")
	flags.Var(s, &c.AllowPlainCredentials, "allow-plain-credentials", false, "take stock Godot logins and Authorization headers that come unencrypted from public addresses")
}

// encrypt gives a server its domain's certificate, or else its own for each transport that has none. Call stop once it has ended.
func (c *Config) encrypt(s *server.Config) (stop func(), err error) {
	switch {
	case c.Domain != "" && (c.TLS != nil || c.DTLS != nil):
		return nil, errors.New("--domain gets a certificate by itself: leave out --tls-cert and --dtls-cert, or Config.TLS and Config.DTLS")
	case c.Domain != "":
		return c.useDomain(s)
	case c.TLS == nil || c.DTLS == nil:
		err = c.useOwnCertificate(s)
	}
	return func() {}, err
}

func (c *Config) useDomain(s *server.Config) (stop func(), err error) {
	domain, err := certs.NewDomain(certs.DomainConfig{
		Name: c.Domain, Folder: c.Certificates, Log: s.Log,
		Directory: c.ACME.Directory, Roots: c.ACME.Roots, Email: c.ACME.Email, HTTP: c.ACME.HTTP,
	})
	if err != nil {
		return nil, err
	}
	s.Sockets.TLS, s.Sockets.DTLS = domain.TLS(), domain.TLS()
	afterListening(s, domain.Start)
	return domain.Close, nil
}

func (c *Config) useOwnCertificate(s *server.Config) error {
	own, err := certs.OwnFor(cmp.Or(c.Listen, defaultListen), c.Certificates, s.Log)
	if own == nil {
		return err
	}
	s.Sockets.Own = own
	afterListening(s, func(addr netip.AddrPort) {
		place := cmp.Or(c.Cluster.Advertise, server.FromAfar(addr))
		var addresses []string
		if c.DTLS == nil {
			addresses = append(addresses, own.Pinned("dtls", place))
		}
		if c.TLS == nil {
			addresses = append(addresses, own.Pinned("wss", place))
		}
		s.Log.Info("the server has its own certificate", "fingerprint", own.Fingerprint)
		if c.OnPinned != nil {
			c.OnPinned(addresses)
		}
	})
	return nil
}

func afterListening(s *server.Config, work func(netip.AddrPort)) {
	first := s.OnListen
	s.OnListen = func(addr netip.AddrPort) {
		if first != nil {
			first(addr)
		}
		work(addr)
	}
}

func (c *Config) entrance(addr netip.AddrPort) server.Entrance {
	return server.EntranceAt(addr, c.Domain, c.TLS != nil, c.DTLS != nil)
}
