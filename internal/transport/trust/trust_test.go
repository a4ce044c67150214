package trust_test

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deemster/deemster/internal/protocol/native/dial"
	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/transport/trust"
	"github.com/deemster/deemster/worker"
)

func TestWhichAddressesArePublic(t *testing.T) {
	text, err := os.ReadFile("../../../clients/addresses.json")
	var hosts map[string][]string
	if err := errors.Join(err, json.Unmarshal(text, &hosts)); err != nil || len(hosts["public"]) == 0 {
		t.Fatal(err)
	}
	for kind, list := range map[string][]string{"public": hosts["public"], "private": append(hosts["private"], "fe80::1%eth0")} {
		for _, host := range list {
			if trust.IsPublic(netip.MustParseAddr(host)) != (kind == "public") {
				t.Errorf("%s should be %s", host, kind)
			}
		}
	}
}

func TestABadMarkOrSchemeIsAnError(t *testing.T) {
	pin := "#" + strings.Repeat("Ab", 32)
	for address, want := range map[string]string{
		"a:1" + pin: "must start with wss://", "ws://a" + pin: "must start with wss://", "wss://a#abcd": "64 hexadecimal",
		"wss://a#unsafe": "the word insecure", "udp://a:1": "dtls://",
	} {
		if _, err := trust.Parse(address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", address, want, err)
		}
	}
}

// A trap is a TCP port and a UDP port that note whether anything has reached them.
type trap struct {
	tcp, udp string
	reached  atomic.Bool
}

func setTrap(t *testing.T) *trap {
	p := new(trap)
	web := httptest.NewUnstartedServer(http.NotFoundHandler())
	web.Config.ConnState = func(net.Conn, http.ConnState) { p.reached.Store(true) }
	web.Start()
	t.Cleanup(web.Close)
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	go func() {
		if _, _, err := socket.ReadFrom(make([]byte, 1)); err == nil {
			p.reached.Store(true)
		}
	}()
	p.tcp, p.udp = web.Listener.Addr().String(), socket.LocalAddr().String()
	return p
}

func TestAClientMakesNoPlainConnectionToAPublicAddressUnlessTold(t *testing.T) {
	trust.AllPublic(t)
	for _, c := range []struct {
		scheme, mark, credential string
		refused                  bool
	}{
		{"", "", "key", true}, {"ws://", "", "key", true},
		{"", "#insecure", "key", false}, {"ws://", "#insecure", "key", false},
		{"", "", "", true}, {"ws://", "", "", true},
		{"", "#insecure", "", false}, {"ws://", "#insecure", "", false},
		{"dtls://", "", "key", false}, {"wss://", "", "key", false},
	} {
		p := setTrap(t)
		address := c.scheme + p.udp + c.mark
		if strings.HasPrefix(c.scheme, "ws") {
			address = c.scheme + p.tcp + c.mark
		}
		s := &mirror.Session{Credential: c.credential}
		if err := dial.Connect(s, address); err != nil {
			t.Fatal(err)
		}
		for end := time.Now().Add(time.Minute); s.Status != mirror.Closed && !p.reached.Load() && time.Now().Before(end); time.Sleep(time.Millisecond) {
			s.Update(0)
		}
		if refused := s.Reason == trust.ErrExposed.Error(); refused != c.refused || p.reached.Load() == c.refused {
			t.Errorf("%s with %q: reached %v, and closed with %q", address, c.credential, p.reached.Load(), s.Reason)
		}
		s.Leave()
	}
}

func TestAWorkerKeepsItsSecretFromAPublicAddressUnlessTold(t *testing.T) {
	trust.AllPublic(t)
	p := setTrap(t)
	_, port, _ := net.SplitHostPort(p.tcp)
	for _, address := range []string{p.tcp, "ws://" + p.tcp + "/zone", "http://" + p.tcp, "ws://localhost:" + port} {
		at := worker.Address{Gateway: address, Secret: "secret"}
		_, serviceErr := worker.DialService(t.Context(), at)
		if err := worker.Run(t.Context(), worker.Config{Address: at}); !errors.Is(err, trust.ErrExposed) || !errors.Is(serviceErr, trust.ErrExposed) || p.reached.Load() {
			t.Fatalf("%s: reached %v, with the errors %v and %v", address, p.reached.Load(), err, serviceErr)
		}
	}
	if _, err := worker.DialService(t.Context(), worker.Address{Gateway: p.tcp + "#insecure"}); !p.reached.Load() {
		t.Errorf("it was told to, and still has not connected: %v", err)
	}
}

func TestARedirectDoesNotLeadOutOfTLS(t *testing.T) {
	p := setTrap(t)
	front := httptest.NewTLSServer(http.RedirectHandler("http://"+p.tcp, http.StatusFound))
	defer front.Close()
	address := "wss://" + front.Listener.Addr().String() + "#" + trust.Fingerprint(front.Certificate().Raw)
	_, err := worker.DialService(t.Context(), worker.Address{Gateway: address})
	if err == nil || !strings.Contains(err.Error(), "refused a redirect") || p.reached.Load() {
		t.Errorf("reached %v, with the error %v", p.reached.Load(), err)
	}
}
