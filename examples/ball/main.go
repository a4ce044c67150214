// Ball is a shared host: whoever grabs the ball simulates it in their browser, and the server does so in between.
package main

import (
	"embed"

	"github.com/deemster/deemster"
)

//go:embed web
var web embed.FS

func main() { deemster.Main(newGame(), deemster.Config{Listen: ":7500", Web: web}) }
