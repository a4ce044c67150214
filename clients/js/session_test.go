package js_test

import (
	"testing"
	"time"

	"github.com/deemster/deemster"
)

// cutErrors is how Chromium may log a connection that breaks.
const cutErrors = "WebSocket connection to"

func TestResumingRunsNoRequestTwice(t *testing.T) {
	t.Parallel()
	w := serve(t, deemster.Limits{})
	relay := startRelay(t, w)
	p := w.join(relay.addr)
	p.AllowErrors(cutErrors)
	wire := relay.wire()

	// The first two run, but the client does not hear so. The third is asked while there is no connection.
	wire.deaf.Store(true)
	p.Do(`
		window.asked = ["a", "b"].map((item) => room.ask("Buy", {item}));
		room.on("status", (status) => status === "reconnecting" && asked.push(room.ask("Buy", {item: "c"})))`)
	w.Wait("both have run", func() bool { return p.fighter().Gold <= 8 })
	wire.client.Close()

	p.Wait(`asked.length === 3`)
	p.expect(`(await Promise.all(asked)).map(({ok}) => ok)`, `[true, true, true]`)
	p.expect(`[room.peer, me().state.bag, me().state.gold]`, `[2, ["a", "b", "c"], 7]`)
	p.expect(`calls.filter((call) => !call.startsWith("change"))`,
		`["status connected", "spawn Ball", "spawn Fighter", "status reconnecting", "status connected"]`)
}

func TestNewSessionAfterTheGracePeriod(t *testing.T) {
	t.Parallel()
	w := serve(t, deemster.Limits{Grace: 300 * time.Millisecond})
	relay := startRelay(t, w)
	p := w.join(relay.addr)
	p.AllowErrors(cutErrors)
	wire := relay.wire()

	wire.deaf.Store(true)
	p.Do(`window.asked = room.ask("Buy", {item: "old"})`)
	wire.server.Close()
	w.Wait("the player has been dropped", func() (gone bool) {
		w.Do(func(tx *deemster.Tx) { gone = !deemster.Peer(2).Present(tx) })
		return gone
	})
	wire.client.Close()

	p.Wait(`room.peer === 3 && me()`)
	p.expect(`(await asked).code`, `"closed"`)
	p.expect(`calls.slice(3)`, `["status reconnecting", "remove Fighter", "remove Ball", "status connected", "spawn Ball", "spawn Fighter"]`)
	p.expect(`(await room.ask("Buy", {item: "new"}), me().state.bag)`, `["new"]`)
}

// Playwright keeps every page visible, so this takes away what a hidden tab loses: its frames and its timers.
func TestHiddenTabKeepsItsSession(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	w := serve(t, deemster.Limits{Timeout: timeout})
	p := w.join("")
	p.Do(`drawing = false; window.realTimeout = setTimeout; setTimeout = () => {}`)
	var start, now time.Duration
	w.Do(func(tx *deemster.Tx) { start = tx.Now() })
	w.Wait("a silent client would have been dropped", func() bool {
		w.Do(func(tx *deemster.Tx) { now = tx.Now() })
		return now-start > timeout+time.Second
	})
	p.Do(`setTimeout = realTimeout`)
	p.expect(`(await room.ask("Buy", {item: "tea"}), me().state.bag)`, `["tea"]`)
	p.expect(`calls.filter((call) => call.startsWith("status"))`, `["status connected"]`)
}

func TestAPageThatIsNotToComeBackLeavesAsItUnloads(t *testing.T) {
	t.Parallel()
	w := serve(t, deemster.Limits{Grace: time.Hour})
	p := w.open()
	p.Do(`join(null, {comeBack: false})`)
	p.Wait(`me()`)
	p.expect(`sessionStorage.length`, `0`)

	p.Do(`window.other = open("/")`)
	p.Wait(`other.join`)
	p.Do(`other.join(null, {comeBack: false})`)
	p.Wait(`other.me()`)
	p.Do(`other.close()`)
	w.Wait("the closed window's player has left", func() bool { return w.players() == 1 })

	// Firefox cuts a page's sockets before it says that the page is to be replaced, so there the player stays for the grace.
	if p.Eval(`navigator.userAgent.includes("Firefox")`) == false {
		p.Reload()
		w.Wait("the player has left", func() bool { return w.players() == 0 })
	}
}

func TestAPagesLastReportOutlastsItsReload(t *testing.T) {
	t.Parallel()
	w := serve(t, deemster.Limits{Grace: time.Hour})
	p := w.join("")
	peer := p.peer()
	// As Firefox does, this has the socket closed by the time of "pagehide".
	p.Do(`addEventListener("beforeunload", () => { WebSocket.prototype.send = () => {} })
		window.old = true
		setTimeout(() => { drawing = false; me().set("title", "last"); location.reload() })`)
	p.Wait(`!window.old && document.readyState === "complete"`)
	w.Wait("the server has the title", func() bool {
		var row Fighter
		w.Do(func(tx *deemster.Tx) { row, _ = w.fighters.Get(tx, w.fighters.AvatarRef(tx, peer)) })
		return row.Title == "last"
	})
}
