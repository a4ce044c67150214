//go:build trial

package main

import (
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster/internal/cli/bots"
	"github.com/deemster/deemster/internal/protocol/godot/wire"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/guardtest"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/transport/link"
)

const pageScores = `document.getElementById("scores").textContent`

func TestWineRunsTheStarter(t *testing.T) {
	pc, home, address := newPC(t), t.TempDir(), porttest.Address(t)
	dir := filepath.Join(home, "Zoë's games #1", "Gold-rush")
	if out, err := run(t, "new", dir, "--library", "../.."); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	devGame{t: t, dir: dir}.edit("game.go", "chestSize = 1.2", "chestSize = 99")
	goRoot := filepath.Join(pc.programs, "go")
	runIn(t, dir, "env", "GOROOT="+goRoot, "GOOS=windows", "CGO_ENABLED=0", goRoot+"/bin/go", "build", "-o", "server.exe")
	serve := func(args ...string) *windowsProcess {
		return pc.start(t, dir, onWindows(dir, "server.exe"), append([]string{"--listen", address}, args...)...)
	}

	// A page plays over WebSocket, and Godot over UDP.
	server := serve()
	server.await("Play in a browser at", 1)
	godot := enginetest.Start(t, filepath.Join(dir, "godot"), address)
	page := openNewGame(t, address)
	page.KeyDown("KeyD")
	page.Wait(`room.mine("Hunter").state.pos.x === 22`)
	page.KeyUp("KeyD")
	page.Press("Space")
	godot.Wait(`": 1" in scene.get_node("Scores").text`)
	godot.Do(`Input.action_press("left")`)
	godot.Wait(`scene.room.my_hunter().state.pos.x == 0.0`)
	godot.Stop()
	serve("--store", "other.db").fail("--listen")
	playWithBots(t, pc, address)
	server.pressCtrlC()

	wantScoreKept := func(server *windowsProcess) {
		server.await("Play in a browser at", 1)
		page.Reload()
		page.Wait(pageScores + `.includes("You: 1")`)
	}
	server = serve()
	wantScoreKept(server)
	server.pressCtrlC()

	saves, copied := onWindows(dir, "Gold-rush.db"), onWindows(dir, "a copy.db")
	writeText(t, filepath.Join(dir, "backup.json"), "\ufeff"+pc.deemster(t, home, "store", "export", "--store", saves))
	saveAsNotepad(t, dir, "backup.json")
	pc.deemster(t, dir, "store", "import", `.\backup.json`, "--store", copied)
	server = serve("--store", copied)
	wantScoreKept(server)
	if list := pc.deemster(t, dir, "store", "list", "--store", copied); !strings.Contains(list, "guest") {
		t.Errorf("beside the server, the list of saves is:\n%s", list)
	}
	pc.start(t, dir, "cmd", "/c", "del a*.db* & move a*.db elsewhere.db & exit 0").succeed()
	if files, _ := filepath.Glob(filepath.Join(dir, "a copy.db*")); len(files) != 3 {
		t.Errorf("the store counts on its open files staying, and there are %q", files)
	}
	server.kill()
	wantScoreKept(serve("--store", copied))
}

// It follows the starter's test, whose build leaves little for the slower compiler under Wine.
func TestWineMakesAGameAndRebuildsIt(t *testing.T) {
	pc, home, address := newPC(t), t.TempDir(), porttest.Address(t)
	clone, _ := filepath.Abs("../..")
	pc.deemster(t, home, "new", `Zoë's games #1\Gold-rush`, "--library", onWindows(clone))
	dir := filepath.Join(home, "Zoë's games #1", "Gold-rush")
	source := devGame{t: t, dir: dir}
	source.edit("game.go", "chestSize = 1.2", "chestSize = 99") // so every dig finds it
	saveAsNotepad(t, dir, "*.go", "go.mod", "web/*", "godot/*.gd")

	pc.deemster(t, home, "gen", onWindows(dir))
	wantTemplateTypes(t, dir)

	dev := pc.start(t, dir, pc.command(), "dev", "--", "--listen", address)
	dev.await("Play in a browser at", 1)
	page := openNewGame(t, address)
	page.Press("Space")
	page.Wait(pageScores + `.includes("You: 1")`)
	source.edit("game.go", "me.Score++", "me.Scor++")
	dev.await("me.Scor undefined", 1)
	page.Wait(`document.getElementById("deemster-dev-error").textContent.includes("me.Scor undefined")`)
	source.edit("web/index.html", "<title>", "<title>New ")
	source.edit("game.go", "me.Scor++", "me.Score++")
	dev.await("Play in a browser at", 2)
	page.Wait(`document.title.startsWith("New") && ` + pageScores + `.includes("You: 1")`)
	dev.pressCtrlC()
}

