package main

import (
	"os"
	"strings"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/cli/typegen"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/testkit/dotnettest"
	"github.com/deemster/deemster/internal/testkit/roomtest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

// A console is a player in the C# program.
type console struct {
	*dotnettest.Process
	t *testing.T
}

// shows reads the next board that the program prints, and compares it as the page's method does.
func (c console) shows(board, situation string) {
	c.t.Helper()
	printed := c.Expect(" ") + c.Expect(" ") + c.Expect(" ")
	got := strings.Map(func(r rune) rune {
		switch {
		case r == 'X' || r == 'O':
			return r
		case r >= '1' && r <= '9':
			return '.'
		}
		return -1
	}, printed)
	if said := c.Expect("You are O."); got != board || said != situation {
		c.t.Fatalf("the console shows %s and says %q, want %s and %q", got, said, board, situation)
	}
}

func readCSharp(t *testing.T) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	for _, name := range []string{"Program.cs", "GameTypes.cs"} {
		text, err := os.ReadFile("csharp/" + name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = text
	}
	return files
}

func TestTheCSharpTypesAreTheGames(t *testing.T) {
	t.Parallel()
	game := newGame()
	if err := game.Check(); err != nil {
		t.Fatal(err)
	}
	fresh, err := typegen.CSharp(wire.DescribeSource(roomtest.Core(game)), "GameTypes")
	if err != nil || string(fresh) != string(readCSharp(t)["GameTypes.cs"]) {
		t.Errorf("renew them with: deemster gen examples/tictactoe --cs examples/tictactoe/csharp/GameTypes.cs (%v)", err)
	}
}

// The console prints a board at each change and at no other time, so a refused move that changed anything would put it out of step.
func TestACSharpConsolePlaysABrowser(t *testing.T) {
	t.Parallel()
	program := dotnettest.Compile(t, readCSharp(t))
	server := servetest.Start(t, newGame(), deemster.Config{Web: web})
	x := open(t, "http://"+server.Addr.String())
	o := console{dotnettest.DotNet.Launch(t, program, server.Addr.String()), t}
	bothShow := func(board, situation string) {
		t.Helper()
		x.shows(board)
		o.shows(board, situation)
	}
	consoleRefused := func(cell int, why, board string) {
		t.Helper()
		o.Send(cell)
		o.Expect(why)
		x.shows(board)
	}
	pageRefused := func(cell int, why, board string) {
		t.Helper()
		x.move(cell)
		x.says("refusal", why)
		x.shows(board)
	}

	bothShow(".........", "X to move.")
	consoleRefused(1, "It is not your turn.", ".........")
	x.play(1)
	bothShow("X........", "Your turn.")
	pageRefused(2, "It is not your turn.", "X........")
	consoleRefused(1, "That cell is taken.", "X........")
	o.Send(5)
	bothShow("X...O....", "X to move.")
	pageRefused(5, "That cell is taken.", "X...O....")
	x.play(2)
	bothShow("XX..O....", "Your turn.")
	o.Send(4)
	bothShow("XX.OO....", "X to move.")
	x.play(3)
	bothShow("XXXOO....", "X wins.")
	consoleRefused(6, "The game is over.", "XXXOO....")
	pageRefused(9, "The game is over.", "XXXOO....")

	o.Send("rematch")
	bothShow("XXXOO....", "O offers a rematch.")
	x.Click("#rematch")
	bothShow(".........", "Your turn.")
	o.Send("leave")
	if boards := strings.Count(o.Wait(), "You are O."); boards != 8 {
		t.Errorf("the console has printed %d boards, want 8", boards)
	}
	x.says("O", "Free seat")
}
