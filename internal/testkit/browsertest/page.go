// Package browsertest drives a real browser for Go tests, through Playwright.
//
// All pages of a test binary share one headless browser, but no cookies or storage, and each draws as if it had
// the focus. They resolve no host name but localhost. The browser is $CHROMIUM, or else the one that
// tools/install-chromium finds or unpacks; a test that cannot have one fails. If $FIREFOX names a Firefox, that is
// used instead.
package browsertest

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// Viewport is the size of a page in CSS pixels. The zero Viewport is 1280 by 720.
type Viewport struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Page is an open tab. Its methods fail the test that opened it, so call them from that test's goroutine.
type Page struct {
	t       testing.TB
	driver  *driver
	id      int64
	allowed []string
}

var opened atomic.Int64

// Open returns once a page has loaded. It is closed when the test ends, and the test fails if it threw or
// logged an error that [Page.AllowErrors] does not cover. A missing favicon is no error.
func Open(t testing.TB, url string, viewport Viewport) *Page {
	t.Helper()
	d, err := sharedDriver()
	if err != nil {
		t.Fatalf("no browser to test with (set $CHROMIUM to use your own): %v", err)
	}
	if viewport == (Viewport{}) {
		viewport = Viewport{1280, 720}
	}
	p := &Page{t: t, driver: d, id: opened.Add(1)}
	t.Cleanup(func() {
		p.Close()
		if errs := slices.DeleteFunc(p.Errors(), p.allows); len(errs) > 0 {
			t.Errorf("the page logged %d errors:\n%s", len(errs), strings.Join(errs[:min(len(errs), 5)], "\n"))
		}
	})
	p.call("open", url, viewport)
	return p
}

// Close closes the tab. It may be called twice.
func (p *Page) Close() { p.t.Helper(); p.call("close") }

// Do runs the body of an async function in the page, and waits for it to end. It sees the page's globals, but
// not the variables of its modules.
func (p *Page) Do(body string) { p.t.Helper(); p.call("run", body) }

// Eval returns the value of an expression as encoding/json would decode it, with undefined as nil. A promise
// is awaited.
func (p *Page) Eval(expr string) any {
	p.t.Helper()
	var value any
	p.EvalInto(expr, &value)
	return value
}

// EvalInto is like [Page.Eval], but decodes into what the pointer points to.
func (p *Page) EvalInto(expr string, pointer any) {
	p.t.Helper()
	p.decode(p.call("run", "return ("+expr+"\n)"), pointer)
}

// Wait returns once an expression is truthy. One that throws counts as false. It may not await.
func (p *Page) Wait(expr string) { p.t.Helper(); p.call("wait", expr) }

// KeyDown holds a key, named as in KeyboardEvent.code or .key: "KeyW", "ArrowLeft", "Space".
func (p *Page) KeyDown(key string) { p.t.Helper(); p.call("keyDown", key) }

// KeyUp lets a key go.
func (p *Page) KeyUp(key string) { p.t.Helper(); p.call("keyUp", key) }

// Press is [Page.KeyDown] and [Page.KeyUp].
func (p *Page) Press(key string) { p.t.Helper(); p.call("press", key) }

// MouseMove puts the pointer at a place in the viewport.
func (p *Page) MouseMove(x, y float64) { p.t.Helper(); p.call("mouseMove", x, y) }

// MouseDown holds the left button.
func (p *Page) MouseDown() { p.t.Helper(); p.call("mouseDown") }

// MouseUp lets the left button go.
func (p *Page) MouseUp() { p.t.Helper(); p.call("mouseUp") }

// Click waits until the element that a Playwright selector names is visible and enabled, and clicks it.
func (p *Page) Click(selector string) { p.t.Helper(); p.call("click", selector) }

// ClickAgain makes a double click of the last [Page.Click], however long ago that was and whatever is there now.
func (p *Page) ClickAgain() { p.t.Helper(); p.call("clickAgain") }

// Touch puts a finger on a place in the viewport, or moves it there.
func (p *Page) Touch(x, y float64) {
	p.t.Helper()
	p.call("touch", []map[string]float64{{"x": x, "y": y}})
}

// Lift ends a [Page.Touch].
func (p *Page) Lift() { p.t.Helper(); p.call("touch", []any{}) }

// Reload returns once the page has loaded again.
func (p *Page) Reload() { p.t.Helper(); p.call("reload") }

// Fill sets the value of a text box or a slider, and fires its input event.
func (p *Page) Fill(selector, value string) { p.t.Helper(); p.call("fill", selector, value) }

// Screenshot saves the viewport as a PNG file.
func (p *Page) Screenshot(file string) {
	p.t.Helper()
	file, err := filepath.Abs(file)
	if err != nil {
		p.t.Fatal(err)
	}
	p.call("screenshot", file)
}

// Errors returns the uncaught exceptions and console errors so far, allowed or not.
func (p *Page) Errors() []string {
	p.t.Helper()
	var errs []string
	p.decode(p.call("errors"), &errs)
	return errs
}

// AllowErrors keeps errors that contain one of the fragments from failing the test.
func (p *Page) AllowErrors(fragments ...string) { p.allowed = append(p.allowed, fragments...) }

func (p *Page) allows(text string) bool {
	return slices.ContainsFunc(p.allowed, func(fragment string) bool { return strings.Contains(text, fragment) })
}

func (p *Page) call(name string, args ...any) json.RawMessage {
	p.t.Helper()
	value, err := p.driver.call(p.id, name, args...)
	if err != nil {
		p.t.Fatalf("%s %v: %v", name, args, err)
	}
	return value
}

func (p *Page) decode(value json.RawMessage, pointer any) {
	p.t.Helper()
	if err := json.Unmarshal(value, pointer); err != nil {
		p.t.Fatalf("the page gave %s: %v", value, err)
	}
}
