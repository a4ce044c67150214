package ws

import (
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
)

const (
	forwarded       = "Forwarded"
	forwardedFor    = "X-Forwarded-For"
	forwardedHost   = "X-Forwarded-Host"
	forwardedPrefix = "X-Forwarded-Prefix"
	// forwardedProto is taken from anyone for BaseURL, since that changes nothing but the reply to its own sender.
	forwardedProto = "X-Forwarded-Proto"
)

// forwarding applies what the named proxies say about a request, and discards what anyone else says.
type forwarding struct {
	proxies Proxies
	log     *slog.Logger

	warnUnnamed, warnSilent sync.Once
}

// rewrite returns a copy of r as its client sent it, with the client's RemoteAddr and Host. If a proxy's headers do
// not say who that is, it gives the cause for a refusal.
func (f *forwarding) rewrite(r *http.Request) (_ *http.Request, cause string) {
	sender := remoteOf(r)
	r = r.Clone(r.Context())
	if !f.proxies.contains(sender.Addr()) {
		f.discard(r, sender.Addr())
		return r, ""
	}
	client, cause := f.proxies.clientIn(r.Header, sender.Addr())
	if cause != "" {
		return r, cause
	}
	silent := r.Header.Get(forwardedFor) == "" && r.Header.Get(forwarded) == ""
	if silent && isUpgrade(r) { // A proxy's own health checks name no client either.
		f.warnSilent.Do(func() {
			f.log.Warn("a WebSocket came from a proxy's address with no X-Forwarded-For or Forwarded; unless the proxy sets one, "+
				"all of its players count as one address", "proxy", sender.Addr())
		})
	}
	r.RemoteAddr = netip.AddrPortFrom(client, sender.Port()).String()
	if host := firstToken(r.Header, forwardedHost); isHost(host) {
		r.Host = host
	}
	return r, ""
}

func (f *forwarding) discard(r *http.Request, sender netip.Addr) {
	for _, name := range [...]string{forwarded, forwardedFor, forwardedHost, forwardedPrefix} {
		if r.Header.Get(name) != "" {
			f.warnUnnamed.Do(func() {
				f.log.Warn("ignoring Forwarded and X-Forwarded headers from an address that is not a named proxy; if it is your proxy, "+
					"name it with --proxy or Config.Proxies, or all of its players count as one address", "from", sender)
			})
		}
		r.Header.Del(name)
	}
}

// BaseURL is the server's ws:// or wss:// address as the sender of a request to the Fallback knows it. The path is
// empty, or is a prefix that ends in a slash, which is the form that proxies match.
func BaseURL(r *http.Request) *url.URL {
	base := &url.URL{Scheme: "ws", Host: r.Host}
	if r.TLS != nil || slices.Contains([]string{"https", "wss"}, strings.ToLower(firstToken(r.Header, forwardedProto))) {
		base.Scheme = "wss"
	}
	if prefix := prefixOf(r); prefix != "/" {
		base.Path = prefix + "/"
	}
	return base
}

// UnderAnyPrefix has next serve route, and what is below it, whatever a proxy has left in front. A WebSocket is taken at
// any path too, so an address that a client can play at also leads to the route.
func UnderAnyPrefix(route string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		prefix, _, found := strings.Cut(r.URL.Path+"/", route+"/")
		if found && prefix != "" {
			r = stripPrefix(r, prefix)
		}
		next.ServeHTTP(w, r)
	})
}

// stripPrefix returns a copy of r as if a proxy had taken prefix off its path. So BaseURL has it either way.
func stripPrefix(r *http.Request, prefix string) *http.Request {
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = strings.TrimPrefix(r.URL.Path, prefix), ""
	r.Header.Set(forwardedPrefix, url.PathEscape(path.Join(prefixOf(r), prefix)))
	return r
}

// prefixOf joins the prefixes that proxies have taken off r's path. With none, or a malformed one, it is "/".
func prefixOf(r *http.Request) string {
	prefix, _ := url.PathUnescape(strings.Join(tokens(r.Header, forwardedPrefix), "/"))
	return path.Join("/", prefix)
}

// firstToken is what the proxy nearest to the client wrote in a header that each may add to.
func firstToken(header http.Header, name string) string {
	first, _, _ := strings.Cut(header.Get(name), ",")
	return strings.TrimSpace(first)
}

// isHost reports whether text is a host, with or without a port, and nothing more.
func isHost(text string) bool {
	parsed, err := url.Parse("//" + text)
	return err == nil && parsed.Hostname() != "" && parsed.Host == text
}

func remoteOf(r *http.Request) netip.AddrPort {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // A TCP address always parses.
	return remote
}
