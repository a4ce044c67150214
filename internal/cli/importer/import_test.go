package importer_test

import (
	"context"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/deemster/deemster/internal/cli/importer"
	"github.com/deemster/deemster/internal/protocol/godot/manifest"
	"github.com/deemster/deemster/internal/testkit/enginetest"
)

var update = flag.Bool("update", false, "rewrite the manifests in testdata")

func TestGameIsDescribedWithoutRunningIt(t *testing.T) {
	trips := t.TempDir()
	t.Setenv("TRIPWIRE", trips)
	before := listing(t, "testdata/game")
	m, warnings, err := importer.Import(t.Context(), "testdata/game", importer.Options{Godot: enginetest.Path(t)})
	must(t, err)

	wantGolden(t, "game", m)
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0], "res://unused/draft.gd does not compile") {
		t.Errorf("warnings: %q", warnings)
	}
	if ran := listing(t, trips); len(ran) > 1 {
		t.Errorf("the project's code ran: %v", ran)
	}
	if diff := cmp.Diff(before, listing(t, "testdata/game")); diff != "" {
		t.Errorf("the project changed:\n%s", diff)
	}
}

// The import rebuilds scenes by hand, so the engine's own instances are the judge of order and paths.
func TestManifestAgreesWithTheRunningGame(t *testing.T) {
	trips, project := t.TempDir(), t.TempDir()
	must(t, os.CopyFS(project, os.DirFS("testdata/game")))
	t.Setenv("TRIPWIRE", trips)
	for _, broken := range []string{"unused", "addons/tool/dock.gd", "addons/tool/dock.tscn"} {
		must(t, os.RemoveAll(filepath.Join(project, broken)))
	}
	settings, err := os.ReadFile(filepath.Join(project, "project.godot"))
	must(t, err)
	write(t, project, map[string]string{"project.godot": strings.Replace(string(settings), "untyped_declaration=2", "untyped_declaration=0", 1)})
	g := enginetest.Start(t, project)
	g.AllowErrors("absolute paths") // the knight's spawner looks for its parent before it is in the tree
	g.Do(`
		var knight = load("res://knight.tscn").instantiate()
		vars.entered = []
		get_tree().node_added.connect(func(n):
			if n is MultiplayerSynchronizer:
				vars.entered.append([knight.get_path_to(n), knight.get_path_to(n.get_node(n.root_path))]))
		root.add_child(knight)`)
	var got, want [][]string
	g.EvalInto("vars.entered", &want)
	for _, node := range golden(t, "game").Scenes["res://knight.tscn"].Nodes {
		if node.Synchronizer != nil {
			got = append(got, []string{node.Path, node.Synchronizer.Root})
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || len(got) != 2 {
		t.Errorf("synchronizers %v (-engine +manifest):\n%s", got, diff)
	}
	if ran := listing(t, trips); len(ran) != 1+5 {
		t.Errorf("playing the game should trip the five wires in its nodes, and tripped %v", ran)
	}
	wantTheEnginesAuthorities(t, g)
}

func TestWhatCannotLoadIsNamed(t *testing.T) {
	scene := func(kind, path, node string) string {
		return "[gd_scene format=3]\n[ext_resource type=\"" + kind + "\" path=\"" + path + "\" id=\"1\"]\n[node name=\"A\" type=\"Node\"]\n" + node + "\n"
	}
	scripted := func(path string) string { return scene("Script", path, `script = ExtResource("1")`) }
	holding := func(path string) string {
		return scene("PackedScene", path, `[node name="B" parent="." instance=ExtResource("1")]`)
	}
	project := t.TempDir()
	write(t, project, map[string]string{
		"project.godot": "config_version=5\n[autoload]\nNet=\"*res://net.gd\"\n",
		"net.gd":        "extends Node\n\nvar x: int = \"text\"\n",
		"typo.tscn":     scripted("res://typo.gd"),
		"typo.gd":       "extends Node\nfunc f(\n",
		"heir.tscn":     scripted("res://heir.gd"),
		"heir.gd":       "extends \"res://base.gd\"\n",
		"base.gd":       "extends Node\nvar = 1\n",
		"user.tscn":     scripted("res://user.gd"),
		"user.gd":       "extends Node\nconst Used = preload(\"used.gd\")\n",
		"used.gd":       "extends Node\nfunc f():\n\tnothing()\n",
		"sharp.tscn":    scripted("res://Sharp.cs"),
		"Sharp.cs":      "public partial class Sharp : Godot.Node { [Rpc] void F() {} }\n",
		"lost.tscn":     scripted("res://lost.gd"),
		"torn.tscn":     "[gd_scene format=3]\n[node name=\"A\" type=\"Node\"]\n<<<<<<< HEAD\nx = (\n",
		"loop.tscn":     holding("res://loop.tscn"),
		"spawns.tscn":   "[gd_scene format=3]\n[node name=\"A\" type=\"MultiplayerSpawner\"]\n_spawnable_scenes = PackedStringArray(\"uid://bgone\")\n",
		"old/old.tscn":  scripted("res://old/old.gd"),
		"no_art.tscn":   scene("Texture2D", "res://art.png", "[node name=\"B\" type=\"Sprite2D\" parent=\".\"]\ntexture = ExtResource(\"1\")"),
	})
	_, warnings, err := importer.Import(t.Context(), project, importer.Options{Godot: enginetest.Importer(t), Exclude: []string{"old/"}})
	wantError(t, err,
		"res://net.gd (used by autoload Net) does not compile: line 3",
		"res://typo.gd (used by res://typo.tscn) does not compile: line 2",
		"res://heir.gd (used by res://heir.tscn) does not compile",
		"res://used.gd has an error: line 3",
		"res://Sharp.cs (used by res://sharp.tscn) is C#",
		"res://lost.gd (used by res://lost.tscn) is missing",
		"res://torn.tscn cannot be loaded",
		"res://loop.tscn (used by res://loop.tscn) contains itself",
		"uid://bgone (used by res://spawns.tscn) is missing")
	if text := err.Error(); strings.Contains(text, "old") || strings.Contains(text, "no_art") {
		t.Errorf("an excluded scene or missing art is blamed:\n%v", err)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "res://art.png") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestBadArgumentsAreExplained(t *testing.T) {
	godot, programs := enginetest.Path(t), t.TempDir()
	write(t, programs, map[string]string{
		"old/godot":           "#!/bin/sh\necho 4.3.stable.official\n",
		"other":               "#!/bin/sh\necho hello\n",
		"three/project.godot": "config_version=4\n",
		"torn/project.godot":  "config_version=5\n[application\n",
	})
	t.Setenv("GODOT", "")
	t.Setenv("PATH", filepath.Join(programs, "old"))
	for _, c := range []struct {
		dir     string
		options importer.Options
		want    string
	}{
		{"testdata", importer.Options{Godot: godot}, "testdata is not a Godot project"},
		{"testdata/game", importer.Options{Godot: godot, Exclude: []string{"../game"}}, "cannot exclude"},
		{"testdata/game", importer.Options{Godot: "absent"}, "--godot or $GODOT"},
		{"testdata/game", importer.Options{Godot: filepath.Join(programs, "other")}, "does not answer --version"},
		{"testdata/game/project.godot", importer.Options{}, "is Godot 4.3.stable.official, and the import needs 4.4"},
		{filepath.Join(programs, "three"), importer.Options{Godot: godot}, "from Godot 3"},
		{filepath.Join(programs, "torn"), importer.Options{Godot: godot}, "while reading project.godot"},
	} {
		_, _, err := importer.Import(t.Context(), c.dir, c.options)
		wantError(t, err, c.want)
	}
}

func TestAStuckEngineIsStoppedAndCleanedUpAfter(t *testing.T) {
	programs, temp := t.TempDir(), t.TempDir()
	write(t, programs, map[string]string{"godot": "#!/bin/sh\nexec sleep 60\n"})
	t.Setenv("GODOT", filepath.Join(programs, "godot"))
	t.Setenv("TMPDIR", temp)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, _, err := importer.Import(ctx, "testdata/game", importer.Options{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if left := listing(t, temp); len(left) > 1 {
		t.Errorf("left behind: %v", left)
	}
}

func TestExposureListsWhatAClientControls(t *testing.T) {
	m := golden(t, "game")
	m.Scripts["res://\x1b[2J.gd"] = m.Scripts["res://actor.gd"]
	project := t.TempDir()
	write(t, project, map[string]string{"player.gd": "func _enter_tree():\n\tset_multiplayer_authority(name.to_int())\n"})
	report := importer.Exposure(m, filepath.Join(project, "project.godot"))
	for _, want := range []string{
		"  res://player.gd\n    hurt(amount: int, critical: bool)\n",
		"items: Array[int]",
		"  res://player.tscn\n    position:x: float (spawn, always; by Sync)\n    hp: int (on change; by Sync)\n",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("no %q in:\n%s", want, report)
		}
	}
	for _, unwanted := range []string{"Zap", "Guard", "\x1b"} {
		if strings.Contains(report, unwanted) {
			t.Errorf("%q in:\n%s", unwanted, report)
		}
	}
}

// wantGolden compares a manifest with the one that is kept in testdata, which other packages' tests read too.
func wantGolden(t *testing.T, name string, m *manifest.Manifest) {
	t.Helper()
	if *update {
		must(t, manifest.WriteFile("testdata/"+name+".json", m))
	}
	want := golden(t, name)
	want.Godot = m.Godot
	if diff := cmp.Diff(want, m); diff != "" {
		t.Errorf("manifest (-want +got):\n%s", diff)
	}
}

func golden(t *testing.T, name string) *manifest.Manifest {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".json")
	must(t, err)
	m, err := manifest.Parse(data)
	must(t, err)
	return m
}

// listing returns when each file and folder under dir, and dir itself, was last changed.
func listing(t *testing.T, dir string) map[string]time.Time {
	t.Helper()
	changed := map[string]time.Time{}
	must(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err == nil {
			changed[name] = info.ModTime()
		}
		return err
	}))
	return changed
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(text), 0o700))
	}
}

func wantError(t *testing.T, err error, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if err == nil || !strings.Contains(err.Error(), fragment) {
			t.Fatalf("want %q in the error: %v", fragment, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
