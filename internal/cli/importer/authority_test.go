package importer_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deemster/deemster/internal/cli/importer"
	"github.com/deemster/deemster/internal/protocol/godot/manifest"
	"github.com/deemster/deemster/internal/testkit/enginetest"
)

var synchronizers = []string{"Move", "Score", "Arm/Aim"}

// listed returns the synchronizers of hero.tscn that are a player's, and with a "?" those that may be. The hero's script is hero.gd.
func listed(t *testing.T, files map[string]string, more ...manifest.Node) string {
	t.Helper()
	hero := &manifest.Scene{Nodes: append([]manifest.Node{{Path: ".", Script: "res://hero.gd"}}, more...)}
	for _, path := range synchronizers {
		properties := []manifest.Property{{Node: ".", Name: "x", Mode: manifest.Always}, {Node: ".", Name: "skin", Spawn: true, Mode: manifest.Never}}
		hero.Nodes = append(hero.Nodes, manifest.Node{Path: path, Synchronizer: &manifest.Synchronizer{Properties: properties}})
	}
	project := t.TempDir()
	// The scripts are behind a link, beside one that is a loop.
	elsewhere := t.TempDir()
	write(t, elsewhere, files)
	entries, err := os.ReadDir(elsewhere)
	must(t, errors.Join(err, os.Symlink(project, filepath.Join(project, "loop"))))
	for _, entry := range entries {
		must(t, os.Symlink(filepath.Join(elsewhere, entry.Name()), filepath.Join(project, entry.Name())))
	}
	var found []string
	mentioned := map[string]bool{}
	sections := importer.Findings(&manifest.Manifest{Scenes: map[string]*manifest.Scene{"res://hero.tscn": hero}}, project)
	for i, section := range sections {
		if strings.Contains(section.Heading, "does not tell") && len(sections[i+1].Findings) == 0 {
			t.Errorf("no call is named as the cause of a doubt in %v", files)
		}
		for _, finding := range section.Findings {
			name := finding.Node
			if strings.HasPrefix(finding.Text, "skin") {
				name += ":skin"
			}
			if strings.Contains(section.Heading, "does not tell") {
				name += "?"
			}
			if finding.Node != "" && !strings.Contains(section.Heading, "seem to stay") {
				found = append(found, name)
			}
			mentioned[finding.Node] = true
		}
	}
	for _, path := range synchronizers {
		if len(found) > 0 && !mentioned[path] {
			t.Errorf("%s is not mentioned, though %v gives nodes away", path, files)
		}
	}
	return strings.Join(found, " ")
}

// wantTheEnginesAuthorities has the engine run each script, and say which synchronizers are then a player's.
func wantTheEnginesAuthorities(t *testing.T, g *enginetest.Godot) {
	for _, body := range []string{
		"pass # SET(7)",
		"SET(name.to_int())",
		"SET(1)",
		"self.SET(7, false)",
		"$Move.SET(name.to_int())",
		"$Arm.SET(7)",
		"$Arm.SET(7, false)",
		"%Aim.SET(7)",
		"aim.SET(7)",
		"(aim.get_parent() as Node).SET(7)",
		`get_node("Arm").get_node(^"../Score").SET(7)`,
		"var sync: Node = $\"Arm/Aim\"\n\tsync.SET(7)",
		"SET(7)\n\t$Score.SET(1)",
		"const HOST := 1\n\tconst GUEST: int = 7\n\t$Move.SET(GUEST)\n\t$Score.SET(HOST)",
		"if name != \"1\":\n\t\tSET(7)\n\t$Arm.SET(MultiplayerPeer.TARGET_PEER_SERVER)\n\t$Move.SET(1)",
	} {
		source := "extends Node\n@onready var aim := $Arm/Aim\nfunc _ready():\n\t" + strings.ReplaceAll(body, "SET", "set_multiplayer_authority") + "\n"
		g.Do(fmt.Sprintf(`
			var script = GDScript.new()
			script.source_code = %q
			script.reload()
			var hero = script.new()
			hero.name = "7"
			for path in ["Move", "Score", "Arm", "Arm/Aim"]:
				var node = Node.new()
				node.name = path.get_file()
				hero.get_node("./" + path.get_base_dir()).add_child(node)
				node.owner = hero
				node.unique_name_in_owner = true
			root.add_child(hero)
			vars.given = hero.find_children("*").filter(func(n): return n.get_multiplayer_authority() != 1).map(func(n): return str(hero.get_path_to(n)))
			hero.free()`, source))
		var given []string
		g.EvalInto("vars.given", &given)
		want := strings.Join(slices.DeleteFunc(given, func(path string) bool { return !slices.Contains(synchronizers, path) }), " ")
		if got := listed(t, map[string]string{"hero.gd": source}); got != want {
			t.Errorf("the import lists %q, and the engine gives away %q, in:\n%s", got, want, source)
		}
	}
}

