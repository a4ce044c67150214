// Raid is a small extraction game for browsers, with all that lies between its matches. Each file is one feature.
package main

import (
	"embed"
	"log"
	"net/http"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/examples/raid/mockshop"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

//go:embed web
var web embed.FS

func main() {
	shop, err := mockshop.Start()
	if err != nil {
		log.Fatal(err)
	}
	config := configWith(shop)
	config.Listen = ":7500"
	deemster.Main(newRaid(shop.URL).game, config)
}

func configWith(shop *mockshop.Shop) deemster.Config {
	return deemster.Config{
		Web: web, Login: login.Guest{}, Store: store.At("raid.db"),
		Routes: map[string]http.Handler{"POST /shop/pay": http.HandlerFunc(shop.Pay)},
	}
}

// raid holds declarations. All state is in the tables and the store.
type raid struct {
	// The camp is the room "main", and each match has a room of its own.
	game, camp, match *deemster.Game

	accounts  *deemster.Table[Account]
	news      *deemster.Event[News]
	names     *deemster.Records[Name]
	ladder    *deemster.Leaderboard[Entry]
	queue     *deemster.Queue[Rated]
	rounds    *deemster.Properties[Round]
	raiders   *deemster.Table[Raider]
	crates    *deemster.Table[Crate]
	purchases *deemster.Job[Purchase, Verified]
}

func newRaid(shopURL string) *raid {
	game := deemster.NewGame("raid")
	game.DeclareRooms(deemster.RoomKind{Name: "match", Seats: 2 * teamSize, TravelOnly: true})
	r := &raid{game: game, camp: game.In("main"), match: game.In("match")}
	r.declareAccounts()
	r.declareNames()
	r.declareLadder()
	r.declareDaily()
	r.declareCrafting()
	r.declareShop(shopURL)
	r.declareGifts()
	r.declareParties()
	r.declareQueue()
	r.declareField()
	r.declareRounds()
	r.declareBans()
	return r
}
