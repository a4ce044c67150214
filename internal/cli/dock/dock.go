// Package dock does the work of the add-on's editor dock, which only draws.
//
// The editor starts a process for each task, and writes it a request as one line of JSON. It reads events, one to a line,
// until the process exits. Any further input stops the task cleanly, and so does the end of input. That works on Windows,
// which has no signals, and when the editor crashes. The end of input would not do alone, since each game that the editor
// starts inherits the pipe, and holds it open.
package dock

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/deemster/deemster/internal/cli/importer"
	"github.com/deemster/deemster/internal/protocol/godot/manifest"
	"github.com/deemster/deemster/internal/serve/status"
)

// version is that of the requests and the events, and is in editor/task.gd too.
const version = 1

const importPatience = 10 * time.Minute

type request struct {
	Version int
	// Task is "describe", "import" or "start".
	Task string
	// Project is the project's folder, and Godot is the editor's program.
	Project, Godot string
	// These are the project's settings.
	Folder, Flags string
	Exclude       []string
	// Learn has a guard draft its rules.
	Learn bool
}

// Command runs the deemster command with some arguments, until ctx ends.
type Command func(ctx context.Context, args []string, output io.Writer) error

// Run does one task. It changes the process's folder and environment. A task that fails is an event, and not an error.
func Run(ctx context.Context, in io.Reader, out io.Writer, command Command) error {
	lines := bufio.NewScanner(in)
	lines.Scan()
	var r request
	if err := cmp.Or(lines.Err(), json.Unmarshal(lines.Bytes(), &r)); err != nil {
		return fmt.Errorf("this command is for the add-on's dock, and cannot read its request: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		lines.Scan()
		stop()
	}()
	events := newStream(out)
	err := r.do(ctx, events, command)
	if err != nil {
		events.send(Event{Kind: "failed", Text: printable(err.Error())})
	}
	events.close(ctx)
	return nil
}

func (r request) do(ctx context.Context, events *stream, command Command) error {
	if r.Version != version {
		return errors.New(`the add-on and the deemster command are of different versions: run "deemster godot addon --replace" in the project's folder`)
	}
	if err := r.enter(); err != nil {
		return err
	}
	s, err := findServer(r.Folder)
	if err != nil {
		return err
	}
	events.send(Event{Kind: "server", Text: s.String(), CanLearn: s.canLearn()})
	switch r.Task {
	case "describe":
		return nil
	case "import":
		return r.runImport(ctx, s, events)
	case "start":
		args, err := s.arguments(r.Flags, r.Learn)
		if err != nil {
			return err
		}
		events.send(Event{Kind: "output", Text: printable(commandLine(args))})
		output := events.output(os.Getenv(status.Variable))
		return errors.Join(command(ctx, args, output), output.Close())
	}
	return fmt.Errorf("there is no task %q", r.Task)
}

// enter makes this process like one that the user has started in a terminal, in the project's folder. Its servers
// report their status.
func (r request) enter() error {
	path := os.Getenv("PATH")
	if runtime.GOOS != "windows" { // a program that the desktop starts lacks what a shell's profile adds
		path += ":/usr/local/go/bin:/usr/local/bin:/opt/homebrew/bin"
	}
	godot := cmp.Or(os.Getenv("GODOT"), filepath.FromSlash(r.Godot))
	return errors.Join(os.Chdir(r.Project), os.Setenv("GODOT", godot), os.Setenv("PATH", path), os.Setenv(status.Variable, rand.Text()))
}

func (r request) runImport(ctx context.Context, s server, events *stream) error {
	ctx, cancel := context.WithTimeoutCause(ctx, importPatience, fmt.Errorf("it has taken %v", importPatience))
	defer cancel()
	m, warnings, err := importer.Import(ctx, ".", importer.Options{Exclude: r.Exclude})
	for _, warning := range warnings {
		events.send(Event{Kind: "output", Text: "warning: " + warning})
	}
	if failures, is := errors.AsType[importer.LoadError](err); is {
		events.send(Event{Kind: "findings", Sections: []importer.Section{{Heading: "These files do not load:", Findings: failures}}})
		return errors.New("the project does not load. Mend its files, or list those that the game does not use in the project setting deemster/import/exclude")
	}
	if err != nil {
		return err
	}
	file := filepath.Join(s.folder, manifestName)
	if err := manifest.WriteFile(file, m); err != nil {
		return err
	}
	events.send(Event{Kind: "findings", Text: "Wrote " + file + ".", Sections: importer.Findings(m, ".")})
	return nil
}
