package enginetest

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"
)

// ClassListFile is where a project keeps the list of its global classes.
const ClassListFile = ".godot/global_script_class_cache.cfg"

var (
	className = regexp.MustCompile(`(?m)^(?:@\w+ )*class_name (\w+)`)
	baseClass = regexp.MustCompile(`(?m)^(?:@\w+ )*(?:class_name \w+ )?extends (\S+)`)
	plainName = regexp.MustCompile(`^\w+$`)
	toolMark  = regexp.MustCompile(`(?m)^@tool\b`)
)

// ClassList returns what the editor would write to [ClassListFile], which takes it seconds.
func ClassList(t testing.TB, project fs.FS) []byte {
	t.Helper()
	var classes []string
	must(t, fs.WalkDir(project, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".gd" {
			return err
		}
		source, err := fs.ReadFile(project, name)
		if class := className.FindSubmatch(source); class != nil {
			classes = append(classes, fmt.Sprintf(
				`{"class": &%q, "base": &%q, "path": %q, "language": &"GDScript", "icon": "", "is_abstract": false, "is_tool": %t}`,
				class[1], baseOf(source), "res://"+name, toolMark.Match(source)))
		}
		return err
	}))
	return []byte("list=[" + strings.Join(classes, ", ") + "]\n")
}

func baseOf(source []byte) string {
	if found := baseClass.FindSubmatch(source); found != nil {
		return string(found[1])
	}
	return "RefCounted"
}

// listable reports whether [ClassList] can describe a script. It follows no path to a base, and knows no abstract class.
func listable(source []byte) bool {
	if !className.Match(source) {
		return true
	}
	return plainName.MatchString(baseOf(source)) && !strings.Contains(string(source), "@abstract")
}
