package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/deemster/deemster/internal/godot/importer"
	"github.com/deemster/deemster/internal/godot/manifest"
)

func newImport() *cobra.Command {
	var (
		options importer.Options
		output  string
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "import DIR -o FILE",
		Short: "Write the manifest that a server needs to host a Godot project",
		Long: `Import has Godot read a temporary copy of the project in DIR, and writes its RPCs, spawners,
synchronizers, static collision and markers to a manifest. Commit that file, and import again
when they change. It then lists what a cheater could do in the project.

Autoloads, editor plug-ins and nodes' scripts do not run. Static initialisers, custom resources
and their loaders, and GDExtension libraries do, so import only a project that you trust.`,
		Example: "  deemster godot import ./game -o godot.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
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
				output, m.Godot, len(m.Scenes), len(m.Autoloads), len(m.Scripts), importer.Exposure(m))
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "godot.json", "the manifest `file` to write")
	flags.StringVar(&options.Godot, "godot", "", "the Godot `program`, 4.4 or later (default $GODOT, or godot on the PATH)")
	flags.StringArrayVar(&options.Exclude, "exclude", nil, "a `path` in the project to leave out unless another scene needs it; may be repeated")
	flags.DurationVar(&timeout, "timeout", 10*time.Minute, "how long to give Godot")
	return cmd
}
