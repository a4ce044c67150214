package clients_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/tcpproxy"
	"github.com/deemster/deemster/internal/transport/dtls"
	"github.com/deemster/deemster/internal/transport/trust"
)

const domain = "game.test"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An authority is Pebble on loopback. It answers nothing until it has been told where the domain's port 443 is.
type authority struct {
	config deemster.Config
	roots  *x509.CertPool
	https  *tcpproxy.Proxy
	open   func()
}

// startResolver answers every question for an IPv4 address with loopback.
func startResolver(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		_ = dns.ActivateAndServe(listener, nil, dns.HandlerFunc(func(w dns.ResponseWriter, question *dns.Msg) {
			answer := new(dns.Msg).SetReply(question)
			if asked := question.Question[0]; asked.Qtype == dns.TypeA {
				answer.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: asked.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
			}
			_ = w.WriteMsg(answer)
		}))
	}()
	return listener.Addr().String()
}

func startPebble(t *testing.T) *authority {
	must(t, os.Setenv("PEBBLE_VA_NOSLEEP", "1"))
	must(t, os.Setenv("PEBBLE_WFE_NONCEREJECT", "0"))
	https, err := tcpproxy.Listen("tcp", "")
	must(t, err)
	t.Cleanup(https.Close)
	challenges := porttest.Address(t)
	portOf := func(address string) int { return int(netip.MustParseAddrPort(address).Port()) }

	quiet, store := log.New(io.Discard, "", 0), db.NewMemoryStore()
	signer := ca.New(quiet, store, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {}})
	validator := va.New(quiet, portOf(challenges), portOf(https.Host()), false, startResolver(t), store)
	front := wfe.New(quiet, store, validator, signer, nil, false, false, 0, 0)
	handler, opened := front.Handler(), make(chan struct{})
	directory := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-opened
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(directory.Close)

	a := &authority{config: saved(t), roots: x509.NewCertPool(), https: https, open: sync.OnceFunc(func() { close(opened) })}
	t.Cleanup(a.open)
	a.roots.AddCert(signer.GetRootCert(0).Cert)
	a.config.Domain, a.config.Certificates = domain, t.TempDir()
	a.config.ACME = deemster.ACME{Directory: directory.URL + wfe.DirectoryPath, Roots: x509.NewCertPool(), HTTP: challenges}
	a.config.ACME.Roots.AddCert(directory.Certificate())
	return a
}

// issued waits until the server shows a certificate that the authority has signed for the domain, and returns its fingerprint.
func (a *authority) issued(s *servetest.Server) (fingerprint string) {
	s.Wait("the server has the authority's certificate", func() bool {
		conn, err := tls.Dial("tcp", s.Addr.String(), &tls.Config{RootCAs: a.roots, ServerName: domain})
		if err == nil {
			fingerprint = trust.Fingerprint(conn.ConnectionState().PeerCertificates[0].Raw)
			conn.Close()
		}
		return err == nil
	})
	return fingerprint
}

func TestADomainGetsItsCertificateAtPort443AndKeepsIt(t *testing.T) {
	t.Parallel()
	a := startPebble(t)
	a.config.ACME.HTTP = "127.0.0.1:0" // where the authority does not ask
	s := openRealm(t, "a", a.config)
	a.https.Redirect(s.Addr.String())
	a.open()
	fingerprint := a.issued(s)

	for _, scheme := range []string{"wss://", "dtls://"} {
		if room := enterByGo(t, s, scheme+s.Addr.String()+"#"+fingerprint, scheme[:1], ""); room.Status() != client.Connected {
			t.Errorf("%s: %s", scheme, room.Reason())
		}
	}
	if room := enterByGo(t, s, "ws://"+s.Addr.String(), "p", ""); room.Status() != client.Closed {
		t.Error("the server takes a plain client")
	}
	for name, want := range map[string]string{domain: "", "other.test": "not other.test", "127.0.0.1": "127.0.0.1"} {
		socket, err := net.ListenPacket("udp", "127.0.0.1:0")
		must(t, err)
		secure, err := dtls.Dial(socket, s.Addr, &tls.Config{RootCAs: a.roots, ServerName: name})
		must(t, err)
		s.Wait("the handshake for "+name+" ends", func() bool { return secure.Err() != nil || secure.Established() })
		if err := secure.Err(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("DTLS to %s: %v", name, err)
		}
		secure.Close()
	}

	s.Stop()
	if again := a.issued(openRealm(t, "a", a.config)); again != fingerprint {
		t.Error("a restart has asked for another certificate")
	}
}

func TestADomainRenewsAtPort80AndSendsBrowsersOn(t *testing.T) {
	t.Parallel()
	a := startPebble(t)
	const day = 24 * time.Hour
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{domain}, NotBefore: time.Now().Add(-80 * day), NotAfter: time.Now().Add(10 * day)}
	old, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	kept := append(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: old})...)
	folder := filepath.Join(a.config.Certificates, "127.0.0.1")
	must(t, os.Mkdir(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, domain), kept, 0o600))

	s := openRealm(t, "a", a.config)
	s.WaitLog("the domain has its certificate")
	player := enterByGo(t, s, "dtls://"+s.Addr.String()+"#"+trust.Fingerprint(old), "a", "")
	if player.Status() != client.Connected {
		t.Fatalf("the old certificate does not serve meanwhile: %s", player.Reason())
	}
	a.open()
	if room := enterByGo(t, s, "dtls://"+s.Addr.String()+"#"+a.issued(s), "b", ""); room.Status() != client.Connected {
		t.Errorf("DTLS does not have the new certificate: %s", room.Reason())
	}

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+a.config.ACME.HTTP+"/play?a=b", nil)
	must(t, err)
	response, err := new(http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	_, port, _ := net.SplitHostPort(s.Addr.String())
	if to := response.Header.Get("Location"); to != "https://"+domain+":"+port+"/play?a=b" {
		t.Errorf("a browser is sent to %q", to)
	}
}

func TestADomainThatLeadsElsewhereIsLogged(t *testing.T) {
	t.Parallel()
	a := startPebble(t)
	a.config.ACME.HTTP = "127.0.0.1:0"
	s := openRealm(t, "a", a.config)
	s.MayFail = true
	a.open()
	s.WaitLog("cannot get a certificate; the name has to lead to this machine")
}
