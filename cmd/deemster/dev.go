package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/deemster/deemster/internal/cli/rebuild"
	"github.com/deemster/deemster/internal/cli/typegen"
	"github.com/deemster/deemster/internal/util/wasmfile"
)

func newDev() *cobra.Command {
	return &cobra.Command{
		Use:   "dev [DIR] [-- GAME FLAGS]",
		Short: "Run a game, and restart it whenever a file is saved",
		Long: `Dev builds and runs the Go game in DIR, by default the present folder. Whenever a Go file, a file under web
or an embedded file is saved, it builds the game again, restarts it, and has its open pages reload.

If the game does not build, the last one runs on, and the error is shown here and on those pages.
It also keeps up what "deemster gen" has written: web/game.d.ts, godot/game_room.gd and web/steps.wasm.`,
		Example: "  deemster dev\n  deemster dev ./server -- --listen :7501 --admin 127.0.0.1:7070",
		RunE: func(cmd *cobra.Command, args []string) error {
			var gameArgs []string
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, gameArgs = args[:dash], args[dash:]
			}
			if err := cobra.MaximumNArgs(1)(cmd, args); err != nil {
				return err
			}
			dir := cmp.Or(cmp.Or(args...), ".")
			if programs, _ := fs.Glob(os.DirFS(dir), "*.go"); programs == nil {
				return fmt.Errorf("there is no Go game in %q: name its folder, or start one with \"deemster new\"", dir)
			}
			if err := renewArchive(cmd, dir); err != nil {
				return err
			}
			ctx := cmd.Context()
			if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
				var stop context.CancelFunc
				ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
				defer stop()
			}
			return rebuild.Run(ctx, rebuild.Config{
				Dir: dir, Args: gameArgs, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
				Before: func(context.Context) error { return renewSteps(cmd, dir) },
				Check:  func(ctx context.Context, program string) error { return checkProgram(ctx, cmd, dir, program) },
			})
		},
	}
}

func renewSteps(cmd *cobra.Command, dir string) error {
	file := inFolder(dir, "web", wasmfile.Name)
	if file == "" || !hasSteps(dir) {
		return nil
	}
	return writeSteps(cmd, dir, file, filepath.Join(dir, "godot.json"))
}

// checkProgram finds a bad declaration while the last game still runs, and renews the clients' types.
func checkProgram(ctx context.Context, cmd *cobra.Command, dir, program string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // a program without deemster.Main would serve for ever
	defer cancel()
	schema, err := askProgram(ctx, dir, program)
	if err != nil {
		return err
	}
	return errors.Join(
		renewTypes(cmd, filepath.Join(dir, "web", "game.d.ts"), func([]byte) ([]byte, error) { return typegen.TypeScript(schema) }),
		renewTypes(cmd, filepath.Join(dir, "godot", "game_room.gd"), func(old []byte) ([]byte, error) { return typegen.GDScript(schema, classOf(old)) }))
}

// classOf returns the name that a script was generated with.
func classOf(script []byte) string {
	_, rest, _ := strings.Cut(string(script), "\nclass_name ")
	return append(strings.Fields(rest), "GameRoom")[0]
}

// renewTypes leaves a file alone unless gen has written it, and it is out of date.
func renewTypes(cmd *cobra.Command, file string, generate func(old []byte) ([]byte, error)) error {
	old, _ := os.ReadFile(file) // most games have only one of them
	if !isGenerated(old) {
		return nil
	}
	fresh, err := generate(old)
	if err != nil || bytes.Equal(fresh, old) {
		return err
	}
	return writeGenerated(cmd, file, fresh)
}
