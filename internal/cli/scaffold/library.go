package scaffold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

const (
	libraryPath = "github.com/deemster/deemster"
	// goVersion is the library's own, which a test holds it to.
	goVersion = "1.26.0"
)

// Library is the Deemster that a new game is built with.
type Library struct {
	version string
	// clone is the folder that replaces the version, if any, and sums is its go.sum.
	clone string
	sums  []byte
}

// FindLibrary takes a version of the module, such as v0.1.0, or the folder of a clone.
func FindLibrary(versionOrFolder string) (Library, error) {
	if module.Check(libraryPath, versionOrFolder) == nil {
		return Library{version: versionOrFolder}, nil
	}
	clone, err := filepath.Abs(versionOrFolder)
	if err != nil {
		return Library{}, err
	}
	goMod, modErr := os.ReadFile(filepath.Join(clone, "go.mod"))
	sums, sumErr := os.ReadFile(filepath.Join(clone, "go.sum"))
	if errors.Join(modErr, sumErr) != nil || modfile.ModulePath(goMod) != libraryPath {
		return Library{}, fmt.Errorf("%q is neither a clone of Deemster nor a version such as v0.1.0", versionOrFolder)
	}
	return Library{version: "v0.0.0", clone: clone, sums: sums}, nil
}

// goMod names only the library, and [Resolve] adds the rest.
func (l Library) goMod(path string) ([]byte, error) {
	file := new(modfile.File)
	err := errors.Join(file.AddModuleStmt(path), file.AddGoStmt(goVersion), file.AddRequire(libraryPath, l.version))
	if l.clone != "" {
		err = errors.Join(err, file.AddReplace(libraryPath, "", l.clone, ""))
	}
	return modfile.Format(file.Syntax), err
}

// Resolve has the go command complete a new game's go.mod and go.sum. Unlike "go mod tidy", it fetches only what the
// game and its tests import, and not the databases that the library's own tests do. It then calls [Pack].
func Resolve(ctx context.Context, dir string) error {
	// Each system imports other modules, and a game that is made on one is also built on or for the others.
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.CommandContext(ctx, "go", "list", "-mod=mod", "-test", "-deps", "-f", `{{""}}`, ".")
		list.Dir = dir
		list.Env = append(list.Environ(), "GOWORK=off", "GOOS="+system, "GOARCH=amd64")
		if out, err := list.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
	}
	_, err := Pack(ctx, dir)
	return err
}
