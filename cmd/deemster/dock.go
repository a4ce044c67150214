package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/deemster/deemster/internal/cli/dock"
	"github.com/deemster/deemster/internal/cli/scaffold"
)

func newAddon() *cobra.Command {
	var replace bool
	cmd := &cobra.Command{
		Use:   "addon [DIR]",
		Short: "Put the add-on into a Godot project, and enable its dock",
		Long: `Addon copies Deemster's add-on to addons/deemster in the project in DIR, by default the present folder, and enables
its plug-in in project.godot. The editor then has a dock that runs the import, and starts and stops the project's server.`,
		Example: "  deemster godot addon ./game\n  deemster godot addon ./game --replace",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := scaffold.InstallAddon(cmp.Or(cmp.Or(args...), "."), replace)
			if errors.Is(err, scaffold.ErrOtherAddon) {
				return fmt.Errorf("%w: --replace deletes that folder, and writes this version", err)
			}
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "The add-on is in addons/deemster, and is enabled. Open the project, or reload it if it is open,\n"+
				"and press Deemster at the bottom of the editor.")
			return err
		},
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "delete a copy of the add-on that differs from this one, as after an upgrade")
	return cmd
}

func newDock() *cobra.Command {
	return &cobra.Command{
		Use:     "dock",
		Short:   "Do one task for the add-on's dock, in lines of JSON",
		Example: "  deemster godot dock",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// An editor that has gone must not end a server before that has saved.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
			defer stop()
			return dock.Run(ctx, cmd.InOrStdin(), cmd.OutOrStdout(), runCommand)
		},
	}
}

func runCommand(ctx context.Context, args []string, output io.Writer) error {
	root := newRoot()
	root.SilenceUsage = true
	root.SetArgs(args)
	root.SetOut(output)
	root.SetErr(output)
	return root.ExecuteContext(ctx)
}
