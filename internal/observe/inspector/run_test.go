package inspector_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/memstore"
	"github.com/deemster/deemster/login"
)

var byName = login.Check(func(_ context.Context, name string) (string, error) { return name, nil })

// A steadyAddress leads to one inspector after another, as a port does across a restart.
type steadyAddress struct {
	*httptest.Server
	target atomic.Pointer[url.URL]
}

func newSteadyAddress(t *testing.T, to string) *steadyAddress {
	s := new(steadyAddress)
	s.lead(to)
	s.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(s.target.Load())
			r.Out.Host = r.In.Host
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(s.Close)
	return s
}

func (s *steadyAddress) lead(to string) { s.target.Store(must(url.Parse(to))) }

func TestThePageAndItsOrdersBelongToOneRun(t *testing.T) {
	t.Parallel()
	config := deemster.Config{Login: byName, Limits: deemster.Limits{Stall: time.Hour}}
	old := newRig(t, 0, config)
	ann := old.joinAs("ann", "")
	for range 3 {
		_ = ask(old, ann, Hurt{130})
	}
	address := newSteadyAddress(t, old.url)
	page := browsertest.Open(t, address.URL+"/#view=refusals&peer=2", browsertest.Viewport{})
	page.AllowErrors("status of 410", "status of 502")
	says(t, page, "#feed", "peer 2 annboundsHurt")
	page.Click("#hold")
	page.Press("1")
	page.Click("#peers button")
	says(t, page, "#manage-title", "Peer 2 ann")

	next := newRig(t, 0, config)
	bob := next.joinAs("bob", "")
	_ = ask(next, bob, Buy{99})
	next.want(410, "POST", old.room()+"/peers/2/kick", "{}")
	address.lead(next.url)
	says(t, page, "#notice", "The server has restarted")
	says(t, page, "#peers", "2 bob")
	equal(t, "the dialog is open", page.Eval(`document.querySelector("#manage").open`), any(false))
	page.Do(`document.querySelector("#kick").requestSubmit()`) // as one would that was on its way
	page.Wait(`document.querySelector("#manage-result").textContent == "Not done: the room has closed"`)
	equal(t, "the request of whoever has that number now", ask(next, bob, Hurt{1}), nil)
	page.Press("3")
	says(t, page, "#feed", "peer 2 bobboundsBuy")
	equal(t, "the old run's refusals, or its filter", page.Eval(`/ann|Hurt|Show all/.test(document.querySelector("#refusals").textContent)`), any(false))

	// A frozen room is not called live, though no request has failed yet.
	says(t, page, "#clock", "live")
	next.Do(func(*deemster.Tx) {})
	frozen, thaw := make(chan struct{}), make(chan struct{})
	go next.Do(func(*deemster.Tx) { close(frozen); <-thaw })
	<-frozen
	func() {
		defer close(thaw)
		page.Do(`window.firstSign = new Promise((resolve) => {
			const look = () => /no answer/.test(document.querySelector("#clock").textContent) && resolve(true);
			new MutationObserver(look).observe(document.body, {subtree: true, childList: true, characterData: true});
			look();
		}).then(() => document.querySelector("#trouble").textContent)`)
		equal(t, "the failure that the page had waited for", page.Eval("firstSign"), any(""))
	}()
	says(t, page, "#clock", "live")
}

// tapTwice presses one spot twice, as two taps do, which a browser does not always count as a double click.
func tapTwice(page *browsertest.Page, selector, settled string) {
	var at struct{ X, Y float64 }
	page.EvalInto(fmt.Sprintf(`(r => ({x: r.x + r.width / 2, y: r.y + r.height / 2}))(document.querySelector(%q).getBoundingClientRect())`, selector), &at)
	page.MouseMove(at.X, at.Y)
	for range 2 {
		page.MouseDown()
		page.MouseUp()
		page.Wait(settled)
	}
}

func TestALateOrderLeavesAnothersDialogAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0, deemster.Config{Login: byName})
	r.joinAs("ann", "")
	r.joinAs("bob", "")
	page := browsertest.Open(t, r.url, browsertest.Viewport{})
	page.Do(`const send = fetch, released = new Promise((resolve) => (window.release = resolve));
		window.fetch = (url, init) => init.method === "POST" ? released.then(() => send(url, init)) : send(url, init);
		window.ended = 0;
		addEventListener("refresh", () => ended++)`)
	page.Click(`#peers tr:has-text("ann") button`)
	page.Click("#penalty [value=mute]")
	page.Click("#kick button")
	page.Click("#manage-close")
	page.Click(`#peers tr:has-text("bob") button`)
	page.AllowErrors("status of 404") // for the mute, if the kick is first
	page.Do("release()")
	page.Wait("ended === 2")
	equal(t, "whether the dialog is open, and its outcome",
		page.Eval(`document.querySelector("#manage").open + document.querySelector("#manage-result").textContent`), any("true"))
}

