//go:build trial

package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// winePatience bounds each wait. It allows for a first build of the library, by Windows' own compiler.
const winePatience = 10 * time.Minute

// A pc is Wine, with the programs that "make trial-wine" has built for Windows.
type pc struct {
	wine string
	// programs has deemster.exe and child.exe, and Go in the folder go.
	programs string
	env      []string
}

// onWindows returns a path as Wine's programs see it.
func onWindows(path ...string) string {
	return "Z:" + strings.ReplaceAll(filepath.Join(path...), "/", `\`)
}

func newPC(t *testing.T) pc {
	p := pc{wine: os.Getenv("WINE"), programs: os.Getenv("WINDOWS_PROGRAMS")}
	if p.wine == "" || p.programs == "" {
		t.Fatal("run it with: make trial-wine")
	}
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	builds, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	p.env = append(os.Environ(),
		"WINEPREFIX="+filepath.Join(p.programs, "prefix"), "WINEDEBUG=-all", "LC_ALL=C.UTF-8",
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", // so it downloads nothing, and adds nothing to the desktop
		"WINEPATH="+onWindows(p.programs, "go", "bin"), "GOROOT="+onWindows(p.programs, "go"),
		"GOCACHE="+onWindows(builds), "GOMODCACHE="+onWindows(modules), "GOPROXY=off", "CGO_ENABLED=0")
	return p
}

func (p pc) command() string { return onWindows(p.programs, "deemster.exe") }

// A windowsProcess is killed when its test ends.
type windowsProcess struct {
	t   *testing.T
	cmd *exec.Cmd
	// output is a file, since Wine's own services would hold a pipe open.
	output string
	// status is set before ended is closed.
	ended  chan struct{}
	status error
}

func (p pc) start(t *testing.T, dir, program string, args ...string) *windowsProcess {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	ctx, cancel := context.WithTimeout(t.Context(), winePatience)
	cmd := exec.CommandContext(ctx, p.wine, append([]string{program}, args...)...)
	cmd.Dir = dir
	cmd.Env = p.env
	cmd.Stdout = output
	cmd.Stderr = output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	w := &windowsProcess{t: t, cmd: cmd, output: output.Name(), ended: make(chan struct{})}
	go func() {
		defer cancel()
		w.status = cmd.Wait()
		close(w.ended)
	}()
	t.Cleanup(func() {
		<-w.ended
		if t.Failed() {
			t.Logf("%s %q has printed:\n%s", program, args, w.text())
		}
	})
	return w
}

// deemster runs the command to its end, and returns what it has printed.
func (p pc) deemster(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return p.start(t, dir, p.command(), args...).succeed()
}

func (p pc) children(t *testing.T) int {
	t.Helper()
	return strings.Count(p.start(t, p.programs, "tasklist").succeed(), "child.exe")
}

func (w *windowsProcess) text() string { return readText(w.t, w.output) }

func (w *windowsProcess) await(text string, times int) {
	w.t.Helper()
	for ended := false; strings.Count(w.text(), text) < times; {
		if ended {
			w.t.Fatalf("it has ended (%v) before it printed %q", w.status, text)
		}
		select {
		case <-w.ended:
			ended = true
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (w *windowsProcess) succeed() string {
	w.t.Helper()
	<-w.ended
	if w.status != nil {
		w.t.Fatal(w.status)
	}
	return w.text()
}

// fail waits for an end with an error that has the text.
func (w *windowsProcess) fail(text string) {
	w.t.Helper()
	select {
	case <-w.ended:
	case <-time.After(time.Minute):
		w.t.Fatalf("it runs on, and should end with %q", text)
	}
	if w.status == nil || !strings.Contains(w.text(), text) {
		w.t.Errorf("it has ended with %v, and should say %q", w.status, text)
	}
}

// pressCtrlC waits for a clean end. Wine makes the console's event of the signal.
func (w *windowsProcess) pressCtrlC() {
	w.t.Helper()
	if err := w.cmd.Process.Signal(os.Interrupt); err != nil {
		w.t.Fatal(err)
	}
	w.succeed()
}

func (w *windowsProcess) kill() {
	w.t.Helper()
	if err := w.cmd.Process.Kill(); err != nil {
		w.t.Fatal(err)
	}
	<-w.ended
}

// saveAsNotepad gives the files that match the patterns Windows' line endings.
func saveAsNotepad(t *testing.T, dir string, patterns ...string) {
	for _, pattern := range patterns {
		files, err := filepath.Glob(filepath.Join(dir, pattern))
		if len(files) == 0 {
			t.Fatal(errors.Join(err, errors.New("no file matches "+pattern)))
		}
		for _, file := range files {
			writeText(t, file, strings.ReplaceAll(readText(t, file), "\n", "\r\n"))
		}
	}
}
