package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A program is the path of the built server.
type program string

func (p program) command(t *testing.T, args ...string) (*exec.Cmd, *bytes.Buffer) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd, stderr := exec.CommandContext(ctx, string(p), args...), new(bytes.Buffer)
	cmd.Stderr = stderr
	return cmd, stderr
}

var howToJoin = regexp.MustCompile(`^shooter is running. Ctrl\+C stops it.
Play in a browser at http://.+
Join from Godot with either of:
  ENetMultiplayerPeer.create_client\("(.+)", (\d+)\)
  WebSocketMultiplayerPeer.create_client\("(.+)"\)
Deemster's own clients connect to .+
$`)

// hosts has a real client join each way that the program prints, and then stops it with a signal.
func (p program) hosts(t *testing.T, signal os.Signal, host string, args ...string) {
	cmd, stderr := p.command(t, append(args, "--listen", net.JoinHostPort(host, "0"))...)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	printed := ""
	for lines := bufio.NewScanner(stdout); !strings.Contains(printed, "own clients") && lines.Scan(); {
		printed += lines.Text() + "\n"
	}
	told := howToJoin.FindStringSubmatch(printed)
	if told == nil || told[1] != host {
		t.Fatalf("it printed:\n%s", printed)
	}
	players := []player{join(t, "godot", told[3])}
	if host != "::1" { // Debian builds Godot with an ENet that has no IPv6. The tests of internal/serve/server cover it.
		players = append(players, join(t, "godot", net.JoinHostPort(told[1], told[2])))
	}
	if err := cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil || strings.Count(stderr.String(), `reason="the server is stopping"`) != len(players) {
		t.Errorf("it ended with %v, and logged:\n%s", err, stderr)
	}
	for _, player := range players {
		player.Wait(`not scene.connected`)
	}
}

func (p program) refuses(t *testing.T, status int, want string, args ...string) {
	t.Helper()
	cmd, stderr := p.command(t, append([]string{"--listen", "127.0.0.1:0"}, args...)...)
	stdout, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != status || len(stdout) > 0 || !regexp.MustCompile(want).Match(stderr.Bytes()) {
		t.Errorf("%q: want status %d and %s, got %v:\n%s%s", args, status, want, cmd.ProcessState, stdout, stderr)
	}
}

func manifestFile(t *testing.T, data []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "mine.json")
	if err := os.WriteFile(file, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestTheProgram(t *testing.T) {
	p := program(filepath.Join(t.TempDir(), "shooter"))
	if output, err := exec.Command("go", "build", "-o", string(p), ".").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	t.Run("hosts on IPv4 until SIGINT", func(t *testing.T) { p.hosts(t, os.Interrupt, "127.0.0.1") })
	t.Run("hosts a given manifest on IPv6 until SIGTERM", func(t *testing.T) {
		p.hosts(t, syscall.SIGTERM, "::1", "--godot-manifest", manifestFile(t, manifest))
	})
	t.Run("explains its flags", func(t *testing.T) {
		p.refuses(t, 0, `(?s)-godot-manifest file.*-listen address.*default :7500`, "--help")
		p.refuses(t, 2, `unexpected argument "7000"`, "7000")
	})
	t.Run("refuses a port in use", func(t *testing.T) {
		udp, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer udp.Close()
		tcp, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer tcp.Close()
		for _, taken := range []net.Addr{udp.LocalAddr(), tcp.Addr()} {
			p.refuses(t, 1, fmt.Sprintf("cannot listen on %q: .*address already in use.*--listen", taken), "--listen", taken.String())
		}
	})
	t.Run("refuses nonsense for an address", func(t *testing.T) {
		for _, address := range []string{"7000", "nonsense", "::1:7000", "127.0.0.1", "127.0.0.1:", "127.0.0.1:70000", "127.0.0.1:-1", "127.0.0.1:http", "ws://127.0.0.1:7000"} {
			p.refuses(t, 2, fmt.Sprintf("--listen: %q is not HOST:PORT", address), "--listen", address)
		}
	})
	t.Run("refuses a bad manifest, and names it", func(t *testing.T) {
		p.refuses(t, 1, `absent.json: no such file`, "--godot-manifest", filepath.Join(t.TempDir(), "absent.json"))
		for want, data := range map[string][]byte{
			`line 1: the file ends too soon`:         nil,
			`line \d\d: the file ends too soon`:      manifest[:len(manifest)/2],
			`line 1: .*deemster godot import`:        []byte("[gd_scene format=3]\n"),
			`does not fit.*res://enemy.tscn`:         bytes.ReplaceAll(manifest, []byte("enemy.tscn"), []byte("mob.tscn")),
			`does not fit.*request_shoot`:            bytes.ReplaceAll(manifest, []byte("request_shoot"), []byte("fire")),
			`does not fit.*health`:                   bytes.ReplaceAll(manifest, []byte(`"hp"`), []byte(`"health"`)),
			`does not fit.*Position.*(Vector3|Vec3)`: bytes.ReplaceAll(manifest, []byte("Vector2"), []byte("Vector3")),
		} {
			p.refuses(t, 1, "(?s)"+want+".*mine.json", "--godot-manifest", manifestFile(t, data))
		}
	})
}
