// Package access decides whose requests the inspector answers.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/deemster/deemster/internal/transport/ws"
)

// policy allows the page its own files and data, and no way of turning text into markup or code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
	"form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// TokenForm is what a header can carry unchanged.
var TokenForm = regexp.MustCompile(`^[!-~]+$`)

// A Guard decides who is answered.
type Guard struct {
	// name is the host that the address was given with.
	name     string
	loopback bool
	token    *[sha256.Size]byte // nil if none is needed
	proxies  ws.Proxies
}

// New takes the host that the address was given with, whether that is loopback, and any token.
func New(name string, loopback bool, token string, proxies ws.Proxies) Guard {
	g := Guard{name: name, loopback: loopback, proxies: proxies}
	if token != "" {
		g.token = new(sha256.Sum256([]byte(token)))
	}
	return g
}

// SameSite keeps other sites' pages from using the operator's browser. Unlike http.CrossOriginProtection it covers GET,
// since a profile or a survey is work.
func (g Guard) SameSite(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cross-Origin-Resource-Policy": "same-origin",
			"Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		// A certificate or a proxy brings names of its own. A stranger's name then gains nothing, since the browser has no token for it.
		anyName := g.token != nil && (r.TLS != nil || g.proxies.Sent(r))
		site := r.Header.Get("Sec-Fetch-Site")
		switch {
		case !anyName && !g.knows((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "the inspector does not go by that name: use its IP address, or give the name in its --admin address", http.StatusForbidden)
		case site != "" && site != "none" && site != "same-origin", foreign(r, "Origin"), foreign(r, "Referer"):
			http.Error(w, "the inspector refuses requests from other sites: type its address into the browser", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// knows refuses any name that a stranger could point at this machine. The port is free, for tunnels.
func (g Guard) knows(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback() || !g.loopback
	}
	return strings.EqualFold(host, "localhost") || host != "" && strings.EqualFold(host, g.name)
}

func foreign(r *http.Request, header string) bool {
	from := r.Header.Get(header)
	parsed, err := url.Parse(from)
	return from != "" && (err != nil || !strings.EqualFold(parsed.Host, r.Host))
}

// Private asks for the token, as a bearer's or as the password of any user. A Basic challenge makes a browser ask for it.
func (g Guard) Private(scheme string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, basic := r.BasicAuth()
		if kind, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); !basic && strings.EqualFold(kind, "Bearer") {
			given = bearer
		}
		// Digests are compared, so that the time does not tell the length either.
		if digest := sha256.Sum256([]byte(given)); g.token != nil && subtle.ConstantTimeCompare(digest[:], g.token[:]) != 1 {
			w.Header().Set("WWW-Authenticate", scheme+` realm="deemster"`)
			http.Error(w, "the admin token is missing or wrong", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
