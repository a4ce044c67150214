package inspector

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/deemster/deemster/internal/transport/sniff"
	"github.com/deemster/deemster/internal/transport/ws"
)

type connKey struct{}

// alsoTLS returns a listener for server that takes TLS beside plain HTTP.
func alsoTLS(server *http.Server, listener net.Listener, config *tls.Config) net.Listener {
	config = config.Clone()
	config.NextProtos = []string{"http/1.1"} // the server cannot tell that anything else has been agreed on
	next := server.Handler
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, sniff.WithTLS(r, r.Context().Value(connKey{}).(net.Conn)))
	})
	return sniff.Listener(listener, config)
}

// unexposed refuses plain requests from public addresses. That includes the page, so nobody is asked for the token there.
// A health check has no secret, and a cloud's balancer may ask from a public address.
func unexposed(proxies ws.Proxies, log *slog.Logger, next http.Handler) http.Handler {
	seldom := &rate.Sometimes{Interval: time.Minute}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hasToken := r.Header.Get("Authorization") != ""
		isHealthCheck := r.URL.Path == "/healthz" || r.URL.Path == "/readyz"
		if !proxies.Exposed(r) || isHealthCheck && !hasToken {
			next.ServeHTTP(w, r)
			return
		}
		refusal := fmt.Sprintf("the inspector takes no plain HTTP from a public address: use https://%s or an SSH tunnel, or name your TLS proxy with --proxy", r.Host)
		if hasToken {
			refusal += "; this request's token has crossed in the clear, so replace it"
			seldom.Do(func() {
				log.Warn("refused a request that brought a token to the inspector unencrypted; if that is the admin token, replace it", "remote", r.RemoteAddr)
			})
		}
		http.Error(w, refusal, http.StatusForbidden)
	})
}
