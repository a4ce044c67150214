package dock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/deemster/deemster/internal/serve/status"
)

func enterProject(t *testing.T, files ...string) {
	t.Helper()
	tree := fstest.MapFS{"game/project.godot": {}}
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := filepath.Join(t.TempDir(), "my [games]")
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(dir, "game"))
}

func TestEachLayoutGetsItsServer(t *testing.T) {
	const main = "main.go=deemster.Main(game, config)"
	const guarded = `guard --run '"$GODOT" --headless --path . -- --server' --listen :7500 `
	for _, c := range []struct {
		files       []string
		named, want string
	}{
		{nil, "", guarded + "--learn rules.json"},
		{[]string{"game/godot.json", "game/rules.json"}, "", guarded + "--manifest godot.json --rules rules.json"},
		{[]string{main}, "", "dev .. --"},
		{[]string{"server/" + main}, "", "dev ../server --"},
		{[]string{"main.go=package main"}, "", guarded + "--learn rules.json"},
		{[]string{main, "another/project.godot"}, "", guarded + "--learn rules.json"},
		{[]string{main}, "res://", guarded + "--learn rules.json"},
		{[]string{"far away/" + main}, "../far away", "dev '../far away' --"},
		{[]string{"game/defs/player_def.json"}, "", `serve defs --run '"$GODOT" --headless --path .' --listen :7500`},
	} {
		enterProject(t, c.files...)
		s, err := findServer(c.named)
		args, argsErr := s.arguments(`--admin=127.0.0.1:0  --store "C:\my saves"`, true)
		want := "deemster " + c.want + ` --admin=127.0.0.1:0 --store 'C:\my saves'`
		if got := commandLine(args); got != want || err != nil || argsErr != nil {
			t.Errorf("%v in %q: %v, %v\n got %s\nwant %s", c.files, c.named, err, argsErr, got, want)
		}
	}
}

func TestOnlyAReportTellsAServersState(t *testing.T) {
	var editor strings.Builder
	runTask(t, `{"version": 1, "project": ".", "task": "start", "flags": "--admin 127.0.0.1:0"}`, &editor, func(_ context.Context, _ []string, out io.Writer) error {
		fmt.Fprint(out, "The inspector is at http://127.0.0.1:1\nKEY players 127.0.0.1:2\nunfinished")
		status.Report(out, status.Down, "it has ended")
		status.Report(out, status.Players, "127.0.0.1:3")
		return nil
	})
	const want = `{"kind":"output","text":"The inspector is at http://127.0.0.1:1"}
{"kind":"output","text":"KEY players 127.0.0.1:2"}
{"kind":"down","text":"it has ended"}
{"kind":"output","text":"unfinished"}
{"kind":"players","text":"127.0.0.1:3"}
`
	if !strings.HasSuffix(editor.String(), want) {
		t.Errorf("the editor was told:\n%s", &editor)
	}
}

// runTask puts back the folder and the variables that a task changes.
func runTask(t *testing.T, request string, out io.Writer, command Command) {
	t.Helper()
	enterProject(t)
	t.Setenv("GODOT", "")
	t.Setenv(status.Variable, "")
	t.Setenv("PATH", os.Getenv("PATH"))
	open, _ := io.Pipe()
	defer open.Close()
	if err := Run(t.Context(), io.MultiReader(strings.NewReader(request+"\n"), open), out, command); err != nil {
		t.Error(err)
	}
}

func TestABadRequestIsExplained(t *testing.T) {
	for request, want := range map[string]string{
		`{"version": 2}`: "different versions",
		`{"version": 1, "project": ".", "task": "start", "folder": "lost"}`: "deemster/server/folder",
		`{"version": 1, "project": ".", "task": "start", "flags": "'a"}`:    "not closed",
	} {
		var out strings.Builder
		runTask(t, request, &out, nil)
		if _, failure, _ := strings.Cut(out.String(), `"kind":"failed"`); !strings.Contains(failure, want) {
			t.Errorf("%s gave:\n%s", request, &out)
		}
	}
}

// A busyEditor reads nothing until it is free.
type busyEditor struct {
	strings.Builder
	free chan struct{}
}

func (e *busyEditor) Write(event []byte) (int, error) {
	<-e.free
	return e.Builder.Write(event)
}

func TestABusyEditorLosesOnlyOutput(t *testing.T) {
	editor := &busyEditor{free: make(chan struct{})}
	runTask(t, `{"version": 1, "project": ".", "task": "start", "flags": "--admin 127.0.0.1:0"}`, editor, func(_ context.Context, _ []string, out io.Writer) error {
		defer close(editor.free)
		fmt.Fprint(out, "\x1b[31mred\x1b[0m\x00\n", strings.Repeat("chatter\n", 5*backlog))
		status.Report(out, status.Players, "127.0.0.1:1")
		return errors.New("the disk is full")
	})
	for _, want := range []string{"\"red\uFFFD\"", "are left out", `"players","text":"127.0.0.1:1"`, `"failed","text":"the disk is full"`} {
		if !strings.Contains(editor.String(), want) {
			t.Errorf("the editor was not told %s", want)
		}
	}
}
