package deemster_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/deemster/deemster"
)

func ExampleHandle() {
	type Wallet struct {
		Gold int `deemster:"see=owner,min=0,audit"`
	}
	type Give struct {
		To   deemster.Peer
		Gold int `deemster:"min=1,max=1000"`
	}

	game := deemster.NewGame("bank")
	wallets := deemster.Declare[Wallet](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		wallets.SpawnAvatar(tx, peer, Wallet{Gold: 100})
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Give) error {
		mine, err := wallets.Avatar(tx, from)
		if err != nil {
			return err
		}
		mine.Gold -= ask.Gold // an overdraft breaks min=0, which undoes the whole gift
		theirs, err := wallets.Avatar(tx, ask.To)
		if err != nil {
			return err
		}
		theirs.Gold += ask.Gold
		return nil
	}).Limit(5, time.Second).TellRefusals()

	fmt.Println(game.Check())
	// Output: <nil>
}

func ExampleGame_Check() {
	type Chest struct{ Items []string }

	game := deemster.NewGame("dungeon")
	deemster.Declare[Chest](game)
	fmt.Println(game.Check())
	// Output:
	// the game "dungeon" is declared wrongly:
	// Chest.Items: a write to a plain slice cannot be undone: use deemster.List[string]
}

func ExampleRefuse() {
	const soldOut deemster.Code = "sold_out"

	err := deemster.Refuse(soldOut, "item", "rope", "wanted", 2)
	fmt.Println(err)
	fmt.Println(errors.Is(err, soldOut))
	// Output:
	// sold_out item=rope wanted=2
	// true
}

func ExampleList() {
	bag := deemster.ListOf("rope", "lamp")
	before := bag
	bag.Set(0, "key")
	fmt.Println(before, bag)
	// Output: [rope lamp] [key lamp]
}
