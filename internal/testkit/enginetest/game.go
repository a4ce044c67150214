package enginetest

import (
	_ "embed"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

//go:embed remote.gd
var remoteScript []byte

// Godot is a running game. Its methods fail the test that started it, so call them from that test's
// goroutine.
type Godot struct {
	t        testing.TB
	process  *process
	remote   net.Conn
	expected []string
	added    int
}

// Start plays a project headless at 60 frames a second at most, with its autoloads and its main scene,
// and returns once they are ready. The game finds userArgs in OS.get_cmdline_user_args().
//
// The game is stopped when the test ends, and the test fails if it logged an error that
// [Godot.AllowErrors] does not cover.
func Start(t testing.TB, projectDir string, userArgs ...string) *Godot {
	t.Helper()
	return start(t, copyProject(t, projectDir), nil, []string{"--headless"}, userArgs)
}

func start(t testing.TB, project string, env, flags, userArgs []string) *Godot {
	t.Helper()
	script := filepath.Join(t.TempDir(), "remote.gd")
	must(t, os.WriteFile(script, remoteScript, 0o600))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)

	env = append(env, "ENGINETEST_REMOTE="+listener.Addr().String())
	args := slices.Concat(flags, []string{"--max-fps", "60", "--path", project, "-s", script, "--"}, userArgs)
	g := &Godot{t: t, process: launch(t, Path(t), env, args)}
	go func() {
		select {
		case <-g.process.exited:
		case <-time.After(patience):
		}
		_ = listener.Close()
	}()
	g.remote, err = listener.Accept()
	if err != nil {
		t.Fatalf("Godot did not start:\n%s", g.Log())
	}
	t.Cleanup(func() {
		g.Stop()
		if unexpected := slices.DeleteFunc(g.Errors(), g.allowed); len(unexpected) > 0 {
			t.Errorf("Godot logged %d errors, the first being %q:\n%s", len(unexpected), unexpected[0], g.tail())
		}
	})
	g.Do("pass")
	return g
}

// Stop quits the game as closing its window would, and waits until it has gone. It may be called twice.
func (g *Godot) Stop() {
	g.t.Helper()
	_ = g.remote.Close() // the engine quits when its remote goes, even if the test binary crashed
	select {
	case <-g.process.exited:
	case <-time.After(patience):
		g.Kill()
		g.t.Errorf("Godot did not quit:\n%s", g.tail())
	}
}

// Kill ends the game without letting it say goodbye, as a power cut would.
func (g *Godot) Kill() { g.process.kill() }

// Log returns all that the game has printed.
func (g *Godot) Log() string { return g.process.log() }

// tail is as much of the log as a failure should show: a game can log an error on every frame.
func (g *Godot) tail() string {
	const keep = 60
	lines := strings.Split(g.Log(), "\n")
	if len(lines) > 2*keep {
		lines = slices.Concat(lines[:keep], []string{"[...]"}, lines[len(lines)-keep:])
	}
	return strings.Join(lines, "\n")
}

// Errors returns the ERROR and SCRIPT ERROR lines logged so far, allowed or not, and any crash.
func (g *Godot) Errors() []string {
	var lines []string
	for line := range strings.Lines(g.Log()) {
		kind, _, _ := strings.Cut(line, ":")
		if slices.Contains([]string{"ERROR", "SCRIPT ERROR", "USER ERROR", "USER SCRIPT ERROR", "handle_crash"}, kind) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// AllowErrors keeps errors that contain one of the fragments from failing the test. The empty
// fragment allows them all.
func (g *Godot) AllowErrors(fragments ...string) { g.expected = append(g.expected, fragments...) }

func (g *Godot) allowed(line string) bool {
	return slices.ContainsFunc(g.expected, func(fragment string) bool { return strings.Contains(line, fragment) })
}
