package check_test

import (
	"fmt"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/geom"
)

func ExampleAll() {
	me, target, health, mana := geom.Vec2{}, geom.Vec2{X: 6, Y: 8}, 40, 10

	fmt.Println(check.All(check.Alive(health), check.Range(me, target, 12), check.Has(mana, 5)))
	fmt.Println(check.All(check.Alive(health), check.Range(me, target, 2), check.Has(mana, 5)))
	// Output:
	// <nil>
	// range distance=10 reach=2 slack=0.5
}

func ExampleSpend() {
	gold := 10
	fmt.Println(check.Spend(&gold, 7))
	fmt.Println(check.Spend(&gold, 7))
	// Output:
	// <nil>
	// resource have=3 cost=7
}

func ExampleLimitSpeed() {
	type Player struct {
		Pos   geom.Vec3 `deemster:"write=owner,position"`
		leash check.Leash[geom.Vec3]
	}

	game := deemster.NewGame("race")
	players := deemster.Declare[Player](game)
	check.LimitSpeed(players, check.Speed{Horizontal: 8, Vertical: 30}, func(p *Player) (*geom.Vec3, *check.Leash[geom.Vec3]) {
		return &p.Pos, &p.leash
	})
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		var player Player
		player.leash.Permit(tx, geom.BoxAt(geom.Vec3{}, geom.Vec3{X: 20, Y: 2, Z: 20})) // the client picks its start
		players.SpawnAvatar(tx, peer, player)
		return nil
	})

	fmt.Println(game.Check())
	// Output: <nil>
}
