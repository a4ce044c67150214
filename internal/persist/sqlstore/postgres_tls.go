package sqlstore

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deemster/deemster/internal/transport/trust"
)

var errExposed = errors.New("refused to connect unencrypted to a public address: if PostgreSQL has no TLS, turn that on, or give the address sslmode=disable")

// guardPassword has a server at a public address prove its name over TLS before the password leaves. By default the
// driver takes any certificate, and goes on in the clear whenever TLS has failed. An sslmode that rules out either TLS or
// the clear is the user's own choice, and stands.
func guardPassword(config *pgconn.Config) {
	var secure *tls.Config
	lenient := config.SSLNegotiation == "direct" // which turns the default into sslmode=require
	for _, attempt := range append([]*pgconn.FallbackConfig{{TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
		if attempt.TLSConfig == nil {
			lenient = true
		} else {
			secure = attempt.TLSConfig
		}
	}
	if !lenient || secure == nil || secure.VerifyPeerCertificate != nil || !secure.InsecureSkipVerify {
		return
	}
	config.AfterNetConnect = func(ctx context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
		if !trust.LeadsToPublic(conn) {
			return conn, nil
		}
		return conn, checkServer(ctx, conn, secure.RootCAs)
	}
}

// checkServer does what sslmode=verify-full would have. Nil roots are the system's.
func checkServer(ctx context.Context, conn net.Conn, roots *x509.CertPool) error {
	encrypted, ok := conn.(*tls.Conn)
	if !ok {
		return errExposed
	}
	if err := encrypted.HandshakeContext(ctx); err != nil {
		return err
	}
	state := encrypted.ConnectionState()
	options := x509.VerifyOptions{DNSName: state.ServerName, Roots: roots, Intermediates: x509.NewCertPool()}
	if options.DNSName == "" { // the host was given as an IP address
		options.DNSName = conn.RemoteAddr().(*net.TCPAddr).IP.String()
	}
	for _, certificate := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := state.PeerCertificates[0].Verify(options); err != nil {
		return fmt.Errorf("refused the certificate of a PostgreSQL at a public address: %w: "+
			"give the address sslrootcert=FILE with its authority's certificate, or sslmode=require to take any", err)
	}
	return nil
}
