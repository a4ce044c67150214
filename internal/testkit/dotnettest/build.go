package dotnettest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Root returns the folder of the repository.
func Root(t testing.TB) string {
	t.Helper()
	root, err := findRoot()
	must(t, err)
	return root
}

var findRoot = sync.OnceValues(func() (string, error) {
	module, err := output("go", "env", "GOMOD")
	return filepath.Dir(module), err
})

var findDotNet = sync.OnceValues(func() (string, error) { return tool("with-dotnet", "sh", "-c", "command -v dotnet") })

var findMono = sync.OnceValues(func() (string, error) { return tool("install-mono") })

// built builds the library and its tests, unless their source is as it was at the last build. It returns the folder of both.
var built = sync.OnceValues(func() (string, error) {
	root, err := findRoot()
	if err != nil {
		return "", err
	}
	source := filepath.Join(root, "clients", "csharp")
	artifacts := filepath.Join(source, "artifacts")
	digest, err := digestOf(source)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(artifacts, 0o750); err != nil {
		return "", err
	}
	// Test binaries may all ask at once. Even with nothing to do, MSBuild takes seconds.
	const script = `test "$(cat "$1" 2>/dev/null)" = "$2" || { rm -f "$1" && dotnet build -c Release -v q -clp:NoSummary "$3" && echo "$2" >"$1"; }`
	_, err = tool("with-dotnet", "flock", filepath.Join(artifacts, "lock"),
		"sh", "-c", script, "sh", filepath.Join(artifacts, "digest"), digest, filepath.Join(source, "tests"))
	return filepath.Join(artifacts, "bin", "Deemster.Tests", "release"), err
})

// digestOf hashes all that goes into the build. Reading it also tells Go's cache of test results what they depend on.
func digestOf(source string) (string, error) {
	files := os.DirFS(source)
	hash := sha256.New()
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if path == "artifacts" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || !slices.Contains([]string{".cs", ".csproj", ".props", ".json"}, filepath.Ext(path)) {
			return err
		}
		text, err := fs.ReadFile(files, path)
		hash.Write(fmt.Appendf(nil, "%q %q", path, text))
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// tool runs one of the scripts in tools, and returns what it prints.
func tool(script string, args ...string) (string, error) {
	root, err := findRoot()
	if err != nil {
		return "", err
	}
	return output(filepath.Join(root, "tools", script), args...)
}

func output(program string, args ...string) (string, error) {
	var log bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", filepath.Base(program), err, out, &log)
	}
	return strings.TrimSpace(string(out)), nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
