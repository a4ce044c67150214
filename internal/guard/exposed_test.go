package guard_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/guard"
	"github.com/deemster/deemster/internal/protocol/godot/wire"
	"github.com/deemster/deemster/internal/transport/ws"
)

// A proxy is the scheme by which a client at a public address has reached one.
type proxy string

func (p proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("X-Forwarded-For", "192.0.2.1")
	r.Header.Set("X-Forwarded-Proto", string(p))
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
}

func TestAHostGetsNoCredentialThatCameInTheClear(t *testing.T) {
	r := start(t, guard.Config{Server: deemster.Config{Proxies: []string{"127.0.0.1"}}})
	join := func(through proxy) *player {
		p := &player{rig: r}
		web := ws.Dial("ws://"+r.Addr.String(), p, ws.ClientConfig{MessageBytes: 1<<16 - 1, HTTP: &http.Client{Transport: through}})
		p.conn, r.webs = web, append(r.webs, web)
		r.until("it has its id", func() bool { return p.id != 0 })
		return p
	}
	credential := wire.AppendAuth(nil, []byte("hunter2"))
	secure := join("https")
	if echoes := secure.passed(credential); !slices.Contains(echoes, string(credential)) {
		t.Errorf("behind TLS the host has got %q", echoes)
	}
	plain := join("http")
	plain.passed() // so it is in its room
	plain.send(credential)
	r.until("it is turned away", func() bool { return plain.closed })
	if len(plain.heard) != 1 || !strings.Contains(plain.heard[0].message, "the login came unencrypted") {
		t.Errorf("it has heard %v", plain.heard)
	}
	r.WaitLog("--allow-plain-credentials")
	secure.await(wire.AppendDelPeer(nil, plain.id))
}
