//go:build unix

package main

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/serve/devmode"
)

// A closed terminal hangs up on the game too, and a killed "deemster dev" may take the game's output with it.
func TestAGameOfDevStopsCleanlyAndWaitsForNoMatch(t *testing.T) {
	if os.Getenv(devmode.Variable) != "" {
		game := deemster.NewGame("g")
		game.DeclareRooms(deemster.RoomKind{Name: "match"})
		tell := func(addr netip.AddrPort) { fmt.Fprintln(os.NewFile(3, "address"), addr) }
		deemster.Main(game, deemster.Config{Listen: "127.0.0.1:0", Drain: time.Hour, OnListen: tell})
		return
	}
	t.Parallel()
	output, outputEnd, err := os.Pipe()
	must(t, err)
	told, toldEnd, err := os.Pipe()
	must(t, err)
	defer told.Close()
	game := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	game.Env = append(game.Environ(), devmode.Variable+"=errors")
	game.Stdout, game.Stderr, game.ExtraFiles = outputEnd, outputEnd, []*os.File{toldEnd}
	input, err := game.StdinPipe()
	must(t, err)
	must(t, game.Start())
	must(t, outputEnd.Close())
	must(t, toldEnd.Close())
	var address string
	_, err = fmt.Fscanln(told, &address)
	must(t, err)

	player := client.New("g")
	player.Choose("match")
	must(t, player.Connect(address))
	defer player.Close()
	for player.Status() != client.Connected {
		if player.Status() == client.Closed {
			t.Fatal(player.Reason())
		}
		player.Update()
		time.Sleep(time.Millisecond)
	}

	must(t, output.Close())
	must(t, game.Process.Signal(syscall.SIGHUP))
	must(t, input.Close())
	ended := make(chan error)
	go func() { ended <- game.Wait() }()
	for {
		select {
		case err := <-ended:
			must(t, err)
			return
		case <-time.After(time.Millisecond):
			player.Update() // so that the match does not end for want of a player
		}
	}
}