func playWithBots(t *testing.T, pc pc, address string) {
	for _, scheme := range []string{"", "ws://"} {
		var summary bots.Summary
		out := pc.deemster(t, pc.programs, "bots", scheme+address, "-n", "3", "--duration", "4s", "--json")
		if err := json.Unmarshal([]byte(out), &summary); err != nil || summary.Peak != 3 || summary.RoundTrip.Samples == 0 {
			t.Errorf("the bots at %s%s: %v\n%s", scheme, address, err, out)
		}
	}
}

// childCommand returns a shell's word for child.exe, in a folder whose name needs quotes.
func childCommand(t *testing.T, pc pc) string {
	dir := filepath.Join(t.TempDir(), "Program Files (x86)")
	if err := os.Symlink(pc.programs, dir); err != nil {
		t.Fatal(err)
	}
	return `"` + onWindows(dir, "child.exe") + `"`
}

func awaitNoChild(t *testing.T, pc pc) {
	t.Helper()
	for began := time.Now(); pc.children(t) > 0; {
		if time.Since(began) > 30*time.Second {
			t.Fatal("a child process has outlived the command")
		}
	}
}

func TestWineRunsAGateway(t *testing.T) {
	pc, dir, address := newPC(t), filepath.Join(t.TempDir(), "my world"), porttest.Address(t)
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	writeText(t, filepath.Join(dir, "player_def.json"), "\ufeff"+readText(t, "../../examples/frontier/player_def.json"))
	saveAsNotepad(t, dir, "*.json")
	serve := func() *windowsProcess {
		gateway := pc.start(t, pc.programs, pc.command(), "serve", onWindows(dir),
			"--listen", address, "--worker-listen", "127.0.0.1:0", "--run", childCommand(t, pc), "--count", "2")
		gateway.await("Players connect", 1)
		gateway.await("worker joined", 2)
		return gateway
	}

	gateway := serve()
	gateway.await("the world is new", 1)
	playWithBots(t, pc, address)
	gateway.await("the worker has a body", 6)
	gateway.pressCtrlC()
	awaitNoChild(t, pc)

	gateway = serve()
	playWithBots(t, pc, address)
	if strings.Contains(gateway.text(), "the world is new") {
		t.Error("the world was not saved")
	}
	gateway.kill()
	awaitNoChild(t, pc)
}

// inbox is what a stock client has heard.
type inbox []string

func (i *inbox) Receive(message []byte) { *i = append(*i, string(message)) }
func (i *inbox) Closed(string)          {}

// sendThroughGuard joins, and sends a text that the stand-in host either obeys or sends back.
func sendThroughGuard(t *testing.T, address, text string, done func(echoed bool) bool) {
	t.Helper()
	crowd, err := guardtest.NewCrowd(netip.MustParseAddrPort(address))
	if err != nil {
		t.Fatal(err)
	}
	defer crowd.Close()
	var heard inbox
	message := wire.AppendRaw(nil, []byte(text))
	crowd.Dial(uint32(2+len(text)), &heard).Send(0, link.Reliable, message)
	for began := time.Now(); !done(slices.Contains(heard, string(message))); crowd.Turn(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("nothing came of %q", text)
		}
	}
}

func TestWineRunsAGuard(t *testing.T) {
	pc, address := newPC(t), porttest.Address(t)
	everywhere := strings.TrimPrefix(address, "127.0.0.1") // as in the README, so it checks that its host is private
	start := func(hostAt string) *windowsProcess {
		return pc.start(t, pc.programs, pc.command(), "guard", "--listen", everywhere,
			"--run", childCommand(t, pc)+" -as-guarded-host "+hostAt)
	}
	echoed := func(echoed bool) bool { return echoed }

	guard := start("127.0.0.1:%DEEMSTER_HOST_PORT%")
	guard.await("Players connect", 1)
	sendThroughGuard(t, address, "hello", echoed)
	sendThroughGuard(t, address, "say on the host's console", func(bool) bool { return strings.Contains(guard.text(), "on the host's console") })
	guard.pressCtrlC()
	awaitNoChild(t, pc)

	guard = start("127.0.0.1:{port}")
	guard.await("Players connect", 1)
	if count := pc.children(t); count != 1 {
		t.Errorf("there are %d hosts", count)
	}
	guard.kill()
	awaitNoChild(t, pc)

	start(":{port}").fail("can be reached from outside")
	awaitNoChild(t, pc)
	pc.start(t, pc.programs, pc.command(), "guard", "--listen", address, "--host", porttest.Address(t)).fail("nothing listens")
}
