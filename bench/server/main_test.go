package main

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestItPrintsThatItListensAndThenItsTotals(t *testing.T) {
	program := filepath.Join(t.TempDir(), "server")
	if output, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, `{"port": 0, "players": 2, "npcs": 200, "area": 100, "radius": 20, "lifetime": 120, "seed": 1}`)
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var listening struct{ Listening string }
	var first, second map[string]int
	lines := bufio.NewScanner(stdout)
	for _, into := range []any{&listening, &first, &second} {
		if lines.Scan(); json.Unmarshal(lines.Bytes(), into) != nil {
			t.Fatalf("it printed %q", lines.Text())
		}
	}
	if !strings.HasPrefix(listening.Listening, "Deemster") || second["tick"] != first["tick"]+30 {
		t.Errorf("it printed %v, %v and %v", listening, first, second)
	}
	for _, key := range []string{"clients", "inputs", "rejected", "seen"} {
		if n, ok := second[key]; n != 0 || !ok {
			t.Errorf("with nobody there, want %s to be 0 in %v", key, second)
		}
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("it ended with %v", err)
	}
}

func TestItRefusesWhatIsNoWorkload(t *testing.T) {
	if err := run("--help"); err == nil || !strings.Contains(err.Error(), "no workload") {
		t.Errorf("got %v", err)
	}
}
