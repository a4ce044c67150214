package doctest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	addon "github.com/deemster/deemster/clients/godot"
	"github.com/deemster/deemster/internal/testkit/enginetest"
)

var tscError = regexp.MustCompile(`^(\d+)\.js\((\d+),\d+\): error (.*)`)

func checkJavaScript(t *testing.T, pages []*page, wrong report) {
	dir, files := t.TempDir(), scripts(pages, "js")
	for i, file := range files {
		write(t, dir, fmt.Sprintf("%d.js", i), file.code)
	}
	game, err := os.ReadFile(path.Join(root, "internal/cli/scaffold/template/web/game.d.ts"))
	must(t, err)
	write(t, dir, "game.d.ts", string(game))
	write(t, dir, "tsconfig.json", fmt.Sprintf(`{"extends": %q, "include": ["."]}`, tool(t, "tsconfig.json")))

	tsc := exec.Command(tool(t, "with-node"), "tsc", "--pretty", "false")
	tsc.Dir, tsc.Stderr = dir, t.Output()
	out, _ := tsc.Output() // it fails on the planted mistakes
	for line := range strings.Lines(string(out)) {
		if found := tscError.FindStringSubmatch(line); found != nil {
			wrong(locate(t, files, found[1], found[2]), found[3])
		} else if line[0] != ' ' {
			t.Errorf("tsc: %s", line)
		}
	}
}

const godotProject = `config_version=5
[debug]
gdscript/warnings/untyped_declaration=2
gdscript/warnings/unsafe_method_access=2
gdscript/warnings/unsafe_property_access=2
`

var godotError = regexp.MustCompile(`SCRIPT ERROR: (.*)\n(?:.*\(res://(\d+)\.gd:(\d+)\))?`)

func checkGDScript(t *testing.T, pages []*page, wrong report) {
	dir, files := t.TempDir(), scripts(pages, "gdscript")
	for i, file := range files {
		write(t, dir, fmt.Sprintf("%d.gd", i), file.code)
	}
	must(t, os.CopyFS(dir, addon.Addon))
	write(t, dir, "project.godot", godotProject)
	write(t, dir, enginetest.ClassListFile, string(enginetest.ClassList(t, addon.Addon)))

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	engine, home := exec.CommandContext(ctx, enginetest.Path(t), "--headless", "--path", dir, "-s", tool(t, "compile_all.gd")), t.TempDir()
	engine.Env = append(os.Environ(), "XDG_DATA_HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home)
	out, err := engine.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	for _, found := range godotError.FindAllStringSubmatch(string(out), -1) {
		switch {
		case found[2] == "":
			t.Fatalf("an error is in no block:\n%s", out)
		case !strings.Contains(found[1], `inferred type "Variant"`): // such as a row's field, which only the server knows
			wrong(locate(t, files, found[2], found[3]), found[1])
		}
	}
}

// locate finds the page of a numbered file.
func locate(t *testing.T, files []block, file, line string) place {
	t.Helper()
	i, err := strconv.Atoi(file)
	must(t, err)
	n, err := strconv.Atoi(line)
	must(t, err)
	return place{files[i].page, n}
}

func tool(t *testing.T, name string) string {
	t.Helper()
	file, err := filepath.Abs(filepath.Join(root, "tools", name))
	must(t, err)
	return file
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	file := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(text), 0o600))
}
