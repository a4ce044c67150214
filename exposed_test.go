package deemster_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/internal/testkit/certtest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/transport/trust"
)

const adminToken = "the-token-of-a-test"

// wantStatus takes the headers as pairs, and returns the body.
func wantStatus(t *testing.T, status int, config *tls.Config, url string, headers ...string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true, ForceAttemptHTTP2: true}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		t.Errorf("%s with %q: got %d %.200q, want %d", url, headers, response.StatusCode, body, status)
	}
	return string(body)
}

// fromAfar is what a proxy says of a client at a public address.
func fromAfar(scheme string, more ...string) []string {
	return append(more, "X-Forwarded-For", "192.0.2.1", "X-Forwarded-Proto", scheme)
}

// serveAdmin returns where this machine finds the inspector, and what the server has printed.
func serveAdmin(t *testing.T, config deemster.Config) (s *servetest.Server, place, printed string) {
	var out strings.Builder
	config.Admin, config.AdminToken = ":0", adminToken
	config.OnAdmin = func(addr netip.AddrPort) { place = server.Reachable(addr).String() }
	server.Announce(&config, &out)
	s = servetest.Start(t, deemster.NewGame("g"), config)
	return s, place, out.String()
}

func TestTheInspectorHasTLSBeyondLoopbackAndTakesNothingExposed(t *testing.T) {
	t.Parallel()
	var players []string
	s, place, printed := serveAdmin(t, deemster.Config{
		Certificates: t.TempDir(), Proxies: []string{"127.0.0.1"}, AllowPlainCredentials: true, OnPinned: func(all []string) { players = all },
	})
	bearer := []string{"Authorization", "Bearer " + adminToken}
	fingerprint := regexp.MustCompile(`\w{64}`).FindString(printed)
	pinned := trust.Address{Mark: fingerprint}.TLS()
	wantStatus(t, 200, pinned, "https://"+place+"/api/rooms", bearer...)
	wantStatus(t, 401, pinned, "https://"+place+"/api/rooms")
	wantStatus(t, 200, nil, "http://"+place+"/api/rooms", bearer...)
	wantStatus(t, 200, nil, "http://"+place+"/api/rooms", fromAfar("https", append(bearer, "Host", "admin.example.com")...)...)
	wantStatus(t, 200, nil, "http://"+place+"/healthz", fromAfar("http")...)
	wantStatus(t, 403, nil, "http://"+place+"/healthz", fromAfar("http", bearer...)...)
	page := wantStatus(t, 403, nil, "http://"+place+"/", fromAfar("http")...)
	api := wantStatus(t, 403, nil, "http://"+place+"/api/rooms", fromAfar("http", bearer...)...)
	if !strings.Contains(page, "use https://"+place) || strings.Contains(page, "replace it") || !strings.Contains(api, "replace it") {
		t.Errorf("the refusals are %q and %q", page, api)
	}
	s.WaitLog("brought a token to the inspector unencrypted")
	s.Stop()
	if !strings.HasSuffix(players[0], "#"+fingerprint) || strings.Contains(s.Log(), adminToken) {
		t.Errorf("players get %q, the server prints %q, and its log is:\n%s", players, printed, s.Log())
	}
}

func TestTheInspectorsPrintedAddressHasItsCertificatesName(t *testing.T) {
	t.Parallel()
	pair := certtest.ECDSA(t).Certificate
	_, place, printed := serveAdmin(t, deemster.Config{TLS: &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}})
	leaf, err := x509.ParseCertificate(pair.Certificate[0])
	if err != nil {
		t.Fatal(err)
	}
	trusting := &tls.Config{RootCAs: x509.NewCertPool()}
	trusting.RootCAs.AddCert(leaf)
	url := regexp.MustCompile(`https://localhost:\d+`).FindString(printed)
	wantStatus(t, 200, trusting, url+"/")
	wantStatus(t, 200, trusting, url+"/", "Host", "game.example.com")
	wantStatus(t, 403, nil, "http://"+place+"/", "Host", "game.example.com")
}

func TestAProxyOnLoopbackOpensAnInspectorWithoutATokenToNoName(t *testing.T) {
	t.Parallel()
	var admin netip.AddrPort
	servetest.Start(t, deemster.NewGame("g"), deemster.Config{Admin: "127.0.0.1:0", Proxies: []string{"127.0.0.1"}, OnAdmin: func(at netip.AddrPort) { admin = at }})
	wantStatus(t, 403, nil, "http://"+admin.String()+"/api/rooms", "Host", "rebound.example")
}

func TestARouteGetsNoAuthorizationThatCameInTheClear(t *testing.T) {
	t.Parallel()
	for allowed, status := range map[bool]int{false: 403, true: 200} {
		s := servetest.Start(t, deemster.NewGame("g"), deemster.Config{
			Proxies: []string{"127.0.0.1"}, AllowPlainCredentials: allowed,
			Routes: map[string]http.Handler{"/paid": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})},
		})
		url := "http://" + s.Addr.String() + "/paid"
		wantStatus(t, status, nil, url, fromAfar("http", "Authorization", "Bearer key")...)
		wantStatus(t, 200, nil, url, fromAfar("https", "Authorization", "Bearer key")...)
		wantStatus(t, 200, nil, url, fromAfar("http")...)
	}
}
