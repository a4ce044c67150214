package importer

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/deemster/deemster/internal/protocol/godot/manifest"
)

// A writer says who has the authority over a node. The engine takes a synchronizer's values from nobody else, and that is
// the host until a script calls set_multiplayer_authority. No scene file says so, and so the scripts' text is read.
type writer int

const (
	hostOnly writer = iota
	maybeClient
	client
)

type authorities struct {
	m *manifest.Manifest
	// bases has what each script extends, as a path or a class name. Classes has the path for such a name.
	bases, classes map[string]string
	grants         []grant

	// given has the nodes that a call gives away, and takenBack those that a call gives to the host, in an unknown order.
	given, takenBack map[*manifest.Node]bool
	// reached has the nodes that each call decides about.
	reached map[Finding][]*manifest.Node
	// lost has the calls that could not be followed, each of which may give away any node.
	lost []Finding
}

func readAuthorities(m *manifest.Manifest, project fs.FS) *authorities {
	a := &authorities{m: m, bases: map[string]string{}, classes: map[string]string{},
		given: map[*manifest.Node]bool{}, takenBack: map[*manifest.Node]bool{}, reached: map[Finding][]*manifest.Node{}}
	a.read(project, ".", nil)
	for _, g := range a.grants {
		if followed := a.apply(g); !followed && !g.toHost {
			a.lost = append(a.lost, g.call)
		}
	}
	for file, scene := range m.Scenes {
		hasScript := func(node manifest.Node) bool { return strings.HasPrefix(node.Script, file+"::") }
		if path.Ext(file) == ".scn" && slices.ContainsFunc(scene.Nodes, hasScript) {
			a.lost = append(a.lost, Finding{File: file, Text: "a built-in script, which is not read"})
		}
	}
	return a
}

func (a *authorities) writerOf(node *manifest.Node) writer {
	switch {
	case a.given[node] && !a.takenBack[node]:
		return client
	case a.given[node] || len(a.lost) > 0:
		return maybeClient
	}
	return hostOnly
}

var (
	className = regexp.MustCompile(`(?m)^(?:@\w+\s+)*class_name\s+(\w+)|\bpartial\s+class\s+(\w+)`)
	baseClass = regexp.MustCompile(`(?m)^(?:@\w+\s+|class_name\s+\w+\s+)*extends\s+(?:["']([^"']+)|(\w+))|\bpartial\s+class\s+\w+\s*:\s*(\w+)`)
)

// read takes a file or a folder, and the folders that it is in. It follows links, and passes over what the engine does.
func (a *authorities) read(project fs.FS, name string, parents []fs.FileInfo) {
	info, err := fs.Stat(project, name)
	if err != nil || slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return // a link to nothing, or a loop
	}
	if !info.IsDir() {
		a.readFile(project, name)
		return
	}
	entries, err := fs.ReadDir(project, name)
	if err != nil {
		a.lost = append(a.lost, Finding{File: "res://" + name, Text: printable(err.Error())})
	}
	if name != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gdignore" || e.Name() == "project.godot" }) {
		return
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			a.read(project, path.Join(name, entry.Name()), append(parents, info))
		}
	}
}

func (a *authorities) readFile(project fs.FS, name string) {
	if !slices.Contains([]string{".gd", ".cs", ".tscn", ".tres"}, path.Ext(name)) {
		return
	}
	file := "res://" + name
	data, err := fs.ReadFile(project, name)
	source := string(data)
	switch {
	case err != nil:
		a.lost = append(a.lost, Finding{File: file, Text: printable(err.Error())})
	case path.Ext(name) == ".gd" || path.Ext(name) == ".cs":
		a.readScript(file, source)
	case strings.Contains(source, "set_multiplayer_authority"):
		a.lost = append(a.lost, Finding{File: file, Text: "set_multiplayer_authority in a built-in script, which is not read"})
	}
}

func (a *authorities) readScript(file, source string) {
	if found := className.FindStringSubmatch(source); found != nil {
		a.classes[found[1]+found[2]] = file
	}
	if found := baseClass.FindStringSubmatch(source); found != nil {
		a.bases[file] = cmp.Or(found[2], found[3], locate(found[1], file))
	}
	a.grants = append(a.grants, grantsIn(file, source)...)
}

