// Shooter hosts a co-op shooter for the stock Godot client in ./godot and the page in ./web. Every rule runs here.
package main

import (
	"embed"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/godot"
)

//go:generate go run ../../cmd/deemster godot import godot -o godot.json
//go:embed godot.json
var manifest []byte

//go:embed web
var web embed.FS

func main() {
	deemster.Main(newShooter().game, deemster.Config{Listen: ":7500", Godot: bind(manifest), Native: true, Web: web})
}

// bind says which scene stands for each table, and which RPC for each request.
func bind(manifest []byte) *godot.Project {
	project := godot.NewProject(manifest)
	godot.Spawn[Player](project, "res://player.tscn").NamedByOwner("").OwnerAuthority(".").OwnerPicksStart()
	godot.Spawn[Enemy](project, "res://enemy.tscn")
	godot.Spawn[Bullet](project, "res://bullet.tscn")
	godot.Request[Shoot](project.Node("Main").RPC("request_shoot"))
	godot.Event[deemster.Notice](project.Node("Main").RPC("show_refusal"))
	godot.Event[deemster.Kicked](project.Node("Main").RPC("warn_of_closing"))
	return project
}
