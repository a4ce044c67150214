package csharp_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/testkit/dotnettest"
	"github.com/deemster/deemster/internal/testkit/gatewaytest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/worker"
)

const (
	yardPlayer = `{
		"channels": [{"distance": 500, "frequency": 30, "properties": ["position", "aim", "mood", "gold", "team"]}],
		"fields": {"aim": {"type": "float", "step": 0.25, "write": "owner"}, "mood": {"write": "owner"}, "gold": {"type": "int", "see": "owner"}},
		%s "actions": {"go": {}, "write": {}, "ride": {}}}`
	yardInput = `"input": {"walk": {"type": "vector2", "min": -1, "max": 1}, "jump": {"press": true}},`
	yardCrate = `{
		"channels": [
			{"distance": 200, "frequency": 30, "properties": ["position", "rotation", "my prop", "team", "code"%s]},
			{"distance": 20, "frequency": 30, "properties": ["label"]}],
		"fields": {"rotation": {"type": "vector3"}, "code": {"see": "team"}}}`
)

// workInYard runs a worker that has one crate. It moves a body for "go", "ride" and an input, and sets a property for "write".
// It stalls while the lock is held.
func workInYard(t *testing.T, address string, stall *sync.RWMutex) {
	check := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	t.Cleanup(func() { stop(); check(<-stopped) })
	config := worker.Config{Address: worker.Address{Gateway: address, Secret: gatewaytest.Secret}, Log: slog.New(slog.DiscardHandler)}
	config.OnCreate = func(w *worker.Worker) {
		_, err := w.SpawnAs("crate", "crate", worker.Props{
			"position": geom.Vec3{X: 5, Z: 5}, "rotation": geom.Vec3{X: 0.3, Y: -1.1, Z: 2}, "my prop": []any{1, "two"},
			"label": "near", "team": "red", "code": 42,
		})
		check(err)
	}
	config.OnTick = func(*worker.Worker, time.Duration) {
		stall.RLock()
		defer stall.RUnlock()
	}
	config.OnGrant = func(o *worker.Object, grant worker.Grant) {
		if grant.New {
			check(o.Set("gold", 7))
		}
	}
	config.OnInput = func(o *worker.Object, input worker.Input, _ time.Duration) {
		step := geom.Vec3{X: input.Controls["walk"].(geom.Vec2).X / 16}
		if input.Controls["jump"] == true {
			step.Y = 1
		}
		check(o.SetPosition(o.Position().Add(step)))
	}
	config.OnAction = func(o *worker.Object, action worker.Action) {
		switch action.Name {
		case "go":
			check(o.SetPosition(action.Args["to"].(geom.Vec3)))
		case "ride":
			check(o.SetParent(action.On, geom.Vec3{Y: 1}))
		default:
			check(action.On.Set(action.Args["name"].(string), action.Args["value"]))
			check(action.On.Emit("written", worker.Props{"name": action.Args["name"]}))
		}
	}
	go func() { stopped <- worker.Run(ctx, config) }()
}

func TestAGatewaysObjects(t *testing.T) {
	t.Parallel()
	dotnettest.Build(t)
	dotnettest.Each(t, func(t *testing.T, runtime dotnettest.Runtime) {
		dir := t.TempDir()
		define := func(name, format, part string) {
			path := filepath.Join(dir, name+"_def.json")
			if err := errors.Join(os.WriteFile(path+".new", fmt.Appendf(nil, format, part), 0o600), os.Rename(path+".new", path)); err != nil {
				t.Fatal(err)
			}
		}
		define("player", yardPlayer, "")
		define("crate", yardCrate, "")
		yard := gatewaytest.Start(t, gateway.Config{Dir: dir, Timeout: time.Minute, Server: deemster.Config{Login: login.Guest{}}})
		var stall sync.RWMutex
		workInYard(t, yard.Workers, &stall)
		turned := geom.FromEuler(geom.Vec3{X: 0.3, Y: -1.1, Z: 2})
		scenario := runtime.Start(t, "VisitsAYard", yard.Addr, turned.X, turned.Y, turned.Z, turned.W)

		scenario.Expect("add a property")
		define("crate", yardCrate, `, "added"`)
		scenario.Expect("add an input")
		define("player", yardPlayer, yardInput)
		scenario.Expect("stall")
		func() {
			stall.Lock()
			defer stall.Unlock()
			scenario.Send("stalled")
			scenario.Expect("go on")
		}()
		scenario.Expect("remove the input")
		if refusals := yard.Refusals(); len(refusals) != 1 {
			t.Errorf("only one action should have been refused: %v", refusals)
		}
		define("player", yardPlayer, "")
		scenario.Wait()
	})
}
