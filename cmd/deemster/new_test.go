package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/browsertest"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/pagetest"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeText(t *testing.T, file, text string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// A devGame is a copy of a new game in which every dig finds the chest, under "deemster dev" until the test ends.
type devGame struct {
	t            *testing.T
	dir, address string
	// output is the file with what the command has printed, and ended gets its outcome.
	output string
	ended  chan error
	stop   func()
}

func developNewGame(t *testing.T, original string) devGame {
	ctx, stop := context.WithCancel(t.Context())
	g := devGame{t, filepath.Join(t.TempDir(), "a copy"), porttest.Address(t), filepath.Join(t.TempDir(), "output"), make(chan error, 1), stop}
	if err := os.CopyFS(g.dir, os.DirFS(original)); err != nil {
		t.Fatal(err)
	}
	g.edit("game.go", "chestSize = 1.2", "chestSize = 99")
	output, err := os.Create(g.output)
	if err != nil {
		t.Fatal(err)
	}
	root := newRoot()
	root.SetArgs([]string{"dev", g.dir, "--", "--listen", g.address})
	root.SetOut(output)
	root.SetErr(output)
	go func() { g.ended <- root.ExecuteContext(ctx) }()
	t.Cleanup(func() {
		if err := errors.Join(<-g.ended, output.Close()); err != nil || t.Failed() {
			t.Errorf("dev has ended with %v:\n%s", err, readText(t, g.output))
		}
	})
	g.await("Play in a browser at", 1)
	return g
}

// await has no deadline, since a build on a busy machine may take longer than a page would wait.
func (g devGame) await(line string, times int) {
	g.t.Helper()
	for text := ""; strings.Count(text, line) < times; text = readText(g.t, g.output) {
		unplanned := strings.Count(text, "when a file is saved") > strings.Count(text, "me.Holes undefined")
		if len(g.ended) > 0 || unplanned {
			g.t.Fatalf("it has not printed %q", line)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (g devGame) edit(file, old, replacement string) {
	g.t.Helper()
	text := readText(g.t, g.dir, file)
	if !strings.Contains(text, old) {
		g.t.Fatalf("%s lacks %q", file, old)
	}
	writeText(g.t, filepath.Join(g.dir, file), strings.Replace(text, old, replacement, 1))
}

func TestANewGameWorksOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my games", "Gold-rush_2")
	if out, err := run(t, "new", dir); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}

	t.Run("its own tests pass", func(t *testing.T) {
		t.Parallel()
		runIn(t, dir, "go", "test", "-vet=off", "-ldflags=-w")
		withNode, _ := filepath.Abs("../../tools/with-node")
		runIn(t, dir, withNode, "tsc")
	})

	t.Run("its types are what gen writes", func(t *testing.T) {
		if err := errors.Join(os.Remove(dir+"/web/game.d.ts"), os.Remove(dir+"/godot/game_room.gd")); err != nil {
			t.Fatal(err)
		}
		if out, err := run(t, "gen", dir); err != nil {
			t.Fatalf("%v:\n%s", err, out)
		}
		wantTemplateTypes(t, dir)
	})

	t.Run("two pages and Godot play it", func(t *testing.T) {
		t.Parallel()
		game := developNewGame(t, dir)
		address := game.address
		godot := enginetest.Start(t, filepath.Join(game.dir, "godot"), address)
		finder, rival := openNewGame(t, address), openNewGame(t, address)
		godot.Wait("scene.room.my_hunter() != null")
		peer := finder.Eval("room.peer")
		const me = `room.mine("Hunter").state`
		finder.KeyDown("KeyD")
		finder.KeyDown("ArrowUp")
		finder.Wait(me + ".pos.x === 22 && " + me + ".pos.y === 0")
		if code := finder.Eval(`room.ask("Dig", {at: {x: 1, y: 1}}).then((answer) => answer.code)`); code != "range" {
			t.Errorf("a dig from afar gave %v", code)
		}
		var place struct{ X, Y, Width float64 }
		finder.EvalInto(`document.querySelector("canvas").getBoundingClientRect().toJSON()`, &place)
		finder.MouseMove(place.X+place.Width*23/26, place.Y+place.Width*2.8/26) // 21 m across and 1 m down
		finder.MouseDown()
		finder.MouseUp()
		found := fmt.Sprintf(`room.all("Hunter").find((hunter) => hunter.owner === %v).state`, peer)
		rival.Wait(found + ".score === 1")
		godot.Wait(fmt.Sprintf(`"Player %v: 1" in scene.get_node("Scores").text and scene.get_node("Island/Holes").get_child(0).found`, peer))

		rival.Touch(200, 400)
		rival.Touch(140, 460)
		rival.Wait(me + ".pos.x === 0 && " + me + ".pos.y === 11")
		rival.Lift()
		rival.Touch(200, 400)
		rival.Lift()
		godot.Do(`Input.action_press("left")`)
		rival.Wait(fmt.Sprintf(`room.all("Hunter").find((hunter) => hunter.owner === %v).state.pos.x === 0`, godot.Eval("scene.room.peer")))
		godot.Do(`
			var space: InputEventKey = InputEventKey.new()
			space.physical_keycode = KEY_SPACE
			space.pressed = true
			root.push_input(space)`)
		rival.Wait("diggers.size === 3")
		godot.Do(`
			vars.told = []
			scene.room.status_changed.connect(func(_status): vars.told.append(scene.room.status_text))
			vars.refusals = []
			scene.room.on_notice.connect(func(notice): vars.refusals.append(notice.code))
			for double in [false, true]:
				var click: InputEventMouseButton = InputEventMouseButton.new()
				click.button_index = MOUSE_BUTTON_LEFT
				click.position = Vector2(950, 300)
				click.pressed = true
				click.double_click = double
				root.push_input(click, true)
			await scene.room.ask_dig(Vector2(22, 0))
			vars.said = scene.message.text`)
		godot.Wait(`vars.refusals == ["range", "range"] and "too far away" in vars.said`) // the click's, and the test's own

		asked := t.TempDir()
		gen := []string{"gen", "--server", address, "--ts", asked + "/web/game.d.ts", "--gd", asked + "/godot/game_room.gd",
			"--cs", asked + "/GameTypes.cs", "--namespace", "TreasureHunt"}
		if out, err := run(t, gen...); err != nil {
			t.Fatalf("%v:\n%s", err, out)
		}
		wantTemplateTypes(t, asked)
		for _, file := range []string{"clients/csharp/Deemster/Samples~/Unity/GameTypes.cs", "clients/csharp/Deemster/Samples~/Godot/GameTypes.cs"} {
			if readText(t, asked, "GameTypes.cs") != readText(t, "../..", file) {
				t.Errorf("renew the sample with: go run ./cmd/deemster gen internal/cli/scaffold/template --namespace TreasureHunt --cs %s", file)
			}
		}

		const scores, failure = `document.getElementById("scores").textContent`, `document.getElementById("deemster-dev-error")`
		finder.Reload()
		finder.Wait(scores + `.includes("You: 1")`)
		game.edit("game.go", "me.Score++", "me.Holes++")
		game.await("me.Holes undefined", 1)
		finder.Wait(failure + `.textContent.includes("me.Holes undefined") && ` + scores + `.includes("You: 1")`)
		game.edit("web/index.html", "<title>", "<title>New ")
		game.edit("game.go", "type Hunter struct {", "type Hunter struct {\nHoles int")
		game.await("Play in a browser at", 2)
		for _, page := range []*browsertest.Page{finder, rival} {
			page.Wait(`document.title.startsWith("New") && !` + failure + ` && ` + scores + `.match(/: 1/g).length === 3`)
		}
		if !strings.Contains(readText(t, game.dir, "web/game.d.ts"), "holes") || !strings.Contains(readText(t, game.dir, "godot/game_room.gd"), "holes") {
			t.Error("the clients' types were not renewed")
		}
		wantDockEvents(t, readText(t, game.output), "players "+address, "trouble ")

		finder.Do(`open("/")`)
		finder.Wait(`location.search === "?player=2"`)
		finder.Wait(scores + `.includes("You: 0") && ` + scores + `.match(/: 1/g).length === 3`)

		godot.Wait(`vars.told.any(func(text): return text.ends_with("Trying again…")) and scene.message.text == scene.HELP`)
		// A second copy of the scene shares user:// with the first, as a second window does.
		godot.Do(`
			vars.second = load("res://main.tscn").instantiate()
			root.add_child(vars.second)`)
		godot.Wait(`"You: 1" in vars.second.get_node("Scores").text and "You: 0" in scene.get_node("Scores").text`)

		game.stop()
		pagetest.KeepsTrying(rival)
	})
}

func wantTemplateTypes(t *testing.T, dir string) {
	for _, file := range []string{"web/game.d.ts", "godot/game_room.gd"} {
		if readText(t, dir, file) != readText(t, "../../internal/cli/scaffold/template", file) {
			t.Errorf("%s differs; renew it with: go run ./cmd/deemster gen internal/cli/scaffold/template", file)
		}
	}
}

func TestDevSaysWhenThereIsNoGame(t *testing.T) {
	if _, err := run(t, "dev", t.TempDir()); err == nil || !strings.Contains(err.Error(), "no Go game") {
		t.Error(err)
	}
}

// openNewGame opens a page at the size of a phone.
func openNewGame(t *testing.T, address string) *browsertest.Page {
	page := browsertest.Open(t, "http://"+address, browsertest.Viewport{Width: 390, Height: 700})
	page.AllowErrors("ERR_CONNECTION", "ERR_EMPTY_RESPONSE", "ERR_SOCKET", "WebSocket connection") // while the server restarts
	page.Do(`globalThis.room = (await import("./main.js")).room
		globalThis.diggers = new Set();
		room.on("event", (name, dug) => name === "Dug" && diggers.add(dug.by))`)
	page.Wait(`room.mine("Hunter")`)
	return page
}

func TestGenRefusesAndLosesNothing(t *testing.T) {
	dir := t.TempDir()
	mine, fresh := filepath.Join(dir, "mine.gd"), filepath.Join(dir, "fresh.d.ts")
	writeText(t, mine, "extends Node\n")
	for want, args := range map[string][]string{
		"use --server":         {"localhost:7000"},
		"no web or godot":      {dir},
		"left as it is":        {dir, "--gd", mine, "--ts", fresh},
		"mine.gd is not from":  {dir, "--cs", mine},
		"name the same file":   {dir, "--cs", fresh, "--ts", fresh},
		"the namespace":        {dir, "--cs", fresh, "--namespace", "my game"},
		"the same file":        {dir, "--gd", fresh, "--ts", fresh},
		"--schema\" failed in": {dir, "--ts", fresh},
		"not HOST:PORT":        {"--server", "no port", "--ts", fresh},
	} {
		if _, err := run(t, append([]string{"gen"}, args...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", args, err)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 || readText(t, mine) != "extends Node\n" {
		t.Errorf("the folder has changed: %v", files)
	}
}

func TestGenSpellsOutAServersControlCharacters(t *testing.T) {
	game := deemster.NewGame("rude")
	game.OnJoin(func(*deemster.Tx, deemster.Peer) error { return deemster.Code("go\x1b[2Jaway") })
	server := servetest.Start(t, game, deemster.Config{})
	_, err := run(t, "gen", "--server", server.Addr.String(), "--ts", filepath.Join(t.TempDir(), "game.d.ts"))
	if err == nil || !strings.Contains(err.Error(), `go\x1b[2Jaway`) {
		t.Errorf("%q", err)
	}
}