// inherits reports whether a script is another, or extends it.
func (a *authorities) inherits(script, ancestor string) bool {
	for range len(a.bases) + 1 { // scripts that do not compile may extend each other
		if script == ancestor || script == "" {
			break
		}
		script = cmp.Or(a.classes[a.bases[script]], a.bases[script])
	}
	return script == ancestor
}

// apply notes the nodes that a call reaches, and reports whether those are sure to be all.
func (a *authorities) apply(g grant) (followed bool) {
	if g.target == nil {
		return false
	}
	if g.target.scene != "" {
		scene := a.m.Scenes[g.target.scene]
		return scene != nil && a.applyAt(g, scene, ".") && !g.mayReachAdded()
	}
	used, missed := false, false
	for _, scenes := range []map[string]*manifest.Scene{a.m.Scenes, a.m.Autoloads} {
		for file, scene := range scenes {
			for _, node := range scene.Nodes {
				if !a.inherits(node.Script, g.call.File) {
					continue
				}
				// A path that leaves a scene is followed in the scenes that have an instance of it.
				if strings.HasPrefix(g.target.pathIn(scene, node.Path), "..") && a.isInstanced(file) {
					continue
				}
				used = true
				missed = !a.applyAt(g, scene, node.Path) || missed
			}
		}
	}
	return used && !missed && !g.mayReachAdded()
}

func (a *authorities) isInstanced(file string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.m.Scenes)), func(scene *manifest.Scene) bool {
		return slices.ContainsFunc(scene.Nodes, func(node manifest.Node) bool { return node.Instance == file })
	})
}

// applyAt takes the node at which the call's path starts.
func (a *authorities) applyAt(g grant, scene *manifest.Scene, from string) (followed bool) {
	reaches := func(g grant, node string) bool {
		top := g.target.pathIn(scene, from)
		return node == top || g.recursive && isUnder(node, top)
	}
	top := g.target.pathIn(scene, from)
	// Nothing has been spawned yet into a scene that is new, or is entering the tree.
	isNew := g.target.scene != "" || strings.Contains(g.function[0], "_enter_tree") || strings.Contains(g.function[0], "_EnterTree")
	exists, reachesSpawns := false, false
	for i, node := range scene.Nodes {
		exists = exists || node.Path == top || isUnder(node.Path, top)
		reachesSpawns = reachesSpawns || node.Spawner != nil && g.recursive && !isNew && reaches(g, node.Spawner.Parent)
		isKept := slices.ContainsFunc(g.kept, func(later grant) bool {
			return later.target != nil && later.target.scene == g.target.scene && later.target.variable == g.target.variable && reaches(later, node.Path)
		})
		if reaches(g, node.Path) && !isKept {
			a.note(g, &scene.Nodes[i])
		}
	}
	return exists && !reachesSpawns
}

func (a *authorities) note(g grant, node *manifest.Node) {
	a.reached[g.call] = append(a.reached[g.call], node)
	if !g.toHost {
		a.given[node] = true
	}
	if g.toHost || g.toConstant {
		a.takenBack[node] = true
	}
}

// unclear returns the calls that leave it open who has a synchronizer or a spawner.
func (a *authorities) unclear() []Finding {
	disputed := func(node *manifest.Node) bool {
		return a.given[node] && a.takenBack[node] && (node.Synchronizer != nil || node.Spawner != nil)
	}
	calls := slices.Clone(a.lost)
	for _, g := range a.grants {
		if slices.ContainsFunc(a.reached[g.call], disputed) && !slices.Contains(a.lost, g.call) {
			calls = append(calls, g.call)
		}
	}
	return calls
}

func isUnder(node, top string) bool { return top == "." || strings.HasPrefix(node, top+"/") }

// pathIn returns where a target is, from a node. It is a path that no node has if a unique name is not clear.
func (t *target) pathIn(scene *manifest.Scene, from string) string {
	for _, step := range t.steps {
		if name, isUnique := strings.CutPrefix(step, "%"); isUnique {
			from = cmp.Or(onlyNamed(scene, name, from), onlyNamed(scene, name, "."), "%")
		} else {
			from = path.Join(from, step)
		}
	}
	return from
}

// onlyNamed returns the path of the node under top that has a name, or "" unless there is just one.
func onlyNamed(scene *manifest.Scene, name, top string) (found string) {
	for _, node := range scene.Nodes {
		for at := node.Path; at != "." && isUnder(at, top); at = path.Dir(at) {
			if path.Base(at) != name || at == found {
				continue
			}
			if found != "" {
				return ""
			}
			found = at
		}
	}
	return found
}
