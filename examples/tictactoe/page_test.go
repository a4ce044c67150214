package main

import (
	"fmt"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/pagetest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

// A page is a player in Chromium. Its cells are numbered from 1, as in the terminal.
type page struct{ *browsertest.Page }

func serve(t *testing.T) *servetest.Server {
	return servetest.StartReplayed(t, func() (*deemster.Game, deemster.Config) { return newGame(), deemster.Config{Web: web} })
}

func open(t *testing.T, url string) page {
	t.Helper()
	p := page{browsertest.Open(t, url, pagetest.Phone)}
	p.Wait(`document.getElementById("situation").textContent`)
	return p
}

func (p page) says(id, text string) {
	p.Wait(fmt.Sprintf(`document.getElementById(%q).textContent === %q`, id, text))
}

// shows waits for a board, which is written row by row with a dot for an empty cell.
func (p page) shows(board string) {
	p.Wait(fmt.Sprintf(`[...document.querySelectorAll("main button")].map((c) => c.dataset.mark || ".").join("") === %q`, board))
}

func (p page) move(cell int) { p.Click(fmt.Sprintf("main button:nth-child(%d)", cell)) }

func (p page) play(cell int) {
	p.says("situation", "Your turn")
	p.move(cell)
	p.Wait(fmt.Sprintf(`document.querySelector("main button:nth-child(%d)").dataset.mark`, cell))
}

func TestAGameInBrowsers(t *testing.T) {
	t.Parallel()
	site := pagetest.NewSite(t, serve(t))
	x := open(t, site.URL)
	pagetest.FitsAPhone(x.Page, "#help", "three in a row")
	x.says("situation", "Waiting for an opponent")
	x.move(1)
	x.says("refusal", "You have no opponent yet.")
	o, spectator := open(t, site.URL), open(t, site.URL)
	allShow := func(board string) {
		for _, p := range []page{x, o, spectator} {
			p.shows(board)
		}
	}
	refused := func(p page, cell int, why, board string) {
		p.move(cell)
		p.says("refusal", why)
		allShow(board)
	}

	refused(o, 1, "It is not your turn.", ".........")
	x.play(1)
	refused(x, 2, "It is not your turn.", "X........")
	refused(o, 1, "That cell is taken.", "X........")
	refused(spectator, 5, "You are only watching.", "X........")
	o.Do(`document.querySelector("main button:last-child").value = 9`)
	refused(o, 9, "That cell is off the board.", "X........")
	o.play(5)
	x.play(2)
	o.play(4)
	x.play(3)
	x.says("situation", "You win")
	spectator.says("situation", "X wins")
	o.Wait(`[...document.querySelectorAll("main .active")].map((cell) => cell.value).join() === "0,1,2"`)
	refused(o, 6, "The game is over.", "XXXOO....")

	x.Click("#rematch")
	o.says("situation", "X offers a rematch")
	allShow("XXXOO....")
	o.Click("#rematch")
	allShow(".........")
	o.play(5)
	allShow("....O....")

	x.Do(`location.href = "about:blank"`)
	o.says("X", "Free seat")
	o.shows(".........")
	spectator.Click("#sit")
	spectator.says("X", "You")
	spectator.ClickAgain() // a double click, whose second half finds "Just watch" there
	spectator.play(7)
	o.shows("......X..")
	spectator.Click("#stand")
	o.says("X", "Free seat")

	spectator.Close()
	site.ComesBack(o.Page, func() *servetest.Server { return serve(t) })
	o.says("X", "You")
	o.move(1)
	o.says("refusal", "You have no opponent yet.")
}

func TestAMoveThatIsTheFirstThingHeardGetsItsSeatsMark(t *testing.T) {
	t.Parallel()
	url := "http://" + serve(t).Addr.String()
	x, o := open(t, url), open(t, url)
	x.Click("#stand")
	o.says("X", "Free seat")
	// This client asks as it is welcomed, before it has seen the board or sent a frame.
	x.Do(`
		const { connect } = await import("/deemster/deemster.js");
		const room = connect();
		room.on("status", (status) => status === "connected" && room.ask("Move", { cell: 4 }));`)
	o.shows("....X....")
}
