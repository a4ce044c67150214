// Package certs has a server's certificates: the one that it makes for itself, those in files, and a domain's.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/deemster/deemster/internal/transport/trust"
)

const (
	ownFile = "server.pem"
	// ownName is in every such certificate, since Godot has to be told a name to expect.
	ownName = "deemster"
)

// Own is a certificate that a server has signed itself, and that clients pin.
type Own struct {
	TLS         *tls.Config
	Fingerprint string
}

// folderOr returns where certificates are kept.
func folderOr(named string) (string, error) {
	if named != "" {
		return named, nil
	}
	config, err := os.UserConfigDir()
	return filepath.Join(config, "deemster", "certificates"), err
}

// OwnFor is OpenOwn, but a server that listens on loopback and names no folder needs none, and gets nil.
func OwnFor(listen, folder string, log *slog.Logger) (*Own, error) {
	if folder == "" && isLoopback(listen) {
		return nil, nil
	}
	return OpenOwn(folder, log)
}

// OpenOwn returns the certificate in a folder, which it makes the first time. If none is named and the default cannot be used,
// the certificate is for this run alone.
func OpenOwn(folder string, log *slog.Logger) (*Own, error) {
	fresh, err := selfSign()
	if err != nil {
		return nil, err
	}
	path, text, err := keep(folder, fresh)
	if err != nil && folder != "" {
		return nil, fmt.Errorf("cannot keep a certificate in the folder of --certificates: %w", err)
	}
	if err != nil {
		log.Warn("cannot keep the server's certificate, so its fingerprint will change at each start; name a folder with --certificates", "error", err)
		text = fresh
	}
	pair, err := tls.X509KeyPair(text, text)
	if err != nil {
		return nil, fmt.Errorf("the server's certificate in %s is damaged; restore it, or delete it to get a new fingerprint: %w", path, err)
	}
	return &Own{TLS: &tls.Config{Certificates: []tls.Certificate{pair}}, Fingerprint: trust.Fingerprint(pair.Certificate[0])}, nil
}

func isLoopback(listen string) bool {
	host, _, _ := net.SplitHostPort(listen)
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

// keep returns the file that is in the folder, which is fresh unless it had one.
func keep(folder string, fresh []byte) (path string, text []byte, err error) {
	folder, err = folderOr(folder)
	if err != nil {
		return "", nil, err
	}
	path = filepath.Join(folder, ownFile)
	text, err = os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return path, text, err
	}
	draft, err := writeDraft(folder, fresh)
	if err != nil {
		return "", nil, err
	}
	defer os.Remove(draft)
	// Unlike a rename, a link does not replace what a server that started at the same moment has kept.
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		_ = os.Rename(draft, path) // The file system has no links. If this fails too, the read says so.
	}
	text, err = os.ReadFile(path)
	return path, text, err
}

// writeDraft writes a new file that only this user can read, and returns its path.
func writeDraft(folder string, text []byte) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(folder, ".draft-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// selfSign returns a new key and its certificate in PEM. That is valid at any date, so a wrong clock keeps no client out.
func selfSign() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: ownName}, DNSNames: []string{ownName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	text := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	return append(text, certificatePEM(certificate)...), errors.Join(signErr, keyErr)
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// Before serves the certificate, without its key, at its route, and leaves all else to next.
func (o *Own) Before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != trust.CertificateRoute {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/x-pem-file")
		_, _ = w.Write(certificatePEM(o.TLS.Certificates[0].Certificate[0])) // it fails only if the client has gone
	})
}

// Pinned returns the address of what listens at place, with the fingerprint.
func (o *Own) Pinned(scheme, place string) string {
	return trust.Address{Scheme: scheme, Place: place, Mark: o.Fingerprint}.String()
}
