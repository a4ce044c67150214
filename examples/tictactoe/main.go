// Tictactoe serves noughts and crosses to browsers. With --host, one player sits at the server's own terminal.
package main

import (
	"embed"
	"flag"
	"log/slog"
	"net/netip"

	"github.com/deemster/deemster"
)

//go:embed web
var web embed.FS

func main() {
	host := flag.Bool("host", false, "play in this terminal")
	local := new(deemster.Local)
	deemster.Main(newGame(), deemster.Config{Listen: ":7500", Web: web, Local: local, OnListen: func(netip.AddrPort) {
		if *host {
			slog.SetLogLoggerLevel(slog.LevelError) // keeps joins and refusals from scrolling the board away
			go playInTerminal(local)
		}
	}})
}
