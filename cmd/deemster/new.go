package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deemster/deemster/internal/cli/scaffold"
)

func newNew() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a small working game to start from",
		Long: `New writes a treasure hunt into the folder NAME, which must be empty or not there: a Go server, a
browser page, a Godot project with the add-on, and a test with a lying client.

The game is built with the Deemster that this command came from: the same version, or the same clone.`,
		Example: "  deemster new mygame && cd mygame && deemster dev\n  deemster new games/hunt --library ~/src/deemster",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("library") {
				from = origin()
			}
			library, err := scaffold.FindLibrary(from)
			if err != nil && !cmd.Flags().Changed("library") {
				return errors.New("this command cannot find the clone that it was built from: give its folder, or a version, in --library")
			}
			if err != nil {
				return fmt.Errorf("--library: %w", err)
			}
			dir := args[0]
			if err := scaffold.Write(dir, library); err != nil {
				return err
			}
			if err := scaffold.Resolve(cmd.Context(), dir); err != nil {
				return fmt.Errorf("the game is in %s, but Go could not fetch its modules; once it can, run \"go mod tidy\" there: %w", dir, err)
			}
			if strings.Contains(dir, " ") {
				dir = `"` + dir + `"`
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), `Wrote a game to %s. To play:

  cd %[1]s
  deemster dev

Then open http://127.0.0.1:7500 in two windows. The rules are in game.go, and README.md says what to try next.
`, dir)
			return err
		},
	}
	cmd.Flags().StringVar(&from, "library", "", "the `folder` of a clone of Deemster, or a version, in place of this command's own")
	return cmd
}