func TestThePageFindsOutWhereGoldHasGone(t *testing.T) {
	t.Parallel()
	type Purse struct {
		Gems int `deemster:"save,audit"`
	}
	game := newGame(3)
	purses := deemster.Declare[Purse](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		purses.SpawnAvatar(tx, peer, Purse{12})
		return nil
	})
	r := startRig(t, game, deemster.Config{Login: byName, Store: memstore.Setting(memstore.New())})
	ann, bob := r.joinAs("ann", ""), r.joinAs("bob", "")
	sure(ask(r, ann, Buy{5}))
	sure(ask(r, ann, Hurt{7}))
	page := browsertest.Open(t, r.url+"/#view=world&table=0", browsertest.Viewport{})

	// What changed before anybody looked is known.
	page.Click(`#entities tr:has-text("ann") a`)
	page.Click(`#detail a:text("HP")`)
	says(t, page, "#detail", "100 → 93Hurt peer 2 ann {By: 7}")
	says(t, page, "#detail", "Every change since the room opened")
	page.Click(`#detail a:text("Gold")`)
	says(t, page, "#detail", "50 → 45Buy")

	// Another's view has neither that history nor its length.
	seeAs := func(peer string) {
		page.Do(`const viewer = document.querySelector("#viewer"); viewer.value = "` + peer + `"; viewer.dispatchEvent(new Event("change"))`)
	}
	seeAs("3")
	says(t, page, "#detail", "its history is hidden too")
	says(t, page, "#detail", "GoldhiddenMotto")
	contains(t, r.want(200, "GET", r.room()+"/entities/4?as=3&field=2", ""), `"edits":[0,1,0,0,0,0],"history":null`)
	seeAs("")

	// A held picture outlasts a click on another table, entity and field.
	says(t, page, "#detail", "50 → 45Buy")
	page.Click("#still")
	says(t, page, "#held", "at tick")
	sure(ask(r, ann, Hurt{3}))
	sure(ask(r, bob, Hurt{20}))
	page.Do(`for (const name of ["HP", "Sheep"]) // the second before the page has been drawn again
		[...document.querySelectorAll("#world a")].findLast((a) => a.textContent.startsWith(name)).click()`)
	says(t, page, "#detail", "History of HP")
	says(t, page, "#detail", "HP931")
	says(t, page, "#table-name", "Sheep")
	page.Click(`#tables a:has-text("Hero")`)
	page.Click(`#entities tr:has-text("bob") a`)
	says(t, page, "#detail", "Hero #6")
	says(t, page, "#detail", "HP100")
	page.Click("#still")
	says(t, page, "#detail", "HP80")

	// The view of one who leaves is empty, and says why. Its rows can still be opened as the server.
	seeAs("2")
	says(t, page, "#legend", "owned by peer 2")
	ann.Close()
	says(t, page, "#absent", "Peer 2 is not in the room")
	says(t, page, "#entities", "empty")
	page.Click("#absent a")
	r.joinAs("ann", "")
	page.Click(`#removals :has-text("ann") a`)
	page.Click(`#detail:has-text("Hero #4") a:text("Gold")`)
	says(t, page, "#detail", "50 → 45Buy peer 2 ann")

	// What it comes back with is not new.
	page.Click(`#tables a:has-text("Purse")`)
	page.Click(`#entities a:text("#9")`)
	page.Click(`#detail:has-text("Purse #9") a:text("Gems")`)
	says(t, page, "#detail", "12loaded from its save")
	equal(t, "the audited joins", strings.Count(r.Log(), "field=Purse.Gems"), 2)
}

func TestThePageShowsAQuietPlayerBesideAFlood(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0, deemster.Config{Login: byName, Limits: deemster.Limits{RequestsPerSecond: 10_000}})
	ann, bob := r.joinAs("ann", ""), r.joinAs("bob", "")
	_ = ask(r, ann, Buy{99})
	for round := range 70 {
		for i := range 8 {
			sure(client.Ask(bob.Room, Say{fmt.Sprint("[", round, i)}, nil))
		}
		_ = ask(r, bob, Hurt{130})
	}
	ann.Close()
	r.until("the quiet one has left", func() bool { return r.peer(0).Identity == "bob" })
	page := browsertest.Open(t, r.url+"/#view=refusals", browsertest.Viewport{Width: 375, Height: 740})
	says(t, page, "#feed", "peer 2 annboundsBuy")
	says(t, page, "#tallies", "peer 2 ann127.0.0.1:")

	page.Click("#hold")
	page.Click(`#tallies a:has-text("ann")`)
	page.Wait(`document.querySelectorAll("#feed tbody tr").length == 1`) // so the copy has been taken
	_ = ask(r, bob, Say{"[late"})
	page.Click(`#filter a`)
	says(t, page, "#feed", "peer 3 bob")
	equal(t, "a held feed has moved", page.Eval(`document.querySelector("#feed").textContent.includes("[late")`), any(false))
	page.Click("#hold")
	says(t, page, "#feed", "[late")

	// All of a peer is within a phone's width, and Mute tells the truth however often it is pressed.
	page.Click(`#tabs a:text("Overview")`)
	says(t, page, "#peers", "bob")
	equal(t, "the cells that are cut off", page.Eval(`[...document.querySelectorAll("#peers td")]
		.filter((td) => td.getBoundingClientRect().right > innerWidth || td.scrollWidth > td.clientWidth).length`), any(0.0))
	page.Click("#peers button")
	for _, order := range []struct{ button, result, state string }{{"mute", "Muted.", "It is muted until"}, {"unmute", "Unmuted.", "It is not muted"}} {
		tapTwice(page, "#penalty [value="+order.button+"]", fmt.Sprintf(`document.querySelector("#manage-result").textContent == %q`, order.result))
		says(t, page, "#manage-state", order.state)
		equal(t, "muted", r.peer(0).Mute != nil, order.button == "mute")
	}
	bob.Close()
	says(t, page, "#manage-state", "This player has left")
	equal(t, "Kick is off", page.Eval(`document.querySelector("#kick button").disabled`), any(true))
}
