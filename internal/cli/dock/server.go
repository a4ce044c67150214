package dock

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

const (
	manifestName, rulesName = "godot.json", "rules.json"
	// These are the manual's.
	playersAddress, inspectorAddress = ":7500", "127.0.0.1:7070"
)

type kind int

const (
	guard kind = iota
	goServer
	gateway
)

// A server is what Start runs. Its folder is relative to the project, which is the present folder.
type server struct {
	kind   kind
	folder string
}

// findServer looks in the folder that the project names, or else in the usual ones. A project with no server gets a guard.
func findServer(named string) (server, error) {
	if named != "" {
		folder := filepath.Clean(strings.TrimPrefix(named, "res://"))
		if _, err := os.ReadDir(folder); err != nil {
			return server{}, fmt.Errorf("the project setting deemster/server/folder has to name a folder: %w", err)
		}
		return server{kindIn(folder), folder}, nil
	}
	folders := []string{".", "defs", "server"}
	if len(filesIn("..", "*/project.godot")) == 1 { // or else a server out there may be another project's
		folders = append(folders, "..", filepath.Join("..", "defs"), filepath.Join("..", "server"))
	}
	for _, folder := range folders {
		if found := kindIn(folder); found != guard {
			return server{found, folder}, nil
		}
	}
	return server{guard, "."}, nil
}

func kindIn(folder string) kind {
	for _, name := range filesIn(folder, "*.go") {
		source, _ := os.ReadFile(filepath.Join(folder, name)) // what cannot be read cannot be built
		if bytes.Contains(source, []byte("deemster.Main(")) {
			return goServer
		}
	}
	if len(filesIn(folder, "*_def.json")) > 0 {
		return gateway
	}
	return guard
}

func filesIn(folder, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(folder), pattern) // it fails only for a bad pattern
	return names
}

func (s server) has(name string) bool { return len(filesIn(s.folder, name)) > 0 }

func (s server) canLearn() bool { return s.kind == guard && !s.has(rulesName) }

func (s server) String() string {
	folder, _ := filepath.Abs(s.folder) // for its name alone
	switch {
	case s.kind == goServer:
		return fmt.Sprintf("The Go server in the folder %q", filepath.Base(folder))
	case s.kind == gateway:
		return fmt.Sprintf("A gateway for the definitions in the folder %q", filepath.Base(folder))
	case s.has(rulesName):
		return "A guard for this game's host, with " + rulesName
	}
	return "A guard for this game's host, with no rules yet"
}

// arguments returns those of the deemster command. The user's flags come last, and so win.
func (s server) arguments(flags string, learn bool) ([]string, error) {
	own, err := splitWords(flags)
	if err != nil {
		return nil, err
	}
	// The shell reads the path from a variable, so nothing in that needs quoting.
	godot := `"$GODOT" --headless --path .`
	if runtime.GOOS == "windows" {
		godot = `"%GODOT%" --headless --path .`
	}
	var args []string
	switch s.kind {
	case goServer:
		args = []string{"dev", s.folder, "--"}
	case gateway:
		args = []string{"serve", s.folder, "--run", godot, "--listen", playersAddress}
	case guard:
		args = append([]string{"guard", "--run", godot + " -- --server", "--listen", playersAddress}, s.guardFiles(learn)...)
	}
	if !slices.ContainsFunc(own, func(word string) bool { return word == "--admin" || strings.HasPrefix(word, "--admin=") }) {
		args = append(args, "--admin", freeAddress(inspectorAddress))
	}
	return append(args, own...), nil
}

func (s server) guardFiles(learn bool) (flags []string) {
	if s.has(manifestName) {
		flags = append(flags, "--manifest", filepath.Join(s.folder, manifestName))
	}
	if s.has(rulesName) {
		flags = append(flags, "--rules", filepath.Join(s.folder, rulesName))
	} else if learn {
		flags = append(flags, "--learn", filepath.Join(s.folder, rulesName))
	}
	return flags
}

// freeAddress prefers a fixed port, at which an open page of the inspector finds the next run too.
func freeAddress(preferred string) string {
	listener, err := net.Listen("tcp", preferred)
	if err != nil {
		return "127.0.0.1:0"
	}
	_ = listener.Close()
	return preferred
}

// splitWords splits at the spaces outside either kind of quotes. A backslash is no escape, since Windows has it in paths.
func splitWords(line string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote rune
	begun := false
	for _, r := range line + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, begun = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			begun = true
		case begun:
			words, begun = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, errors.New("the flags have a quote that is not closed")
	}
	return words, nil
}

// commandLine is for a person to read.
func commandLine(args []string) string {
	line := "deemster"
	for _, arg := range args {
		if arg == "" || strings.Contains(arg, " ") {
			arg = "'" + arg + "'"
		}
		line += " " + arg
	}
	return line
}
