package enginetest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// StartEditor opens a project in the editor, in its own folder and with its plug-ins, and returns once its files are scanned. Env
// is added to the environment. A window is for looking at it by hand, as with [StartWindowed].
func StartEditor(t testing.TB, project string, window bool, env ...string) *Godot {
	t.Helper()
	// Making the class reference would take most of the time.
	cache := t.TempDir()
	must(t, os.CopyFS(filepath.Join(cache, "godot"), os.DirFS(filepath.Join(filepath.Dir(Importer(t)), "home", "godot"))))
	env = append(env, "XDG_CACHE_HOME="+cache)
	flags := []string{"--headless", "--text-driver", "Dummy"}
	if window {
		env, flags = append(env, openDisplay(t)), windowFlags
	}
	// The editor would listen on fixed ports for a debugger and a language client.
	g := start(t, project, env, slices.Concat(flags, []string{"--editor", "--lsp-port", "0", "--dap-port", "0"}), nil)
	// An editor whose main loop is a script still makes its own tree, which it looks for windows in, and leaks.
	g.AllowErrors("leaked", `"current_window" is null`)
	g.Do(`
		var files = EditorInterface.get_resource_filesystem()
		while files.get_filesystem().get_file_count() == 0 or files.is_scanning():
			await get_tree().process_frame`)
	return g
}
