package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster/internal/serve/status"
	"github.com/deemster/deemster/internal/testkit/enginetest"
)

// asCommand has the test's own program be the deemster command, which spares a link.
const asCommand = "TEST_AS_DEEMSTER"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	if err := os.Setenv(status.Variable, statusKey); err != nil { // for all tests, since they run in parallel
		panic(err)
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An editor has a copy of the duel open. With $DOCK_PICTURES it has a window, and saves pictures of that in the folder.
type editor struct {
	*enginetest.Godot
	t       *testing.T
	project string
}

const theDock = `root.find_children("Deemster", "MarginContainer", true, false).back()`

const findDock = `
	vars.dock = ` + theDock + `
	vars.server = vars.dock.server
	vars.importer = vars.dock.importer
	var plugin = EditorPlugin.new()
	plugin.make_bottom_panel_item_visible(vars.dock)
	plugin.free()`

func openEditor(t *testing.T) editor {
	project := filepath.Join(t.TempDir(), "Zoë's $games", "my duel")
	must(t, os.CopyFS(project, os.DirFS("../../examples/duel/godot")))
	must(t, os.RemoveAll(filepath.Join(project, ".godot")))
	if out, err := run(t, "godot", "addon", project); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	godot := filepath.Join(t.TempDir(), "the engine's $name")
	must(t, os.Symlink(enginetest.Importer(t), godot))
	e := editor{enginetest.StartEditor(t, project, os.Getenv("DOCK_PICTURES") != "", asCommand+"=1", "GODOT="+godot), t, project}
	e.Wait(theDock)
	e.setCommand(filepath.Join(project, "not there"))
	e.Do(findDock)
	return e
}

func (e editor) setCommand(path string) {
	e.Do(fmt.Sprintf(`EditorInterface.get_editor_settings().set_setting("deemster/command/path", %q)`, path))
}

func (e editor) picture(name string) {
	if folder := os.Getenv("DOCK_PICTURES"); folder != "" {
		e.Do("for i in 10:\n\tawait get_tree().process_frame\nEditorInterface.get_base_control().queue_redraw()")
		e.Screenshot(filepath.Join(folder, name+".png"))
	}
}

func (e editor) text(expr string) string { return e.Eval(expr).(string) }

// click chooses the finding that has a text.
func (e editor) click(text string) {
	e.t.Helper()
	e.Do(fmt.Sprintf(`
		var item = vars.importer.findings.get_root()
		while %q not in item.get_text(0):
			item = item.get_next_in_tree()
		item.select(0)`, text))
}

const openScript = "EditorInterface.get_script_editor().get_current_editor().get_base_editor()"

const anyPorts = "--listen 127.0.0.1:0 --admin 127.0.0.1:0"

// start presses Start, and returns the players' address and the server's process.
func (e editor) start(flags string) (address string, pid int) {
	e.t.Helper()
	e.Do(fmt.Sprintf("vars.server.flags.text = %q\nvars.server.button.pressed.emit()", flags))
	e.Wait(`vars.server.status.text != "Starting..."`)
	address, running := strings.CutPrefix(e.text("vars.server.status.text"), "Running. Players join at ")
	if !running {
		e.t.Fatalf("%s\n%s", address, e.text("vars.server.output.get_parsed_text()"))
	}
	e.EvalInto("vars.server.task._pid", &pid)
	return address, pid
}

// awaitExit takes a zombie for gone, since nothing may be left to wait for it.
func awaitExit(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		for end := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
			state, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if err != nil || strings.Contains(string(state), "(zombie)") {
				break
			}
			if time.Now().After(end) {
				t.Fatalf("a process runs on:\n%s", state)
			}
		}
	}
}

