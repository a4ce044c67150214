// Arena hosts a team action game for the Godot client in ./godot and the page in ./web. Each file is one domain:
// its tables, its requests, its rules, and their bindings to the Godot client's autoload of the same name.
package main

import (
	"embed"
	"flag"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/godot"
)

//go:generate go run ../../cmd/deemster godot import godot -o godot.json
//go:embed godot.json
var manifest []byte

//go:generate go run ../../cmd/deemster gen --wasm web/steps.wasm
//go:embed web
var web embed.FS

const tickRate = 60

func main() {
	a := newArena()
	flag.IntVar(&a.capacity, "max-players", maxPlayers, "the `number` of players that the room takes")
	config := a.config()
	config.Listen = ":7500"
	deemster.Main(a.game, config)
}

func (a *arena) config() deemster.Config {
	return deemster.Config{Godot: a.project, Native: true, Web: web}
}

// arena holds declarations. All state is in the tables, where a transaction can undo it.
type arena struct {
	game    *deemster.Game
	project *godot.Project
	level   *godot.Level[geom.Vec2]
	// capacity is the most players.
	capacity int

	members   *deemster.Table[Member]
	matches   *deemster.Table[Match]
	records   *deemster.Table[Record]
	fighters  *deemster.Table[Fighter]
	healths   *deemster.Table[Health]
	energies  *deemster.Table[Energy]
	abilities *deemster.Table[Abilities]
	items     *deemster.Table[Item]
	loadouts  *deemster.Table[Loadout]
	wallets   *deemster.Table[Wallet]
	pickups   *deemster.Table[Pickup]
	offers    *deemster.Table[Offer]
	voices    *deemster.Table[Voice]

	steers   *deemster.Request[Steer]
	hits     *deemster.Event[Hit]
	lines    *deemster.Event[Line]
	restocks *deemster.Timer[Pickup]
}

func newArena() *arena {
	a := &arena{game: deemster.NewGame("arena"), project: godot.NewProject(manifest), capacity: maxPlayers}
	a.game.SetTickRate(tickRate)
	a.level = godot.Level2D(a.project, "res://world/level.tscn")
	godot.Event[deemster.Kicked](a.project.Node("Net").RPC("_notify_kicked"))
	godot.Event[deemster.Notice](a.project.Node("Net").RPC("_notify_refused"))

	// Join hooks and ticks run in this order.
	a.declareScenery()
	a.declareLobby()
	a.declareMatch()
	a.declareMovement()
	a.declareHealth()
	a.declareEnergy()
	a.declareAbilities()
	a.declareInventory()
	a.declareShop()
	a.declarePickups()
	a.declareTrade()
	a.declareCombat()
	a.declareDarts()
	a.declareChat()
	a.declareCosmetics()
	return a
}

// perPlayer declares a table in which each player has one row, from joining to leaving.
func perPlayer[T any](game *deemster.Game, first T) *deemster.Table[T] {
	table := deemster.Declare[T](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		table.SpawnAvatar(tx, peer, first)
		return nil
	})
	return table
}

// player is a player's rows, ready to edit, for the rules that span domains.
type player struct {
	peer deemster.Peer
	*Member
	*Record
	*Fighter
	*Health
	*Energy
	*Abilities
	*Loadout
	*Wallet
}

func (a *arena) player(tx *deemster.Tx, peer deemster.Peer) (player, error) {
	p := player{peer: peer}
	err := check.All(
		edit(tx, peer, a.members, &p.Member),
		edit(tx, peer, a.records, &p.Record),
		edit(tx, peer, a.fighters, &p.Fighter),
		edit(tx, peer, a.healths, &p.Health),
		edit(tx, peer, a.energies, &p.Energy),
		edit(tx, peer, a.abilities, &p.Abilities),
		edit(tx, peer, a.loadouts, &p.Loadout),
		edit(tx, peer, a.wallets, &p.Wallet),
	)
	return p, err
}

func edit[T any](tx *deemster.Tx, peer deemster.Peer, table *deemster.Table[T], row **T) (err error) {
	*row, err = table.Avatar(tx, peer)
	return err
}
