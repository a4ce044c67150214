package scaffold_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deemster/deemster/internal/cli/scaffold"
)

// It takes the Dockerfile's steps up to the compiler, which would build the whole library again.
func TestTheContainerFileNeedsNoClone(t *testing.T) {
	dir, unpacked := filepath.Join(t.TempDir(), "game"), t.TempDir()
	clone, _ := filepath.Abs("../../..")
	library, err := scaffold.FindLibrary(clone)
	if err := errors.Join(err, scaffold.Write(dir, library), scaffold.Resolve(t.Context(), dir)); err != nil {
		t.Fatal(err)
	}
	if changed, err := scaffold.Pack(t.Context(), dir); changed || err != nil {
		t.Errorf("packing the same source again changes the archive: %v, %v", changed, err)
	}
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH=arm64")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return string(out)
	}
	for _, system := range []string{"linux", "darwin", "windows"} { // go.mod has what each of them imports
		run("env", "GOOS="+system, "go", "list", "-mod=readonly", "-deps", "-f", `{{""}}`, ".")
	}
	text, _ := os.ReadFile(filepath.Join(dir, "Dockerfile"))
	for line := range strings.Lines(string(text)) {
		switch words := strings.Fields(strings.ReplaceAll(line, "=/deemster", "="+unpacked)); {
		case strings.HasPrefix(line, "ADD "):
			if names := run("tar", "-xvzf", words[1], "-C", unpacked); strings.Contains(names, "_test.go") || strings.Contains(names, "examples/") {
				t.Errorf("the archive has more than a server needs:\n%s", names)
			}
		case strings.HasPrefix(line, "RUN go "):
			run(words[1:]...)
		}
	}
	const path = "github.com/deemster/deemster"
	folders := run("go", "list", "-deps", "-f", "{{.Dir}} {{.EmbedFiles}}", ".", path+"/client", path+"/worker", path+"/seat")
	if strings.Contains(folders, clone+"/") || !strings.Contains(folders, unpacked+"/clients/js [src/") {
		t.Errorf("the build reads:\n%s", folders)
	}
}

func TestAVersionNeedsNoArchive(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "game")
	if err := scaffold.Write(dir, published(t)); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(filepath.Join(dir, "Dockerfile"))
	changed, err := scaffold.Pack(t.Context(), dir)
	if !strings.Contains(string(text), "go build") || strings.Contains(string(text), scaffold.Archive) || changed || err != nil {
		t.Errorf("packed: %v, %v, for\n%s", changed, err, text)
	}
}
