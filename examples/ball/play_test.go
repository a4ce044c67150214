package main

import (
	"fmt"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/pagetest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

// A page is a player in Chromium, with the globals room, ball, and drawn() for the ball's place on the court.
type page struct{ *browsertest.Page }

func serve(t *testing.T) *servetest.Server {
	return servetest.StartReplayed(t, func() (*deemster.Game, deemster.Config) { return newGame(), deemster.Config{Web: web} })
}

func open(t *testing.T, site *pagetest.Site) page {
	t.Helper()
	p := page{browsertest.Open(t, site.URL, pagetest.Phone)}
	p.Do(`
		window.room = (await import("/main.js")).room;
		window.drawn = () => new DOMPoint().matrixTransform(document.getElementById("ball").transform.baseVal[0].matrix);`)
	p.Wait(`window.ball = room.all("Ball")[0]`)
	return p
}

func (p page) says(id string, text any) {
	p.Wait(fmt.Sprintf(`document.getElementById(%q).textContent === "%v"`, id, text))
}

// seesItRoll waits until the ball has gone further than what was still to be drawn at a handover.
func (p page) seesItRoll(holder string, token int) {
	p.says("holder", holder)
	p.says("token", token)
	p.Do(`window.from = drawn()`)
	p.Wait(`Math.hypot(drawn().x - from.x, drawn().y - from.y) > 70`)
}

// pointAt moves the mouse to a place on the court.
func (p page) pointAt(place string) {
	var at struct{ X, Y float64 }
	p.EvalInto(place+`.matrixTransform(document.getElementById("court").getScreenCTM()).toJSON()`, &at)
	p.MouseMove(at.X, at.Y)
}

func TestTheBallKeepsMovingAsItChangesHands(t *testing.T) {
	t.Parallel()
	server := serve(t)
	site := pagetest.NewSite(t, server)
	pages := []page{open(t, site), open(t, site)}
	pagetest.FitsAPhone(pages[0].Page, "#help", "Grab the ball")
	var token int
	pages[0].EvalInto("ball.token", &token)
	pages[0].seesItRoll("The server", token)
	for pass := range 3 {
		taker, other := pages[pass%2], pages[1-pass%2]
		taker.Click("#pass")
		token++
		taker.seesItRoll("You", token)
		other.seesItRoll(fmt.Sprint("Player ", taker.Eval("room.peer")), token)
	}
	pages[0].Do(`room.close()`) // closing the tab would hide it first, which releases the ball
	pages[1].seesItRoll("The server", token+1)

	pages[1].Click("#pass")
	pages[1].says("holder", "You")
	pages[1].ClickAgain() // a double click, whose second half finds "Give it to the server" there
	pages[1].seesItRoll("You", token+2)
	pages[1].Click("#pass")
	pages[1].seesItRoll("The server", token+3)
	if refused := server.Refusals(deemster.CodeBounds, check.CodeMagnitude); len(refused) > 0 {
		t.Errorf("an honest holder was overruled: %v", refused[0].Refusal)
	}

	server.Wait("the page says why a hasty claim has failed", func() bool {
		pages[1].Do(`ball.claim(); ball.release(); await ball.claim()`)
		return pages[1].Eval(`/quicker|half a second/.test(document.getElementById("deemster-refusal")?.innerText)`) == true
	})

	site.ComesBack(pages[1].Page, func() *servetest.Server { return serve(t) })
	pages[1].Wait(`document.getElementById("handovers").children.length === 1`)
	pages[1].Click("#pass")
	pages[1].says("holder", "You")
}

func TestAGrabbedBallFollowsTheHandAndRollsOnWhenLetGo(t *testing.T) {
	t.Parallel()
	server := serve(t)
	site := pagetest.NewSite(t, server)
	holder, other := open(t, site), open(t, site)
	server.Wait("the ball is caught", func() bool {
		holder.MouseUp()
		holder.pointAt("drawn()")
		holder.MouseDown()
		return holder.Eval(`document.getElementById("ball").matches(":active")`) == true
	})
	holder.pointAt("new DOMPoint(100, 650)") // below the court
	other.Wait(`ball.holder && Math.hypot(drawn().x - 100, drawn().y - 570) < 3`)
	holder.MouseUp()
	var token int
	holder.EvalInto("ball.token", &token)
	other.seesItRoll(fmt.Sprint("Player ", holder.Eval("room.peer")), token)

	holder.Do(`
		Object.defineProperty(document, "hidden", { value: true });
		document.dispatchEvent(new Event("visibilitychange"));`)
	other.seesItRoll("The server", token+1)
	if refused := server.Refusals(deemster.CodeBounds, check.CodeMagnitude); len(refused) > 0 {
		t.Errorf("an honest throw was overruled: %v", refused[0].Refusal)
	}
}
