// Server runs the benchmark's workloads through the public API, on both protocols. Its last argument
// is the workload as JSON; docs/performance.md describes that, and the lines that it prints.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/bench/internal/rows"
	"github.com/deemster/deemster/godot"
)

//go:embed godot.json
var manifest []byte

type workload struct {
	Port, Players, NPCs    int
	Area, Radius, Lifetime float64
	Seed                   uint64
}

func main() {
	if err := run(os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(argument string) error {
	var w workload
	if err := json.Unmarshal([]byte(argument), &w); err != nil {
		return fmt.Errorf("the last argument is no workload: %w", err)
	}
	project := godot.NewProject(manifest)
	project.NoRelay()
	godot.Spawn[rows.Player](project, "res://entity.tscn").NamedByOwner("p")
	godot.Spawn[rows.NPC](project, "res://entity.tscn")
	godot.Request[rows.Steer](project.Node("Main").RPC("steer"))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(w.Lifetime*float64(time.Second)))
	defer cancel()
	out := json.NewEncoder(os.Stdout)
	return deemster.Serve(ctx, newGame(w, out), deemster.Config{
		Listen: fmt.Sprintf("127.0.0.1:%d", w.Port), Godot: project, Native: true, Seed: w.Seed,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
		OnListen: func(netip.AddrPort) {
			_ = out.Encode(map[string]string{"listening": "Deemster on " + runtime.Version()})
		},
	})
}
