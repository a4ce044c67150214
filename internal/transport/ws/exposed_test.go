package ws_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/deemster/deemster/internal/transport/ws"
)

func TestWhichRequestsAreExposed(t *testing.T) {
	proxies, err := ws.ParseProxies([]string{"127.0.0.1", "198.51.100.0/24"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		from, headers string
		tls, want     bool
	}{
		{"192.0.2.1", "", false, true},
		{"[2001:db8::1]", "", false, true},
		{"192.0.2.1", "", true, false},
		{"10.0.0.1", "", false, false},
		{"203.0.113.5", "", false, false}, // this machine
		{"192.0.2.1", "X-Forwarded-Proto:https|X-Forwarded-For:10.0.0.1", false, true},
		{"10.0.0.1", "X-Forwarded-Proto:http|X-Forwarded-For:192.0.2.1", false, false},
		{"127.0.0.1", "X-Forwarded-Proto:https|X-Forwarded-For:192.0.2.1", false, false},
		{"127.0.0.1", "X-Forwarded-Proto:https, http|X-Forwarded-For:192.0.2.1", false, false},
		{"127.0.0.1", "X-Forwarded-For:192.0.2.1", false, false},
		{"198.51.100.7", "X-Forwarded-For:192.0.2.1", false, false},
		{"198.51.100.7", "X-Forwarded-Proto:http", false, false},
		{"127.0.0.1", "X-Forwarded-Proto:http|X-Forwarded-For:10.0.0.1", false, false},
		{"127.0.0.1", "X-Forwarded-Proto:HTTP|X-Forwarded-For:192.0.2.1", false, true},
		{"127.0.0.1", "X-Forwarded-Proto:ws|X-Forwarded-For:192.0.2.1", true, true},
		{"127.0.0.1", "Forwarded:for=192.0.2.1;proto=https, for=127.0.0.1;proto=http", false, false},
		{"127.0.0.1", `Forwarded:proto="http";for=192.0.2.1`, false, true},
	} {
		local := &net.TCPAddr{IP: net.ParseIP("203.0.113.5")}
		r := httptest.NewRequestWithContext(context.WithValue(t.Context(), http.LocalAddrContextKey, local), http.MethodGet, "/", nil)
		r.RemoteAddr = c.from + ":5000"
		for line := range strings.SplitSeq(c.headers, "|") {
			name, value, _ := strings.Cut(line, ":")
			r.Header.Set(name, value)
		}
		if c.tls {
			r.TLS = new(tls.ConnectionState)
		}
		if proxies.Exposed(r) != c.want {
			t.Errorf("%+v is not so", c)
		}
	}
}
