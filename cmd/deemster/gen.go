package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/deemster/deemster/internal/cli/scaffold"
	"github.com/deemster/deemster/internal/cli/typegen"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/gateway/defs"
	"github.com/deemster/deemster/internal/protocol/native/dynclient"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/util/wasmfile"
	"github.com/deemster/deemster/login"
)

const credentialVariable = "DEEMSTER_CREDENTIAL"

func newGen() *cobra.Command {
	var server, player, typeScript, gdScript, class, cSharp, namespace, wasm, manifest string
	cmd := &cobra.Command{
		Use:   "gen [DIR]",
		Short: "Write types for a game's clients, and build its steps for a page",
		Long: `Gen writes a game's tables, requests and events as types for the browser, Godot and C# clients.
It gets them from "go run . --schema" in DIR, by default the present folder. If DIR has a gateway's definition
files, it writes their objects, actions and events instead. With --server it joins a running game of
either kind for a moment, and logs in with $` + credentialVariable + `, or else as a new guest.

If there is a DIR/steps/main.go, gen also builds that program to WebAssembly, so that a page
predicts with the server's own steps.

Without --ts, --gd, --cs and --wasm, it writes DIR/web/game.d.ts, DIR/godot/game_room.gd and DIR/web/steps.wasm,
each if its folder is there. A gateway's script is game_world.gd. It replaces only files that it wrote.`,
		Example: "  deemster gen\n  deemster gen ./server --ts client/src/game.d.ts\n  deemster gen ./server --cs Assets/GameTypes.cs\n" +
			"  deemster gen --server localhost:7000 --gd net/game_room.gd",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			dir := append(args, ".")[0]
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return fmt.Errorf("%s is no folder; for the address of a running game, use --server", dir)
			}
			if err := typegen.CheckNamespace(namespace); err != nil {
				return err
			}
			if err := renewArchive(cmd, dir); err != nil {
				return err
			}
			noTypes := func() bool { return typeScript == "" && gdScript == "" && cSharp == "" }
			mayReplaceAll := func() error { return errors.Join(mayReplace(typeScript), mayReplace(gdScript), mayReplace(cSharp)) }
			unnamed := noTypes() && wasm == ""
			if unnamed && hasSteps(dir) {
				wasm = inFolder(dir, "web", wasmfile.Name)
			}
			if wasm != "" {
				err := writeSteps(cmd, dir, wasm, cmp.Or(manifest, filepath.Join(dir, "godot.json")))
				if err != nil || !unnamed && noTypes() {
					return err
				}
			}
			if unnamed {
				typeScript, gdScript = inFolder(dir, "web", "game.d.ts"), inFolder(dir, "godot", "game_room.gd")
			}
			if noTypes() {
				return fmt.Errorf("there is no web or godot folder in %q: say what to write with --ts FILE, --gd FILE or --cs FILE", dir)
			}
			if sameFile(typeScript, gdScript) || sameFile(typeScript, cSharp) || sameFile(gdScript, cSharp) {
				return errors.New("two of --ts, --gd and --cs name the same file")
			}
			if err := mayReplaceAll(); err != nil && !unnamed {
				return err // before the wait for a build
			}
			schema, err := loadSchema(cmd.Context(), dir, server, player)
			if err != nil {
				return err
			}
			if len(schema.Objects) > 0 {
				class = cmp.Or(class, "GameWorld")
				if unnamed {
					gdScript = inFolder(dir, "godot", "game_world.gd")
				}
			}
			if err := mayReplaceAll(); err != nil {
				return err
			}
			declarations, typeScriptErr := typegen.TypeScript(schema)
			script, gdScriptErr := typegen.GDScript(schema, cmp.Or(class, "GameRoom"))
			structs, cSharpErr := typegen.CSharp(schema, namespace)
			if err := cmp.Or(typeScriptErr, gdScriptErr, cSharpErr); err != nil {
				return err
			}
			return errors.Join(writeGenerated(cmd, typeScript, declarations), writeGenerated(cmd, gdScript, script), writeGenerated(cmd, cSharp, structs))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&typeScript, "ts", "", "the TypeScript declaration `file` to write")
	flags.StringVar(&gdScript, "gd", "", "the GDScript `file` to write")
	flags.StringVar(&cSharp, "cs", "", "the C# `file` to write")
	flags.StringVar(&namespace, "namespace", "GameTypes", "the `name` of the C# namespace")
	flags.StringVar(&wasm, "wasm", "", "the WebAssembly `file` to build from DIR/steps")
	flags.StringVar(&manifest, "manifest", "", "the Godot manifest `file` that has the steps' levels (default DIR/godot.json)")
	flags.StringVar(&class, "class", "", "the `name` of the GDScript class (default GameRoom, or GameWorld for a gateway)")
	flags.StringVar(&player, "player", gateway.Defaults.Player, "the `type` of the players' bodies, among a gateway's definition files")
	flags.StringVar(&server, "server", "", "the `address` of a running game to ask: HOST:PORT, dtls://..., ws://... or wss://...")
	return cmd
}

