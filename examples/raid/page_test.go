package main

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/pagetest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

type page struct{ *browsertest.Page }

func (p page) says(id, part string) {
	p.Wait(fmt.Sprintf(`document.getElementById(%q).checkVisibility() && document.getElementById(%[1]q).textContent.includes(%q)`, id, part))
}

func (p page) screenshot(name string) {
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		p.Screenshot(filepath.Join(folder, name+".png"))
	}
}

// search has a Go client take a name and wait for a match, until the test ends.
func search(t *testing.T, server *servetest.Server, name string) {
	room := client.New("raid")
	room.SetCredential(login.NewGuestKey())
	accounts := client.Declare[Account](room)
	if err := room.Connect(server.Addr.String()); err != nil {
		t.Fatal(err)
	}
	await := func(what string, holds func(Account) bool) {
		server.Wait(what, func() bool {
			room.Update()
			me, found := accounts.Mine()
			return found && holds(me.State())
		})
	}
	await("it has joined", func(Account) bool { return true })
	_ = client.Ask(room, Rename{name}, nil)
	await("it has its name", func(me Account) bool { return me.Name == name })
	_ = client.Ask(room, Search{}, nil)
	var playing sync.WaitGroup
	t.Cleanup(playing.Wait)
	playing.Go(func() {
		defer room.Close()
		for t.Context().Err() == nil {
			room.Update()
			time.Sleep(30 * time.Millisecond) // a frame
		}
	})
}

func TestTheGameInBrowsers(t *testing.T) {
	shop := startShop(t)
	config := configWith(shop)
	config.Store = store.At(storetest.SQLite(t))
	server := servetest.Start(t, newRaid(shop.URL).game, config)
	site := pagetest.NewSite(t, server)
	open := func(name string, viewport browsertest.Viewport) page {
		p := page{browsertest.Open(t, site.URL+"/?profile="+name, viewport)}
		p.says("wallet", "Nameless")
		p.Fill("#name", name)
		p.Click("#rename button")
		p.says("wallet", name)
		return p
	}
	ann, bob := open("ann", browsertest.Viewport{Width: 900, Height: 800}), open("bob", pagetest.Phone)
	pagetest.FitsAPhone(bob.Page, "#help", "race for scrap")
	search(t, server, "cat")
	search(t, server, "dan")

	ann.Click("#craft")
	ann.says("news", "cannot afford")
	ann.Click("#daily")
	ann.Click("#craft")
	ann.says("craft-text", "Armour in")
	ann.Click("#buy")
	ann.says("wallet", "50 gems")
	ann.ClickAgain() // a double click, which the count of gems below would show
	bob.Click("#daily")
	bob.Fill("#friend", "ann")
	bob.Click("#give button")
	ann.says("news", "came in the mail from bob")
	ann.Click(`#players .row:has-text("bob") button`)
	bob.Click(`#players button:has-text("Accept")`)
	bob.says("players", "Leave party")
	bob.ClickAgain() // whose second half finds that button there
	ann.says("players", "Leave party")
	ann.says("ladder", "4. ")
	bob.Do(`
		const half = new MouseEvent("click", { detail: 2, bubbles: true, cancelable: true });
		if (document.getElementById("another").dispatchEvent(half)) throw new Error("a double click opens two players");`)
	ann.screenshot("camp")
	bob.screenshot("camp-phone")

	ann.Click("#search")
	ann.says("phase", ":")
	ann.screenshot("match")
	bob.Do("window.old = true; setTimeout(() => location.reload())")
	bob.Wait("!window.old")
	bob.says("phase", ":")
	bob.screenshot("match-phone")
	pagetest.FitsAPhone(bob.Page, "#match p", "hold the field")
	bob.Click("#cheat")
	bob.says("deemster-status", "speed hack")
	bob.screenshot("banned-phone")
	bob.Do("window.old = true")
	bob.Click("#deemster-status button")
	bob.Wait("!window.old")
	bob.says("deemster-status", "banned")
	ann.Click("#give-up")
	ann.says("players", "Nobody else")
	ann.says("wallet", "rating 984")
	ann.says("wallet", "· 50 gems")

	// The server stops between a payment and the word of it.
	ann.Do(`
		const real = fetch;
		window.fetch = async (...args) => {
			const paid = new Response(await (await real(...args)).text());
			return new Promise((resolve) => (window.deliver = () => resolve(paid)));
		};`)
	ann.Click("#buy")
	ann.Wait("deliver")
	site.ComesBack(ann.Page, func() *servetest.Server {
		ann.Do("deliver()")
		return servetest.Start(t, newRaid(shop.URL).game, config)
	})
	ann.says("wallet", "rating 984 · 1 scrap · 100 gems")

	// The page reloads there.
	ann.Do("window.deliver = null")
	ann.Click("#buy")
	ann.Wait("deliver")
	ann.Reload()
	ann.says("wallet", "· 150 gems")
	ann.screenshot("bought")
}
