package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/testkit/gatewaytest"
	"github.com/deemster/deemster/login"
)

func TestGenWritesTheSameForAGatewayAsForItsFolder(t *testing.T) {
	dir := t.TempDir()
	for _, folder := range []string{"web", "godot"} {
		if err := os.Mkdir(filepath.Join(dir, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	const hero = `{"channels": [{"distance": 9, "frequency": 9, "properties": ["position", "gold"]}], "actions": {"NAME": {}}}`
	file := filepath.Join(dir, "hero_def.json")
	generate := func(args ...string) string {
		t.Helper()
		if out, err := run(t, append([]string{"gen", dir}, args...)...); err != nil {
			t.Fatalf("%v:\n%s", err, out)
		}
		return readText(t, dir+"/web/game.d.ts") + readText(t, dir+"/godot/game_world.gd")
	}
	writeText(t, file, strings.Replace(hero, "NAME", "jump", 1))
	if _, err := run(t, "gen", dir); err == nil || !strings.Contains(err.Error(), "--player") {
		t.Errorf("with no type for the bodies: %v", err)
	}
	if _, err := run(t, "gen", filepath.Dir(dir), "--cs", filepath.Join(dir, "Types.cs")); err == nil || !strings.HasSuffix(err.Error(), "files: "+dir) {
		t.Errorf("in the folder above: %v", err)
	}
	g := gatewaytest.Start(t, gateway.Config{Dir: dir, Player: "hero"})
	writeText(t, file, strings.Replace(hero, "NAME", "duck", 1)) // which changes no table
	g.WaitLog("the definitions were reloaded")
	served, read := generate("--server", g.Addr.String()), generate("--player", "hero")
	if served != read || !strings.Contains(read, "class_name GameWorld") || !strings.Contains(read, "func act_duck(") {
		t.Errorf("the server gives\n%s\nand the folder\n%s", served, read)
	}
}

func TestGenSaysHowToLogIn(t *testing.T) {
	t.Setenv(credentialVariable, "")
	dir := t.TempDir()
	writeText(t, filepath.Join(dir, "player_def.json"), `{"channels": []}`)
	tokens := login.JWT{Secret: []byte(strings.Repeat("s", 32)), Issuer: "studio", Audience: "game"}
	g := gatewaytest.Start(t, gateway.Config{Dir: dir, Server: deemster.Config{Login: tokens}})
	_, err := run(t, "gen", "--server", g.Addr.String(), "--ts", filepath.Join(dir, "game.d.ts"))
	if err == nil || !strings.Contains(err.Error(), "set $DEEMSTER_CREDENTIAL") {
		t.Errorf("with no credential: %v", err)
	}
}
