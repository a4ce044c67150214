// Deemster is the command that goes with the library: it starts games, writes their clients' types, imports Godot
// projects, runs a guard or a gateway, and looks after saves.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newRoot().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "deemster:", err)
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "deemster",
		Short:         "An authoritative game server that hosts unmodified Godot games",
		Example:       "  deemster new mygame\n  deemster godot import ./game --go server/main.go\n  source <(deemster completion bash)",
		Version:       version(),
		SilenceErrors: true,
		// Usage helps with a mistyped command, and buries the error of one that ran.
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { cmd.SilenceUsage = true },
	}
	godot := &cobra.Command{
		Use:        "godot",
		SuggestFor: []string{"import", "addon"},
		Short:      "Work with a Godot project",
		Example:    "  deemster godot import ./game -o godot.json",
		Args:       cobra.NoArgs, // cobra refuses an unknown subcommand only for a command that runs
		RunE:       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	godot.AddCommand(newImport(), newAddon(), newDock())
	root.AddCommand(newNew(), newDev(), newGen())
	root.AddCommand(newServe(), newGuard())
	root.AddCommand(godot)
	root.AddCommand(newToken())
	root.AddCommand(newBots())
	root.AddCommand(newStore())
	root.AddCommand(newCheck())
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	completePaths(root)
	return root
}
