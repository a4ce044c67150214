// Ball is a shared host: whoever grabs the ball simulates it in their browser, and the server does so in between.
package main

import (
	"embed"
	"io/fs"

	"github.com/deemster/deemster"
)

//go:embed web
var files embed.FS

var web, _ = fs.Sub(files, "web") // fails only for a malformed name

func main() { deemster.Main(newGame(), deemster.Config{Web: web}) }