func TestTheDockInTheEditor(t *testing.T) {
	t.Parallel()
	e := openEditor(t)

	// Without the command, or with another program in its place.
	e.Wait("vars.dock.missing.is_visible_in_tree() and not vars.server.is_visible_in_tree()")
	e.picture("missing")
	other, err := exec.LookPath("false")
	must(t, err)
	e.setCommand(other)
	e.Wait(`vars.server.is_visible_in_tree() and "does not answer" in vars.server.description.text`)
	self, err := os.Executable()
	must(t, err)
	command := filepath.Join(t.TempDir(), "deemster 2")
	must(t, os.Symlink(self, command))
	e.setCommand(command)
	e.Wait(`"A guard" in vars.server.description.text and vars.server.learn.visible`)

	// The import.
	e.Do("vars.importer.button.pressed.emit()\nassert(vars.importer.button.disabled)")
	e.Wait("not vars.importer.button.disabled")
	if readText(t, e.project, "godot.json") != readText(t, "../../examples/duel/godot.json") {
		t.Error("the manifest is not the duel's")
	}
	e.Wait(`vars.importer.findings.get_root().get_child(1).get_children().map(func(file): return file.get_text(0)) == ["res://player.tscn"]`)
	e.click("position: Vector2")
	e.Wait(`EditorInterface.get_selection().get_selected_nodes()[0] is MultiplayerSynchronizer`)
	e.Do(findDock) // the Replication panel has taken its place
	e.click("shoot(")
	e.Wait(fmt.Sprintf(`"func shoot(" in %s.get_line(%[1]s.get_caret_line())`, openScript))

	// Start saves a script. A server that cannot start says why, in plain text.
	e.Do(openScript + `.text += "# edited"`)
	e.Do(`vars.server.flags.text = "--[b]bold[/b]"` + "\nvars.server.button.pressed.emit()")
	e.Wait(`vars.server.button.text == "Start" and "unknown flag: --[b]bold[/b]" in vars.server.status.text`)
	e.Wait(`"unknown flag: --[b]bold[/b]" in vars.server.output.get_parsed_text()`)
	if !strings.Contains(readText(t, e.project, "player.gd"), "# edited") {
		t.Error("the script was not saved")
	}

	// A guard learns from a player, and Stop lets it write the rules, though another child of the editor holds its pipes.
	e.Do("vars.server.learn.button_pressed = true")
	address, _ := e.start(anyPorts)
	e.Do(`vars.game = OS.create_process("sleep", ["120"])`)
	page, err := http.Get(e.text("vars.server.inspector_url"))
	must(t, err)
	must(t, page.Body.Close())
	if page.StatusCode != http.StatusOK || e.Eval("vars.server.inspector.disabled") == true {
		t.Errorf("the inspector answers %s, or its button is off", page.Status)
	}
	player := enginetest.Start(t, "../../examples/duel/godot", "--join="+address)
	player.Wait(`scene.has_node("Players/%d" % multiplayer.get_unique_id())`)
	player.Do(`
		scene.get_node("Bullets").child_entered_tree.connect(func(_bullet): vars.shot = true)
		scene.get_node("Players/%d" % multiplayer.get_unique_id()).shoot.rpc_id(1, Vector2.RIGHT)`)
	player.Wait("vars.shot")
	e.Wait(`"has joined" in vars.server.output.get_parsed_text()`)
	e.picture("guard")
	player.Stop()
	e.Do("vars.server.button.pressed.emit()")
	e.Wait(`vars.server.status.text == "Stopped." and vars.server.inspector.disabled`)
	e.Do("OS.kill(vars.game)")
	e.Wait(`"with rules.json" in vars.server.description.text and not vars.server.learn.visible`)
	if rules := readText(t, e.project, "rules.json"); !strings.Contains(rules, `"shoot"`) {
		t.Errorf("the rules are:\n%s", rules)
	}

	// A gateway and its worker end with the plug-in, and then with the editor.
	must(t, os.Mkdir(filepath.Join(e.project, "defs"), 0o700))
	writeText(t, filepath.Join(e.project, "defs", "player_def.json"), `{"channels": []}`)
	for _, end := range []func(){func() { e.Do(`EditorInterface.set_plugin_enabled("deemster", false)`) }, e.Stop} {
		e.Do("if not EditorInterface.is_plugin_enabled(\"deemster\"):\n\tEditorInterface.set_plugin_enabled(\"deemster\", true)")
		e.Do(findDock)
		address, gateway := e.start(anyPorts + ` --worker-listen 127.0.0.1:0 --run 'echo $$ >worker; echo it works; exec sleep 120'`)
		e.Wait(`"A gateway" in vars.server.description.text and "\nit works" in vars.server.output.get_parsed_text()`)
		conn, err := net.Dial("tcp", address)
		must(t, err)
		worker, err := strconv.Atoi(strings.TrimSpace(readText(t, e.project, "worker")))
		must(t, errors.Join(err, conn.Close()))
		log := filepath.Join(e.project, "defs", "world.db-wal")
		_, err = os.Stat(log)
		must(t, err)
		end()
		awaitExit(t, gateway, worker)
		if _, err := os.Stat(log); err == nil {
			t.Error("the store was not closed")
		}
	}
}

const statusKey = "FOR-THE-DOCK"

// wantDockEvents takes what "deemster dev" has printed under statusKey, and the starts of the events that the dock has to make of it.
func wantDockEvents(t *testing.T, output string, wanted ...string) {
	events := ""
	for line := range strings.SplitSeq(output, "\n") {
		if _, kind, text := status.Cut(line, statusKey); kind != "" {
			events += "\n" + string(kind) + " " + text
		}
	}
	for _, want := range wanted {
		if !strings.Contains(events, "\n"+want) {
			t.Errorf("the dock is not told %q, but only:%s", want, events)
		}
	}
}

func TestAddonEnablesItselfAndLosesNothing(t *testing.T) {
	const ours, other = `"res://addons/deemster/plugin.cfg"`, `"res://addons/other/plugin.cfg"`
	project := t.TempDir()
	if _, err := run(t, "godot", "addon", project); err == nil || !strings.Contains(err.Error(), "not a Godot project") {
		t.Errorf("in an empty folder: %v", err)
	}
	for before, want := range map[string]string{
		"[a]\nenabled=true\n": "[a]\nenabled=true\n\n[editor_plugins]\n\nenabled=PackedStringArray(" + ours + ")\n",
		"[editor_plugins]\nenabled=PackedStringArray()\n[b]\n":             "[editor_plugins]\nenabled=PackedStringArray(" + ours + ")\n[b]\n",
		"[editor_plugins]\r\nenabled=PackedStringArray(" + other + ")\r\n": "[editor_plugins]\r\nenabled=PackedStringArray(" + ours + ", " + other + ")\r\n",
	} {
		writeText(t, filepath.Join(project, "project.godot"), before)
		for range 2 {
			if _, err := run(t, "godot", "addon", project); err != nil || readText(t, project, "project.godot") != want {
				t.Errorf("%v: %q became %q", err, before, readText(t, project, "project.godot"))
			}
		}
	}
	if !strings.Contains(readText(t, "../../internal/cli/scaffold/template/godot/project.godot"), ours) {
		t.Error("a new game does not enable the plug-in")
	}

	room := filepath.Join(project, "addons", "deemster", "room.gd")
	original := readText(t, room)
	writeText(t, room, "mine")
	if _, err := run(t, "godot", "addon", project); err == nil || !strings.Contains(err.Error(), "--replace") || readText(t, room) != "mine" {
		t.Errorf("with a changed copy: %v", err)
	}
	if _, err := run(t, "godot", "addon", project, "--replace"); err != nil || readText(t, room) != original {
		t.Errorf("with --replace: %v", err)
	}
}
