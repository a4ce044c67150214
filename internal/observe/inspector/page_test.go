package inspector_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/observe/inspector/probe"
	"github.com/deemster/deemster/internal/testkit/browsertest"
)

// says waits until an element shows some text.
func says(t *testing.T, page *browsertest.Page, selector, text string) {
	t.Helper()
	page.Wait(fmt.Sprintf("(e => e.checkVisibility() && e.textContent.includes(%q))(document.querySelector(%q))", text, selector))
}

func TestThePageShowsHostileTextAsTextAndManagesAPeer(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3, deemster.Config{Room: hostileMessage})
	r.MayFail = true // since the log has the message's words
	ann := r.join("")
	page := browsertest.Open(t, r.url, browsertest.Viewport{})
	const markup = `<img src=x onerror=`
	inert := func() {
		t.Helper()
		equal(t, "the markup and scripts", page.Eval(`document.querySelectorAll("img, script").length + " " + window.hacked`), any("2 undefined"))
	}
	says(t, page, "h1", markup)
	says(t, page, "#peers", "Native, ENet")

	page.Press("2")
	page.Click(`#entities a:text("#4")`)
	page.Click(`#detail a:text("Motto")`)
	says(t, page, "#detail", "It has not changed since the room opened")
	sure(ask(r, ann, Say{hostileMessage}))
	says(t, page, "#entities", markup)
	says(t, page, "#detail table:last-child", "Say peer 2 {Text: \""+markup)
	says(t, page, "#detail", `\u202e\nlevel`)
	inert()

	page.Press("3")
	_ = ask(r, ann, Say{"[" + hostileMessage})
	_ = ask(r, ann, Hurt{130})
	says(t, page, "#feed", markup)
	says(t, page, "#feed", "value -30min 0")
	page.Click(`#tallies a:has-text("bounds")`)
	page.Wait(`document.querySelectorAll("#feed tbody tr").length == 1`)
	inert()

	page.Press("4")
	says(t, page, "#ownership", "HPservereveryone0 to 100")

	page.Press("1")
	page.Click("#peers button")
	page.Fill("#delay", "40")
	page.Click("#impair button")
	says(t, page, "#peers", "+40 ms")
	page.Click("#penalty [value=mute]")
	says(t, page, "#peers", "muted")
	page.Fill("#reason", "enough")
	page.Press("Enter")
	r.until("the player is kicked", func() bool { return ann.Status() == client.Closed })
	equal(t, "the reason", ann.Reason(), "enough")
	says(t, page, "#peers", "Nobody is in the room")

	page.Click(".where a")
	says(t, page, "#room-list", markup)
	inert()
	page.AllowErrors("net::ERR_")
	r.Stop()
	says(t, page, "#trouble", "does not answer")
}

func TestThePageHasFiveThousandEntitiesAtPhoneWidth(t *testing.T) {
	t.Parallel()
	r := newRig(t, 5000, deemster.Config{AdminToken: token})
	r.join("")
	page := browsertest.Open(t, r.url, browsertest.Viewport{Width: 375, Height: 740})
	page.AllowErrors("status of 401")
	page.Fill("#token", "wrong")
	page.Press("Enter")
	says(t, page, "#login", "not the token")
	page.Fill("#token", token)
	page.Press("Enter")
	fits := func(name string) {
		t.Helper()
		equal(t, "the overflow of "+name, page.Eval(`Math.max(...["html", "main"].map((s) => document.querySelector(s).scrollWidth))`), any(375.0))
	}
	says(t, page, "#peers", "ENet")
	fits("the overview")
	page.Click(`#tabs a:text("World")`)
	page.Click(`#tables a:has-text("Sheep")`)
	says(t, page, "#legend", "5,001 on the map")
	says(t, page, "#pager", "Page 1 of 100")
	fits("the world")
	page.Wait(`(c => c.getContext("2d").getImageData(0, 0, c.width, c.height).data.filter((v, i) => i % 4 == 0 && v == 0xf0).length > 5000)(document.querySelector("#map"))`)

	page.Press("/")
	page.Fill("#search", "-4999")
	says(t, page, "#pager", "1 row")
	page.Do(`const viewer = document.querySelector("#viewer"); viewer.value = "2"; viewer.dispatchEvent(new Event("change")); document.querySelector("#map").focus()`)
	says(t, page, "#legend", "101 on the map")
	says(t, page, "#entities", "No row matches")
	page.Press("Enter")
	says(t, page, "#detail", "Holder")
	fits("an entity")
	page.Press("Escape")
	page.Wait(`document.querySelector("#detail").hidden`)
	page.Press("4")
	says(t, page, "#ownership", "Wool")
	fits("the ownership table")
	page.Wait(`(card => card.scrollWidth <= card.clientWidth)(document.querySelector("#ownership"))`)
}

func TestThePageStepsThroughAReplay(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "game.replay")
	r := newRig(t, 3, deemster.Config{Record: file})
	r.Do(func(*deemster.Tx) {}) // so that the first tick has no player
	ann := r.join("")
	r.post("/peers/2/mute", "{}")
	_ = ask(r, ann, Say{"hello"})
	sure(ask(r, ann, Hurt{7}))
	r.leave()
	r.Stop()

	stop := r.replay(file, newGame(3))
	defer func() { equal(t, "the replay's error", stop(), nil) }()
	page := browsertest.Open(t, r.url+"/#view=world&table=1&entity=1&slot=0&field=1", browsertest.Viewport{})
	defer page.Close()
	says(t, page, "#detail", "Wool1")
	page.Press(".")
	page.Click("#replay-step")
	says(t, page, "#detail", "2 → 3")
	says(t, page, "#clock", "tick 3 ")
	page.Press(",")
	says(t, page, "#clock", "tick 2 ")
	says(t, page, "#detail", "Wool2")

	// A request's change has the first tick at which the replay shows it.
	page.AllowErrors("status of 404") // for the hero, until it has spawned
	page.Do(`location.hash = location.hash.replace("table=1&entity=1&slot=0", "table=0&entity=4&slot=3")`)
	page.Click("#replay-play")
	says(t, page, "#detail", "100 → 93")
	hurtAt := int(get[probe.Detail](r.admin, "/entities/4?field=1").History.Edits[0].Tick)
	for tick, hp := range map[int]string{hurtAt - 1: "HP100", hurtAt: "HP93"} {
		r.post("/replay", fmt.Sprintf(`{"step":%d}`, tick))
		says(t, page, "#clock", fmt.Sprintf("tick %d replay", tick))
		says(t, page, "#detail", hp)
	}

	// A peer stays chosen through the time before its join.
	page.Do(`location.hash += "&as=2"`)
	says(t, page, "#legend", "owned by peer 2")
	page.Fill("#replay-seek", "1")
	says(t, page, "#absent", "Peer 2 is not in the room at this tick")
	r.post("/replay", fmt.Sprintf(`{"step":%d}`, hurtAt))
	says(t, page, "#entities", `9350""#1hidden`)

	page.Click("#replay-play")
	page.Press("3")
	says(t, page, "#feed", "mutedSay")
	page.Wait(`(s => s.value == s.max)(document.querySelector("#replay-seek")) && document.querySelector("#replay-play").textContent == "Play"`)
	page.Fill("#replay-seek", "1")
	says(t, page, "#tallies", "Nothing has been refused")
	contains(t, r.want(400, "POST", r.room()+"/peers/2/kick", "{}"), "replay")
}