func TestAuthorityIsFollowedOrSaidToBeUnknown(t *testing.T) {
	const unknown = "Move? Score? Arm/Aim?"
	const made = "const Hero = preload(\"../hero.tscn\")\nfunc add(id):\n\tvar hero = Hero.instantiate()\n\t"
	spawner := manifest.Node{Path: "Gun", Spawner: &manifest.Spawner{Parent: "Arm"}}
	for _, c := range []struct {
		file, source, want string
		more               []manifest.Node
	}{
		{"net/main.gd", made + "add_child(hero)\n\thero.get_node(\"Move\").SET(id)", "Move", nil},
		{"net/main.gd", made + "var bot = Hero.instantiate()\n\thero.SET(id)\n\tbot.SET(1)", unknown, nil},
		{"net/main.gd", made + "hero = other\n\thero.SET(id)", unknown, nil},
		{"net/main.gd", made + "hero.add_child(gun)\n\thero.get_node(\"Arm\").SET(id)", "Arm/Aim Move? Score?", nil},
		{"hero.gd", "func _enter_tree() -> void: $Move.SET(id)", "Move", nil},
		{"hero.gd", "@export var player := 1:\n\tset(id):\n\t\tplayer = id\n\t\t$Move.SET(id)", "Move", nil},
		{"base.gd", "class_name Base\nfunc _ready():\r\n\t$Move.SET(id)\r\n", "Move", nil},
		{"Arm.cs", "public override void _Ready() {\n  GetNode<Node>(\"Aim\").SetMultiplayerAuthority(id);\n}", "Arm/Aim", []manifest.Node{{Path: "Arm", Script: "res://Arm.cs"}}},
		{"arm.gd", "func _ready():\n\tget_parent().SET(id)", "Move Score Arm/Aim", []manifest.Node{{Path: "Arm", Script: "res://arm.gd"}}},
		{"hero.gd", "func _ready():\n\tSET(id)\n\tif safe:\n\t\t$Score.SET(1)", "Move Arm/Aim Score?", nil},
		{"hero.gd", "func _ready():\n\tif a:\n\t\t$Move.SET(id)\n\telse:\n\t\t$Move.SET(1)", "Move?", nil},
		{"hero.gd", "func _ready():\n\t$Move.SET(id)\n\t$Score.SET(Net.HOST_ID)", "Move Score?", nil},
		{"hero.gd", "func _ready():\n\t$Score.SET(1)\n\tSET(id)", "Move Arm/Aim Score?", nil},
		{"hero.gd", "var node = $Move\nfunc give(node):\n\tnode.SET(id)", unknown, nil},
		{"hero.gd", "var a = b\nvar b = a\nfunc give():\n\ta.SET(id)", unknown, nil},
		{"hero.gd", "func give():\n\tget_node(path).SET(id)", unknown, nil},
		{"hero.gd", "func give():\n\t$AddedLater.SET(id)", unknown, nil},
		{"hero.gd", "func give():\n\tget_parent().SET(id)", unknown, nil},
		{"hero.gd", "func give():\n\t$Move.call_deferred(\"SET\", id)", unknown, nil},
		{"hero.gd", "func give():\n\t$Arm.add_child(gun)\n\t$Arm.SET(id)", "Arm/Aim Move? Score?", nil},
		{"hero.gd", "func _enter_tree():\n\t$Arm.SET(id)", "Arm/Aim", []manifest.Node{spawner}},
		{"hero.gd", "func _enter_tree():\n\t$Move.SET(id)\n\t$Gun.SET(id)", "Move Move:skin", []manifest.Node{spawner}},
		{"hero.gd", "func give():\n\tplayers.get_node(str(id)) \\\n\t\t.SET(id)", unknown, nil},
		{"hero.gd", "func give():\n\t$Score.SET(1, false); $Move.SET(id)", unknown, nil},
		{"hero.gd", "func give():\n\tSET.call_deferred(id)\n\t$Score.SET(1)", "Move Arm/Aim Score?", nil},
		{"hero.gd", "@export var target: Node\nfunc give():\n\tif not target: target = $Move\n\ttarget.SET(id)", unknown, nil},
		{"Arm.cs", "Node node = GetNode(\"Aim\");\npublic void Give(Node node) {\n  node.SetMultiplayerAuthority(id);\n}", unknown, []manifest.Node{{Path: "Arm", Script: "res://Arm.cs"}}},
		{"hero.gd", "const LIVES = 1\nfunc give():\n\t$Move.SET.call_deferred(id)", "Move", nil},
		{"gun.tres", `script/source = "SET(id)"`, unknown, nil},
		{"loose.gd", "func _ready():\n\tSET(id)", unknown, nil},
		{"hero.tscn", `script/source = "SET(id)"`, unknown, nil},
		{".git/old.gd", "SET(id)", "", nil},
	} {
		files := map[string]string{"hero.gd": "extends Base\n"}
		files[c.file] = strings.ReplaceAll(c.source, "SET", "set_multiplayer_authority")
		if got := listed(t, files, c.more...); got != c.want {
			t.Errorf("got %q, want %q, for %s:\n%s", got, c.want, c.file, c.source)
		}
	}
}
