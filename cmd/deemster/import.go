package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deemster/deemster/internal/cli/importer"
	"github.com/deemster/deemster/internal/cli/scaffold"
	"github.com/deemster/deemster/internal/cli/starter"
	"github.com/deemster/deemster/internal/protocol/godot/manifest"
)

func newImport() *cobra.Command {
	var (
		options importer.Options
		output  string
		goFile  string
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "import DIR -o FILE [--go FILE]",
		Short: "Write the manifest that a server needs to host a Godot project",
		Long: `Import has Godot read a temporary copy of the project in DIR, and writes its RPCs, spawners,
synchronizers, static collision and markers to a manifest. Commit that file, and import again
when they change. It then lists what a cheater could do in the project.

With --go it also writes a starting server, which runs as it is and refuses every call until you
write its rule. The server embeds the manifest, so that must be in or under the Go file's folder,
and goes beside it by default. A Go file that exists is never changed.

Autoloads, editor plug-ins and nodes' scripts do not run. Static initialisers, custom resources
and their loaders, and GDExtension libraries do, so import only a project that you trust.`,
		Example: "  deemster godot import ./game -o godot.json\n  deemster godot import ./game --go server/main.go",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if filepath.Ext(output) == ".go" {
				return fmt.Errorf("-o names the manifest, which is JSON: for a starting server, use --go %s", output)
			}
			var embedded string
			if cmd.Flags().Changed("go") {
				if !cmd.Flags().Changed("output") {
					output = filepath.Join(filepath.Dir(goFile), output)
				}
				var err error
				embedded, err = starter.EmbedPath(goFile, output)
				if err != nil {
					return err
				}
			}
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), timeout, fmt.Errorf("the --timeout of %v ran out", timeout))
			defer cancel()
			m, warnings, err := importer.Import(ctx, args[0], options)
			for _, warning := range warnings {
				cmd.PrintErrln("warning:", warning)
			}
			if err != nil {
				return err
			}
			if err := manifest.WriteFile(output, m); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s with Godot %s. Scenes: %d. Autoloads: %d. Scripts with RPCs: %d.\n\n%s",
				output, m.Godot, len(m.Scenes), len(m.Autoloads), len(m.Scripts), importer.Exposure(m, args[0]))
			if err != nil || goFile == "" {
				return err
			}
			return writeStarter(cmd.OutOrStdout(), m, args[0], goFile, embedded)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "godot.json", "the manifest `file` to write")
	flags.StringVar(&goFile, "go", "", "also write a starting server to this Go `file`, unless it exists")
	flags.StringVar(&options.Godot, "godot", "", "the Godot `program`, 4.4 or later (default $GODOT, or godot on the PATH)")
	flags.StringArrayVar(&options.Exclude, "exclude", nil, "a `path` in the project to leave out unless another scene needs it; may be repeated")
	flags.DurationVar(&timeout, "timeout", 10*time.Minute, "how long to give Godot")
	return cmd
}

// writeStarter writes a starting server that is named after the project's folder, and says how to run it.
func writeStarter(out io.Writer, m *manifest.Manifest, project, goFile, embedded string) error {
	project, err := filepath.Abs(project)
	if err != nil {
		return err
	}
	source, err := starter.Source(m, filepath.Base(strings.TrimSuffix(project, "project.godot")), embedded)
	if err != nil {
		return err
	}
	switch err = starter.Create(goFile, source); {
	case errors.Is(err, fs.ErrExist):
		_, err = fmt.Fprintf(out, "\n%s exists, and was left as it is. For a fresh starting server, give --go another folder.\n", goFile)
	case err == nil:
		_, err = fmt.Fprintf(out, "\nWrote a starting server to %s. To run it:\n  %s\nThen look for TODO in it.\n",
			goFile, strings.Join(starter.Commands(goFile, libraryToName()), "\n  "))
	}
	return err
}

// libraryToName is the Deemster that this command came from, or a blank to fill in if its clone is not on this machine.
func libraryToName() string {
	if _, err := scaffold.FindLibrary(origin()); err != nil {
		return "PATH/TO/A/CLONE/OF/DEEMSTER"
	}
	return origin()
}
