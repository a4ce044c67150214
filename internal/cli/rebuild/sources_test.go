package rebuild

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
)

func TestOnlyWhatAGameIsMadeOfIsWatched(t *testing.T) {
	watched := []string{
		"go.mod", "go.sum", "rules/levels/one.json", "rules/rules.go",
		"server/art/a.png", "server/godot.json", "server/main.go", "server/new/new.go", "server/web/js/main.js",
	}
	others := []string{
		"tool/main.go", "rules/notes.txt", "rules/rules_test.go",
		"server/game.db", "server/game.db-wal", "server/server.log", "server/art/a.psd", "server/.git/x.go", "server/godot/main.gd",
		"server/web/.main.js.swp", "server/web/main.js~", "server/web/game.d.ts", "server/web/steps.wasm", "server/web/node_modules/x/x.js",
	}
	files := fstest.MapFS{}
	for _, name := range slices.Concat(watched, others) {
		files[name] = &fstest.MapFile{}
	}
	files["go.mod"].Data = []byte("module game\n")
	files["rules/rules.go"].Data = []byte("package rules\nimport \"embed\"\n//go:embed levels\nvar files embed.FS\n")
	files["server/main.go"].Data = []byte("package main\nimport (\"embed\"; _ \"game/rules\")\n//go:embed godot.json all:art/*.png\nvar files embed.FS\n")
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for i, name := range watched {
		watched[i] = filepath.Join(dir, name)
	}
	if got := slices.Sorted(maps.Keys(partsOf(t.Context(), "server").stamps())); !slices.Equal(got, watched) {
		t.Errorf("it watches %q", got)
	}
}
