// Package pagetest has the checks that every example's page has to pass.
package pagetest

import (
	"fmt"
	"testing"

	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/tcpproxy"
)

// Phone is a small one, held upright.
var Phone = browsertest.Viewport{Width: 375, Height: 667}

// Site is an address for pages that outlasts its server. A port that was given up might go to another test.
type Site struct {
	// URL is where the page is.
	URL string

	server *servetest.Server
	proxy  *tcpproxy.Proxy
}

// NewSite leads to a server until the test ends.
func NewSite(t testing.TB, server *servetest.Server) *Site {
	t.Helper()
	proxy, err := tcpproxy.Listen("tcp", server.Addr.String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	return &Site{URL: "http://" + proxy.Host(), server: server, proxy: proxy}
}

// Shows waits until an element is visible and has some text.
func Shows(page *browsertest.Page, selector, text string) {
	page.Wait(fmt.Sprintf(`(e => e.checkVisibility() && e.innerText.includes(%q))(document.querySelector(%q))`, text, selector))
}

// FitsAPhone waits until a page that was opened as a [Phone] needs no sideways scrolling, and has some words of help
// on its first screen.
func FitsAPhone(page *browsertest.Page, selector, help string) {
	Shows(page, selector, help)
	page.Wait(fmt.Sprintf(`document.documentElement.scrollWidth <= %d`, Phone.Width))
	page.Wait(fmt.Sprintf(`document.querySelector(%q).getBoundingClientRect().top < %d`, selector, Phone.Height))
}

// outwait runs a page's clock forward until it has made three attempts to connect, each long after any grace.
const outwait = `
	const [now, Socket] = [performance.now.bind(performance), WebSocket];
	let [skipped, attempts] = [0, 0];
	window.skipTime = () => { skipped += 100_000 };
	performance.now = () => now() + skipped;
	window.WebSocket = class extends Socket { constructor(...args) { super(...args); attempts++ } };
	const timer = setInterval(() => attempts < 3 ? skipTime() : (clearInterval(timer), window.outwaited = true), 100);`

// KeepsTrying has a page whose server has stopped say so, and still say so after far longer than the grace.
func KeepsTrying(page *browsertest.Page) {
	page.AllowErrors("WebSocket connection to", "connection to the server at ws:", "was interrupted while the page was loading")
	Shows(page, "#deemster-status", "Trying again")
	page.Do(outwait)
	page.Wait(`outwaited`)
	Shows(page, "#deemster-status", "Trying again")
}

// ComesBack stops the server, and starts the next one once a page has passed [KeepsTrying]. It waits until the page
// is back, without a reload.
func (s *Site) ComesBack(page *browsertest.Page, start func() *servetest.Server) {
	s.proxy.Redirect("")
	s.server.Stop()
	KeepsTrying(page)

	s.server = start()
	s.proxy.Redirect(s.server.Addr.String())
	page.Do(`skipTime()`)
	page.Wait(`outwaited && !document.querySelector("#deemster-status")`)
}
