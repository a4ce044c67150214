package enginetest

import (
	"regexp"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// entriesOf gives each class of a list as its sorted fields.
func entriesOf(list []byte) (entries [][]string) {
	for _, entry := range regexp.MustCompile(`\{[^}]*\}`).FindAllString(string(list), -1) {
		entries = append(entries, slices.Sorted(slices.Values(regexp.MustCompile(`"\w+": [^,\n}]*`).FindAllString(entry, -1))))
	}
	slices.SortFunc(entries, slices.Compare)
	return entries
}

func TestTheClassListIsTheEditors(t *testing.T) {
	files := readTree(t, "../../../clients/godot", ".godot", "testdata")
	files["bare.gd"] = &fstest.MapFile{Data: []byte("class_name Bare\n")}
	files["heir.gd"] = &fstest.MapFile{Data: []byte("@tool\nclass_name Heir extends Bare\n")}
	if needsImport(files) {
		t.Fatal("every test's project with the add-on would now be imported, which takes seconds each")
	}
	want := entriesOf(importOnce(t, files)[ClassListFile].Data)
	if diff := cmp.Diff(want, entriesOf(ClassList(t, files))); diff != "" || len(want) < 3 {
		t.Errorf("the editor lists %d classes:\n%s", len(want), diff)
	}
}

func TestWhatTheClassListCannotStandForIsImported(t *testing.T) {
	for name, text := range map[string]string{
		"by_path.gd":  "class_name A\nextends \"b.gd\"\n",
		"inner.gd":    "class_name A\nextends B.C\n",
		"abstract.gd": "@abstract class_name A\n",
		"by_id.tscn":  `[ext_resource uid="uid://b"]`,
		"icon.svg":    "",
	} {
		if !needsImport(fstest.MapFS{name: {Data: []byte(text)}}) {
			t.Errorf("%s would not be imported", name)
		}
	}
}
