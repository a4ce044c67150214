// Package rebuild keeps a game running from its source: it builds and restarts it whenever a file is saved.
package rebuild

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/deemster/deemster/internal/serve/devmode"
	"github.com/deemster/deemster/internal/serve/status"
)

const (
	lookEvery = 200 * time.Millisecond
	// stopPatience is how long a game may take to save and end, before it is killed.
	stopPatience = 15 * time.Second
)

// Config holds the settings of Run.
type Config struct {
	// Dir has the game's main package, and is where it runs. Args are its own.
	Dir  string
	Args []string
	// Before runs ahead of each build, and Check with the program that was built. An error fails the build.
	Before func(ctx context.Context) error
	Check  func(ctx context.Context, program string) error

	// Stdout and Stderr get the game's output. Stderr also says what happens to it.
	Stdout, Stderr io.Writer
}

type runner struct {
	Config
	// scratch has the programs, and the file with the last error.
	scratch string
	builds  int
	// stop ends the game that runs, and waits for that.
	stop func()
}

// Run returns once ctx has ended, and the game with it. After a build that fails, the last good one runs on.
func Run(ctx context.Context, config Config) error {
	scratch, err := os.MkdirTemp("", "deemster-dev-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	r := &runner{Config: config, scratch: scratch, stop: func() {}}
	defer func() { r.stop() }()
	for ctx.Err() == nil {
		parts := partsOf(ctx, r.Dir)
		built := parts.stamps() // before the build, so that a save during it counts
		if err := r.renew(ctx); err != nil {
			return err
		}
		awaitChange(ctx, built, parts.stamps)
	}
	return nil
}

// awaitChange returns once the files differ from those that were built and are at rest, since a save may write several.
func awaitChange(ctx context.Context, built stamps, look func() stamps) {
	for last := built; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		}
		now := look()
		if maps.Equal(now, last) && !maps.Equal(now, built) {
			return
		}
		last = now
	}
}

func (r *runner) errorFile() string { return filepath.Join(r.scratch, "errors") }

func (r *runner) say(format string, args ...any) {
	fmt.Fprintf(r.Stderr, "deemster dev: "+format+"\n", args...)
}

// renew returns only the errors that no save would mend.
func (r *runner) renew(ctx context.Context) error {
	r.say("building")
	r.builds++
	// Windows runs only an .exe, and cannot replace one that runs.
	program := filepath.Join(r.scratch, fmt.Sprint("game", r.builds, ".exe"))
	failure := r.build(ctx, program)
	switch {
	case ctx.Err() != nil:
		return nil
	case errors.Is(failure, exec.ErrNotFound):
		return failure
	case failure != nil:
		_ = os.Remove(program) // if there is one
		r.say("the build has failed, and is tried again when a file is saved:\n%v", failure)
		status.Report(r.Stderr, status.Trouble, "the Go code does not build. It is tried again when you save it")
		return os.WriteFile(r.errorFile(), []byte(failure.Error()), 0o600)
	}
	r.stop()
	if err := os.WriteFile(r.errorFile(), nil, 0o600); err != nil {
		return err
	}
	return r.start(ctx, program)
}

func (r *runner) build(ctx context.Context, program string) error {
	if err := r.Before(ctx); err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-w", "-o", program, ".") // as "go run" does, for a quicker link
	build.Dir = r.Dir
	out, err := build.CombinedOutput()
	switch {
	case err != nil && len(out) > 0:
		return errors.New(string(bytes.TrimSpace(out)))
	case err != nil:
		return err
	}
	return r.Check(ctx, program)
}

func (r *runner) start(ctx context.Context, program string) error {
	ctx, cancel := context.WithCancel(ctx)
	game := exec.CommandContext(ctx, program, r.Args...)
	game.Dir = r.Dir
	game.Env = append(game.Environ(), devmode.Variable+"="+r.errorFile())
	game.Stdout = r.Stdout
	game.Stderr = r.Stderr
	game.WaitDelay = stopPatience
	input, err := game.StdinPipe()
	if err == nil {
		game.Cancel = input.Close // see devmode.WithParent
		err = game.Start()
	}
	if err != nil {
		cancel()
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if game.Wait() != nil && ctx.Err() == nil {
			r.say("the game has ended (%v), and starts again when a file is saved", game.ProcessState)
			status.Report(r.Stderr, status.Down, "the server has ended, and its output says why. It starts again when you save a Go file")
		}
		_ = os.Remove(program) // or else it goes with the folder
	}()
	r.stop = func() {
		cancel()
		<-ended
	}
	return nil
}
