// Package dotnettest runs the C# client's test program, clients/csharp/tests, under .NET or Mono.
//
// [Runtime.Test] runs its [Test] methods. [Runtime.Run] runs a [Scenario] method to its end, and [Runtime.Start] hands
// back one that is running, to exchange lines with. The program is built once. The runtimes come from
// tools/with-dotnet and tools/install-mono; a test that cannot have one fails.
package dotnettest

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait for the program. It is longer than the program's own, whose message says more.
const patience = 3 * time.Minute

// Runtime is what runs the program.
type Runtime string

// The runtimes. Unity's own is a fork of Mono.
const (
	DotNet Runtime = "dotnet"
	Mono   Runtime = "mono"
)

// Each runs a parallel subtest for each runtime.
func Each(t *testing.T, test func(t *testing.T, runtime Runtime)) {
	t.Helper()
	for _, runtime := range []Runtime{DotNet, Mono} {
		t.Run(string(runtime), func(t *testing.T) {
			t.Parallel()
			test(t, runtime)
		})
	}
}

// Build builds the program if need be. A test calls it before it starts anything that cannot wait that long.
func Build(t testing.TB) (folder string) {
	t.Helper()
	folder, err := built()
	must(t, err)
	return folder
}

// Test runs the tests whose Class.Method holds one of the filters, or all of them, and returns what they printed.
func (r Runtime) Test(t testing.TB, filters ...string) string {
	t.Helper()
	return r.Launch(t, testProgram(t), append([]string{"test"}, filters...)...).Wait()
}

// Run runs a scenario to its end, and returns what it printed.
func (r Runtime) Run(t testing.TB, scenario string, args ...any) string {
	t.Helper()
	return r.Start(t, scenario, args...).Wait()
}

// Start starts a scenario. Each argument is printed, and then converted to its parameter's type.
func (r Runtime) Start(t testing.TB, scenario string, args ...any) *Process {
	t.Helper()
	words := []string{"scenario", scenario}
	for _, arg := range args {
		words = append(words, fmt.Sprint(arg))
	}
	return r.Launch(t, testProgram(t), words...)
}

func testProgram(t testing.TB) string {
	t.Helper()
	return filepath.Join(Build(t), "Deemster.Tests.dll")
}

// Process is a running program. It does not outlive its test.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	input  io.Writer
	log    string // the file of all that it prints
	heard  int    // the bytes of the log that Expect has passed
	exited chan struct{}
}

// Launch starts any program, with an empty home folder.
func (r Runtime) Launch(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	find, flags := findDotNet, []string{program}
	if r == Mono {
		find, flags = findMono, []string{"--debug", program}
	}
	runtime, err := find()
	must(t, err)
	home := t.TempDir()
	p := &Process{t: t, cmd: exec.Command(runtime, append(flags, args...)...), log: filepath.Join(home, "log"), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), "HOME="+home, "XDG_DATA_HOME="+home, "XDG_CONFIG_HOME="+home, "DOTNET_EnableDiagnostics=0")
	p.input, err = p.cmd.StdinPipe()
	must(t, err)
	log, err := os.Create(p.log)
	must(t, err)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	must(t, p.cmd.Start())
	must(t, log.Close())
	go func() {
		_ = p.cmd.Wait() // the outcome is in ProcessState
		close(p.exited)
	}()
	t.Cleanup(p.Kill)
	return p
}

// Send writes a line, for Rig.Hear.
func (p *Process) Send(words ...any) {
	p.t.Helper()
	if _, err := fmt.Fprintln(p.input, words...); err != nil {
		p.t.Fatalf("%v\n%s", err, p.Output())
	}
}

// Expect waits for the next line that begins with the prefix, and returns the rest of it, trimmed.
func (p *Process) Expect(prefix string) string {
	p.t.Helper()
	deadline := time.After(patience)
	for running := true; running; {
		select {
		case <-p.exited:
			running = false
		case <-deadline:
			running = false
		case <-time.After(5 * time.Millisecond):
		}
		for line := range strings.Lines(p.Output()[p.heard:]) {
			if !strings.HasSuffix(line, "\n") {
				break
			}
			p.heard += len(line)
			if rest, found := strings.CutPrefix(line, prefix); found {
				return strings.TrimSpace(rest)
			}
		}
	}
	p.t.Fatalf("the C# program did not say %q:\n%s", prefix, p.Output())
	return ""
}

// Wait waits for the program to succeed, and returns all that it printed.
func (p *Process) Wait() string {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("the C# program did not finish:\n%s", p.Output())
	}
	if !p.cmd.ProcessState.Success() {
		p.t.Fatalf("the C# program failed (%v):\n%s", p.cmd.ProcessState, p.Output())
	}
	return p.Output()
}

// Kill ends the program at once, as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has exited already
	<-p.exited
}

// Output returns all that the program has printed so far.
func (p *Process) Output() string {
	p.t.Helper()
	text, err := os.ReadFile(p.log)
	must(p.t, err)
	return string(text)
}
