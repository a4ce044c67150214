package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deemster/deemster/clients/godot"
)

const pluginEntry = `"res://addons/deemster/plugin.cfg"`

// ErrOtherAddon says that a project has a copy of the add-on that is not this one.
var ErrOtherAddon = errors.New("addons/deemster is there, from another version or with changes")

// InstallAddon copies the add-on into a Godot project, and enables its plug-in. It leaves a copy that differs alone, unless
// it is to replace it.
func InstallAddon(project string, replace bool) error {
	settingsFile := filepath.Join(project, "project.godot")
	settings, err := os.ReadFile(settingsFile)
	if err != nil {
		return fmt.Errorf("%s is not a Godot project: %w", project, err)
	}
	enabled, err := enablePlugin(string(settings))
	if err != nil {
		return err
	}
	if err := copyAddon(project, replace); err != nil {
		return err
	}
	if enabled == string(settings) {
		return nil
	}
	return os.WriteFile(settingsFile, []byte(enabled), 0o644)
}

func copyAddon(project string, replace bool) error {
	if hasAddon(os.DirFS(project)) {
		return nil
	}
	folder := filepath.Join(project, "addons", "deemster")
	if _, err := os.Lstat(folder); err == nil && !replace {
		return ErrOtherAddon
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return os.CopyFS(project, godot.Addon)
}

func hasAddon(project fs.FS) bool {
	return nil == fs.WalkDir(godot.Addon, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		ours, _ := godot.Addon.ReadFile(name) // which is embedded
		theirs, err := fs.ReadFile(project, name)
		if err != nil || !bytes.Equal(withoutReturns(ours), withoutReturns(theirs)) {
			return ErrOtherAddon
		}
		return nil
	})
}

// withoutReturns undoes what Git may do to a text on Windows.
func withoutReturns(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r"), nil) }

var enabledList = regexp.MustCompile(`^enabled\s*=\s*PackedStringArray\(\s*`)

// enablePlugin returns a project.godot in which nothing else has changed.
func enablePlugin(settings string) (string, error) {
	newline := "\n"
	if strings.Contains(settings, "\r\n") {
		newline = "\r\n"
	}
	lines := strings.Split(settings, newline)
	section := ""
	for i, line := range lines {
		if strings.HasPrefix(line, "[") {
			section = strings.TrimSpace(line)
		}
		if section != "[editor_plugins]" || !strings.HasPrefix(line, "enabled") {
			continue
		}
		start := enabledList.FindString(line)
		others := line[len(start):]
		switch {
		case start == "":
			return "", errors.New("the list of plug-ins in project.godot is not as Godot 4 writes it: open the project in Godot 4 first")
		case strings.Contains(others, pluginEntry):
		case strings.HasPrefix(others, ")"):
			lines[i] = start + pluginEntry + others
		default:
			lines[i] = start + pluginEntry + ", " + others
		}
		return strings.Join(lines, newline), nil
	}
	// Godot reads a section that is named twice as one.
	return strings.Join(slices.Concat(lines, []string{"[editor_plugins]", "", "enabled=PackedStringArray(" + pluginEntry + ")", ""}), newline), nil
}
