package ws

import (
	"net"
	"net/http"
	"regexp"

	"github.com/deemster/deemster/internal/transport/trust"
)

var (
	plainProto   = regexp.MustCompile(`(?i)^(http|ws)$`)
	plainElement = regexp.MustCompile(`(?i)(^|;)\s*proto="?(http|ws)"?\s*(;|$)`)
)

// Sent reports whether a request, as it has arrived, comes from one of the proxies.
func (p Proxies) Sent(r *http.Request) bool { return p.contains(remoteOf(r).Addr()) }

// Exposed reports whether a request, as it has arrived, has crossed a public network in the clear. A proxy's client counts
// as encrypted unless the proxy says otherwise, since not every one that ends TLS tells.
func (p Proxies) Exposed(r *http.Request) bool {
	sender := remoteOf(r).Addr()
	if p.contains(sender) {
		client, _ := p.clientIn(r.Header, sender) // which is the sender if the headers name nobody
		saysPlain := plainProto.MatchString(firstToken(r.Header, forwardedProto)) || plainElement.MatchString(firstToken(r.Header, forwarded))
		return saysPlain && !p.contains(client) && trust.IsPublic(client)
	}
	// What comes from the address that it goes to, as out of a tunnel, has not left the machine.
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return r.TLS == nil && trust.IsPublic(sender) && sender.Unmap() != local.AddrPort().Addr().Unmap()
}