func sameFile(a, b string) bool { return a != "" && filepath.Clean(a) == filepath.Clean(b) }

// inFolder returns the path of a file, or "" if its folder is not there.
func inFolder(dir, folder, file string) string {
	if info, err := os.Stat(filepath.Join(dir, folder)); err != nil || !info.IsDir() {
		return ""
	}
	return filepath.Join(dir, folder, file)
}

func mayReplace(file string) error {
	old, err := os.ReadFile(file)
	if file == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && len(old) > 0 && !isGenerated(old) {
		return fmt.Errorf("%s is not from deemster gen, and was left as it is: move it, or name another file", file)
	}
	return err
}

func isGenerated(source []byte) bool {
	first, _, _ := bytes.Cut(source, []byte("\n"))
	return bytes.Contains(first, []byte(typegen.Mark))
}

// renewArchive keeps a container's copy of the library the same as the clone.
func renewArchive(cmd *cobra.Command, dir string) error {
	changed, err := scaffold.Pack(cmd.Context(), dir)
	if changed && err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "Wrote", filepath.Join(dir, scaffold.Archive))
	}
	return err
}

func loadSchema(ctx context.Context, dir, server, player string) (schema wire.Schema, err error) {
	if server != "" {
		return askServer(ctx, server)
	}
	set, _, err := defs.Load(dir)
	switch {
	case err != nil:
		return schema, fmt.Errorf("the definitions do not load:\n%w", err)
	case len(set) == 0:
		schema, err = askProgram(ctx, dir, "go", "run", ".")
		if err != nil {
			err = pointToDefinitions(err, dir)
		}
		return schema, err
	case set[player] == nil:
		return schema, fmt.Errorf("%s has no %s_def.json, for the players' bodies: name their type with --player", dir, player)
	}
	return wire.Schema{Objects: gateway.DescribeTypes(set, player)}, nil
}

// pointToDefinitions adds advice to an error, if a folder just below dir has definition files.
func pointToDefinitions(err error, dir string) error {
	below, _ := fs.Glob(os.DirFS(dir), "*/*_def.json") // only a bad pattern fails
	if len(below) == 0 {
		return err
	}
	return fmt.Errorf("%w\nFor a gateway's game, name the folder of its definition files: %s", err, filepath.Join(dir, filepath.Dir(below[0])))
}

func askServer(ctx context.Context, server string) (wire.Schema, error) {
	welcome, err := dynclient.Describe(ctx, server, cmp.Or(os.Getenv(credentialVariable), login.NewGuestKey()))
	if err == nil {
		return welcome.Schema, nil
	}
	cause := printable(err.Error())
	if cause == "the login failed" {
		cause += ": set $" + credentialVariable + " to a token"
	}
	return wire.Schema{}, fmt.Errorf("cannot get the game's schema from the server: %s", cause)
}

// askProgram takes the command that runs a game.
func askProgram(ctx context.Context, dir, program string, args ...string) (schema wire.Schema, err error) {
	var log bytes.Buffer
	game := exec.CommandContext(ctx, program, append(args, "--schema")...)
	game.Dir, game.Stderr = dir, &log
	out, err := game.Output()
	if err != nil {
		return schema, fmt.Errorf("running the game with \"--schema\" failed in %q: %w\n%s", dir, err, bytes.TrimSpace(log.Bytes()))
	}
	for line := range bytes.Lines(out) { // the game may print lines of its own
		schema = (wire.Schema{})
		if json.Unmarshal(line, &schema) == nil && len(schema.Events) > 0 {
			return schema, nil
		}
	}
	return schema, fmt.Errorf("the program in %q printed no schema: if it does not call deemster.Main, start it and use --server", dir)
}

func writeGenerated(cmd *cobra.Command, file string, source []byte) error {
	if file == "" {
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, source, 0o666)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), "Wrote", file)
	return err
}
