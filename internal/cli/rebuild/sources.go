package rebuild

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deemster/deemster/internal/util/wasmfile"
)

// stamps has the time and the size of each of some files.
type stamps map[string][2]int64

// parts has patterns for the files that a game is made of, by folder. Watching every file would have a game restart for its own
// store or log.
type parts struct {
	// dir has the main package. Every Go file below it counts, since a package that is missing is not listed.
	dir      string
	patterns map[string][]string
}

// partsOf lists the game's own packages. One that does not parse may lack some patterns, and its mending changes a Go file.
func partsOf(ctx context.Context, dir string) parts {
	list := exec.CommandContext(ctx, "go", "list", "-e", "-deps", "-json=Dir,EmbedPatterns,Module", ".")
	list.Dir = dir
	out, _ := list.Output() // the build says what is wrong

	dir, _ = filepath.Abs(dir) // it fails only if the present folder has gone
	patterns := map[string][]string{dir: {"go.mod", "go.sum", "web"}}
	for packages := json.NewDecoder(bytes.NewReader(out)); ; {
		var p struct {
			Dir           string
			EmbedPatterns []string
			Module        struct {
				Main bool
				Dir  string
			}
		}
		if packages.Decode(&p) != nil {
			return parts{dir, patterns}
		}
		if !p.Module.Main {
			continue
		}
		patterns[p.Module.Dir] = append(patterns[p.Module.Dir], "go.mod", "go.sum")
		patterns[p.Dir] = append(patterns[p.Dir], "*.go")
		for _, pattern := range p.EmbedPatterns {
			patterns[p.Dir] = append(patterns[p.Dir], strings.TrimPrefix(pattern, "all:"))
		}
	}
}

func (p parts) stamps() stamps {
	found := stamps{}
	found.add(p.dir, ".", ".go")
	for dir, patterns := range p.patterns {
		for _, pattern := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
			names, _ := fs.Glob(os.DirFS(dir), pattern) // the build says what is wrong with a pattern
			for _, name := range names {
				found.add(dir, name, "")
			}
		}
	}
	return found
}

// add takes the files with some ending, from root down.
func (s stamps) add(dir, root, ending string) {
	_ = fs.WalkDir(os.DirFS(dir), root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, name == ".": // a file may go at any moment
		case isNoise(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case isNoise(entry.Name()), entry.IsDir():
		case strings.HasSuffix(name, ending):
			if info, err := entry.Info(); err == nil {
				s[filepath.Join(dir, name)] = [2]int64{info.ModTime().UnixNano(), info.Size()}
			}
		}
		return nil
	})
}

// isNoise is true of editors' files, of tests, and of what a build writes itself.
func isNoise(name string) bool {
	hasEnding := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == wasmfile.Name ||
		slices.ContainsFunc([]string{"~", "#", "_test.go", ".d.ts"}, hasEnding)
}
