package enginetest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync"
	"testing"
	"testing/fstest"
)

// imported remembers projects as the editor left them, by the digest of their sources. They are kept
// in memory because a test binary has no hook to remove a folder that outlives one test.
var imported = struct {
	sync.Mutex
	projects map[string]fstest.MapFS
}{projects: map[string]fstest.MapFS{}}

// copyProject returns a copy of the project that is ready to run and is removed with the test.
func copyProject(t testing.TB, dir string) string {
	t.Helper()
	files := readTree(t, dir, ".git", ".godot")
	if files["project.godot"] == nil {
		t.Fatalf("%s holds no project.godot", dir)
	}
	if needsImport(files) {
		return writeTree(t, importOnce(t, files))
	}
	files[ClassListFile] = &fstest.MapFile{Data: ClassList(t, files)}
	return writeTree(t, files)
}

func importOnce(t testing.TB, files fstest.MapFS) fstest.MapFS {
	t.Helper()
	imported.Lock()
	defer imported.Unlock()
	key := digest(files)
	if imported.projects[key] == nil {
		dir := writeTree(t, files)
		// Scripts that preload an asset fail until it is imported, so only the game's own run judges them.
		launch(t, Importer(t), nil, []string{"--headless", "--path", dir, "--import", "--recovery-mode"}).finish(t, "handle_crash:")
		imported.projects[key] = readTree(t, dir)
	}
	return imported.projects[key]
}

// needsImport reports whether the project relies on more of the editor's caches than a [ClassList]. They take seconds to build.
func needsImport(files fstest.MapFS) bool {
	for name, file := range files {
		switch path.Ext(name) {
		case ".gd", ".tscn", ".tres", ".godot":
			if !listable(file.Data) || bytes.Contains(file.Data, []byte("uid://")) {
				return true
			}
		case ".uid", ".cfg", ".json", ".md", ".txt", ".go", ".gitignore":
		default:
			return true
		}
	}
	return false
}

func digest(files fstest.MapFS) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		hash.Write(fmt.Appendf(nil, "%q %x\n", name, sha256.Sum256(files[name].Data)))
	}
	return string(hash.Sum(nil))
}

func readTree(t testing.TB, dir string, skip ...string) fstest.MapFS {
	t.Helper()
	files, tree := fstest.MapFS{}, os.DirFS(dir)
	must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("reading %s: %w", dir, err)
		case !entry.IsDir():
			data, err := fs.ReadFile(tree, name)
			files[name] = &fstest.MapFile{Data: data}
			return err
		case slices.Contains(skip, entry.Name()):
			return fs.SkipDir
		}
		return nil
	}))
	return files
}

func writeTree(t testing.TB, files fstest.MapFS) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, files))
	return dir
}
