package dtls

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/netip"

	pion "github.com/pion/dtls/v3"
	"github.com/pion/logging"

	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/util/clock"
)

// MTU is the most that one record may carry. With its own 37 bytes, UDP's 8 and IPv6's 40, it then fits the 1,280
// that every path takes.
const MTU = 1280 - 40 - 8 - 37

// fragmentBytes keeps a handshake's datagrams, with their 25 bytes of headers, under 1,200 bytes.
const fragmentBytes = 1150

// Config holds the settings of Wrap. Every field is required, unless it says otherwise.
type Config struct {
	// TLS supplies Certificates or GetCertificate, with RSA or ECDSA keys. Clients show none of their own.
	TLS *tls.Config
	// Limits supplies HalfOpen and Timeout, which bounds a handshake. A session ends after twice that
	// long in silence, so that the protocol inside is the first to notice.
	Limits link.Limits
	// Quota is read for its limits, and nothing is counted in it. There may be twice as many sessions,
	// since one outlives its connection when a client leaves without a word.
	Quota *link.Quota
	// Bell, if set, is rung when a datagram has been decrypted.
	Bell *clock.Bell
	// Began, if set, is called from Receive for each new session, before any datagram passes through it. Whatever was
	// begun at that address earlier may have been with somebody else.
	Began func(remote netip.AddrPort)
	// Dropped is like link.Acceptor's. It is called from Receive alone.
	Dropped func(remote netip.AddrPort, cause string)
}

func (c Config) check() error {
	switch {
	case c.TLS == nil || (len(c.TLS.Certificates) == 0 && c.TLS.GetCertificate == nil):
		return errors.New("TLS has no certificate")
	case c.TLS.ClientAuth != tls.NoClientCert:
		return errors.New("TLS asks for client certificates, which Godot cannot send")
	case c.Limits.HalfOpen <= 0 || c.Limits.Timeout <= 0:
		return fmt.Errorf("every limit must be positive: %+v", c.Limits)
	case c.Quota == nil || c.Dropped == nil:
		return errors.New("both Quota and Dropped must be set")
	}
	// The library judges certificates only when it is given a connection.
	_, err := newSession(netip.AddrPort{}, nil, c.options(), nil)
	return err
}

// commonOptions are those of both ends.
func commonOptions() []pion.Option {
	return []pion.Option{
		pion.WithMTU(fragmentBytes),
		pion.WithLoggerFactory(&logging.DefaultLoggerFactory{Writer: io.Discard}),
		// The forward-secret AEAD suites that Mbed TLS, and so Godot, offers.
		pion.WithCipherSuites(
			pion.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, pion.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
			pion.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, pion.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
			pion.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, pion.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
		),
	}
}

func (c Config) options() (options []pion.ServerOption) {
	for _, option := range commonOptions() {
		options = append(options, option)
	}
	if len(c.TLS.Certificates) > 0 {
		options = append(options, pion.WithCertificates(c.TLS.Certificates...))
	}
	if get := c.TLS.GetCertificate; get != nil {
		options = append(options, pion.WithGetCertificate(func(hello *pion.ClientHelloInfo) (*tls.Certificate, error) {
			info := &tls.ClientHelloInfo{ServerName: hello.ServerName}
			for _, suite := range hello.CipherSuites {
				info.CipherSuites = append(info.CipherSuites, uint16(suite))
			}
			return get(info)
		}))
	}
	return options
}
