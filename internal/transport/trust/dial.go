package trust

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"syscall"
)

const maxRedirects = 10

// ErrExposed is the refusal to send a secret in the clear.
var ErrExposed = errors.New("refused to send a secret unencrypted to a public address: " +
	"use the encrypted address that the server prints as it starts, or end this one with #" + Insecure)

// ErrWrongCertificate is the refusal of a server that is not the pinned one.
var ErrWrongCertificate = errors.New("the server's certificate does not have the address's fingerprint")

// CheckSecret says whether a secret may go to ip, which the address has led to.
func (a Address) CheckSecret(ip netip.Addr) error {
	if a.guardsSecrets() && IsPublic(ip) {
		return ErrExposed
	}
	return nil
}

func (a Address) guardsSecrets() bool { return !a.IsEncrypted() && a.Mark != Insecure }

// TLS trusts the pinned certificate alone, or else the system's authorities.
func (a Address) TLS() *tls.Config {
	if !a.IsPinned() {
		return new(tls.Config)
	}
	// The handshake still proves that the server has the certificate's key.
	return &tls.Config{InsecureSkipVerify: true, VerifyPeerCertificate: func(chain [][]byte, _ [][]*x509.Certificate) error {
		if len(chain) == 0 || Fingerprint(chain[0]) != a.Mark {
			return ErrWrongCertificate
		}
		return nil
	}}
}

// HTTP returns a client for the address. If it is to carry a secret, it checks each IP address before it sends anything there.
func (a Address) HTTP(secret bool) *http.Client {
	// An idle connection would hold one of the server's half-open places.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: a.TLS(), DisableKeepAlives: true}
	if secret && a.guardsSecrets() {
		dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
			to, _ := netip.ParseAddrPort(address) // none would count as public
			return a.CheckSecret(to.Addr())
		}}
		transport.Proxy, transport.DialContext = nil, dialer.DialContext // a proxy would hide where the secret goes
	}
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, past []*http.Request) error {
		if len(past) >= maxRedirects || a.IsEncrypted() && next.URL.Scheme != "https" {
			return fmt.Errorf("refused a redirect to %.200q", next.URL.Redacted())
		}
		return nil
	}}
}

// Plainly returns this package's refusal without what a library has put around it, and any other error as it is.
func Plainly(err error) error {
	for _, own := range []error{ErrExposed, ErrWrongCertificate} {
		if errors.Is(err, own) {
			return own
		}
	}
	return err
}

// LeadsToPublic reports whether a connection is one over TCP to a public address.
func LeadsToPublic(conn net.Conn) bool {
	remote, isTCP := conn.RemoteAddr().(*net.TCPAddr)
	return isTCP && IsPublic(remote.AddrPort().Addr())
}
