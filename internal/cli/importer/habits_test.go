package importer_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deemster/deemster/internal/cli/importer"
	"github.com/deemster/deemster/internal/protocol/godot/manifest"
	"github.com/deemster/deemster/internal/testkit/enginetest"
)

// One project has all of these habits, since an import takes seconds. That it loads at all shows that its scripts get
// the types of its autoloads, which are scenes, and that its class Loader is no trouble.
func TestHabitsOfRealProjects(t *testing.T) {
	const project = "testdata/habits"
	m, warnings, err := importer.Import(t.Context(), project, importer.Options{Godot: enginetest.Importer(t)})
	must(t, err)
	wantGolden(t, "habits", m)

	t.Run("RPCs are listed by script, wherever they are", func(t *testing.T) {
		got := map[string][]string{}
		for name, script := range m.Scripts {
			for _, rpc := range script.RPCs {
				got[name] = append(got[name], rpc.Name)
			}
		}
		same(t, got, map[string][]string{
			"res://main.gd::Pipe":                 {"poke"},
			"res://main.gd::Pipe.Valve":           {"poke", "shut"},
			"res://loose.gd::Heir":                {"submit"},
			"res://addons/net/transport.gd":       {"tick"},
			"res://addons/net/transport.gd::Wire": {"submit"},
		})
		if report := importer.Exposure(m, project); !strings.Contains(report, "res://main.gd::Pipe\n    poke(_n: int)") {
			t.Errorf("the report lacks the inner class:\n%s", report)
		}
	})

	t.Run("a spawner has the scenes that its function names", func(t *testing.T) {
		got := map[string][]string{}
		for _, node := range m.Scenes[m.MainScene].Nodes {
			if node.Spawner != nil && node.Spawner.Function {
				got[node.Path] = node.Spawner.FunctionScenes
			}
		}
		same(t, got, map[string][]string{"Spawner": {"res://hero.tscn"}, "Kennel": {"res://pet.tscn"}, "Remote": nil})
	})

	t.Run("renamed nodes are where the engine puts them", func(t *testing.T) {
		got := places(m.Scenes["res://renamed.tscn"].Level2D)
		same(t, slices.Sorted(maps.Keys(got)), []string{"Annex/Rampart", "Annex/Yard/Flag", "Annex/Yard/Start", "Rampart", "Yard/Added", "Yard/Start"})
		g := enginetest.Start(t, project)
		g.Do(`
			var level = load("res://renamed.tscn").instantiate()
			root.add_child(level)
			vars.places = {}
			for n in level.find_children("*", "", true, false):
				if n is Marker2D or n is StaticBody2D:
					vars.places[str(level.get_path_to(n))] = [n.global_position.x, n.global_position.y]`)
		var want map[string][]float64
		g.EvalInto("vars.places", &want)
		same(t, got, want)
		same(t, got["Rampart"], []float64{100, 50})
	})

	t.Run("what is left out or was looked for is reported", func(t *testing.T) {
		same(t, warnings, []string{
			"res://loose.gd calls rpc_config, and RPCs that are set up that way are left out",
			"res://renamed.tscn changes Wall, which is now Rampart: save the scene again in the editor",
			"res://renamed.tscn changes Start, which is now Yard/Start: save the scene again in the editor",
			"res://renamed.tscn changes Gone, which the scene that it comes from no longer has, so the change is left out",
			"res://renamed.tscn changes Annex/Wall, which is now Annex/Rampart: save the scene again in the editor",
		})
	})
}

// places returns where each marker is, and the centre of each body's box.
func places(level *manifest.Level) map[string][]float64 {
	at := map[string][]float64{}
	for _, marker := range level.Markers {
		at[marker.Path] = marker.Position
	}
	for _, body := range level.Bodies {
		least, greatest := body.Shapes[0].Points[0], body.Shapes[0].Points[1]
		at[body.Path] = []float64{(least[0] + greatest[0]) / 2, (least[1] + greatest[1]) / 2}
	}
	return at
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
