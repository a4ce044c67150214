// Package importer has the user's own Godot describe a project, and makes a manifest of the answer.
//
// Running the engine, rather than parsing scenes and scripts, is what makes inheritance, binary scenes
// and uid:// work. The engine runs four times, on a temporary copy: to detach the project's autoloads and
// editor plug-ins, to import its assets in recovery mode, to find its autoloads' scripts, and to describe it.
//
// No node of the project gets its script, so no _init, _ready, setter or @tool code of a node runs. What
// does run is what the engine runs when it loads a file: static variables' initialisers and _static_init,
// the _init and setters of custom Resources that scenes hold, custom resource loaders, and GDExtension
// libraries. The import is therefore no sandbox for a project that one would not open in the editor.
package importer

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deemster/deemster/internal/protocol/godot/manifest"
)

//go:embed scripts/*.gd
var scripts embed.FS

// scriptFolder is where the scripts go in the copy. The editor does not look into a hidden folder.
const scriptFolder = ".deemster"

// Options adjusts an import. The zero value is the usual one.
type Options struct {
	// Godot is the engine to run, of version 4.4 or later. Empty means $GODOT, or else godot or godot4 on the PATH.
	Godot string
	// Exclude lists files and folders of the project to leave out. Like the scenes in addons/, they are still
	// described where the main scene, an autoload or another described scene needs them.
	Exclude []string
}

// Import describes the project in dir, which it only reads. It fails if a scene, or a script that a scene
// or an autoload uses, cannot be loaded. Lesser faults come back as warnings of one line each.
func Import(ctx context.Context, dir string, options Options) (m *manifest.Manifest, warnings []string, err error) {
	dir = folderOf(dir)
	if _, err := os.Stat(filepath.Join(dir, "project.godot")); err != nil {
		return nil, nil, fmt.Errorf("%s is not a Godot project: %w", dir, err)
	}
	var optional []string
	for _, name := range options.Exclude {
		name = path.Clean(strings.TrimPrefix(filepath.ToSlash(name), "res://"))
		if _, err := fs.Stat(os.DirFS(dir), name); err != nil {
			return nil, nil, fmt.Errorf("cannot exclude %s, which is not a path inside the project", name)
		}
		optional = append(optional, "res://"+name)
	}

	work, err := os.MkdirTemp("", "deemster-import-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	godot, err := findEngine(ctx, options.Godot, filepath.Join(work, "home"))
	if err != nil {
		return nil, nil, err
	}
	project, err := prepare(ctx, godot, dir, work)
	if err != nil {
		return nil, nil, err
	}
	return describe(ctx, godot, project, optional)
}

// folderOf takes a project's folder, or its project.godot.
func folderOf(project string) string {
	if filepath.Base(project) == "project.godot" {
		return filepath.Dir(project)
	}
	return project
}

// prepare returns a copy of the project, inside work, with its code detached and its assets imported.
func prepare(ctx context.Context, godot engine, dir, work string) (string, error) {
	project, empty := filepath.Join(work, "project"), filepath.Join(work, "empty")
	if err := copyProject(ctx, project, dir); err != nil {
		return "", fmt.Errorf("copying the project: %w", err)
	}
	sources, err := fs.Sub(scripts, "scripts")
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.CopyFS(filepath.Join(project, scriptFolder), sources), os.CopyFS(filepath.Join(empty, scriptFolder), sources),
		os.WriteFile(filepath.Join(empty, "project.godot"), []byte("config_version=5\n"), 0o600)); err != nil {
		return "", err
	}
	if _, err := godot.run(ctx, "reading project.godot", "--path", empty, "-s", script("detach.gd"), "--", project); err != nil {
		return "", err
	}
	_, err = godot.run(ctx, "importing assets", "--path", project, "--import", "--recovery-mode")
	return project, err
}

func script(name string) string { return "res://" + scriptFolder + "/" + name }

func describe(ctx context.Context, godot engine, project string, optional []string) (*manifest.Manifest, []string, error) {
	autoloads := filepath.Join(project, scriptFolder, "autoloads.json")
	if _, err := godot.run(ctx, "reading autoloads", "--path", project, "-s", script("autoloads.gd"), "--", autoloads); err != nil {
		return nil, nil, err
	}
	answer := filepath.Join(project, scriptFolder, "answer.json")
	log, err := godot.run(ctx, "reading scenes", append([]string{"--path", project, "-s", script("describe.gd"), "--", answer, autoloads}, optional...)...)
	if err != nil {
		return nil, nil, err
	}
	// A script error abandons one function and lets its caller go on, so the answer may be there but short.
	reports := readReports(log)
	data, err := os.ReadFile(answer)
	if err != nil || slices.ContainsFunc(reports, report.inOurScript) {
		return nil, nil, fmt.Errorf("the import's own script failed, which is a bug in Deemster:\n%s", tail(log))
	}
	var result struct {
		Manifest manifest.Manifest
		Problems []problem
	}
	if err := json.Unmarshal(data, &result); err != nil {
		return nil, nil, fmt.Errorf("reading Godot's answer: %w", err)
	}
	warnings, err := judge(result.Problems, reports)
	if err != nil {
		return nil, warnings, err
	}
	m, err := finish(&result.Manifest)
	return m, warnings, err
}
