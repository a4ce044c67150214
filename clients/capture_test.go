//go:build trial

package clients_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/worker"
)

// These are the other host's, in tools/two-hosts.
const (
	farPlayers, farWorkers, nearbyPlayers = "198.51.100.1:7000", "198.51.100.1:7001", "192.168.77.1:7000"
	inTheClear                            = "refused to send a secret unencrypted"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("never so: %s", what)
		}
	}
}

// launch runs a program until the test ends, and returns what reads its output so far.
func launch(t *testing.T, env []string, args ...string) (output func() string) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Environ(), env...), log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	must(t, cmd.Start())
	output = func() string {
		text, _ := os.ReadFile(log.Name())
		return string(text)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		log.Close()
		if t.Failed() {
			t.Logf("%s:\n%s", cmd, output())
		}
	})
	return output
}

// launchFar is launch on the other host, which starts with no certificate.
func launchFar(t *testing.T, env []string, args ...string) (output func() string) {
	if os.Getenv("OTHER_HOST") == "" {
		t.Fatal("run it with: make trial-capture")
	}
	return launch(t, append([]string{"XDG_CONFIG_HOME=" + t.TempDir()}, env...), append([]string{"ip", "netns", "exec", os.Getenv("OTHER_HOST")}, args...)...)
}

// startCapture returns what reads all that has crossed the cable so far.
func startCapture(t *testing.T) (read func() []byte) {
	file := filepath.Join(t.TempDir(), "cable.pcap")
	output := launch(t, nil, "tcpdump", "-n", "-i", "cable", "-Z", "root", "-B", "65536", "--immediate-mode", "-U", "-w", file)
	eventually(t, "tcpdump listens", func() bool { return strings.Contains(output(), "listening on") })
	return func() (packets []byte) {
		last := []byte(login.NewGuestKey())
		conn, err := net.Dial("udp", farPlayers)
		must(t, err)
		defer conn.Close()
		_, err = conn.Write(last)
		must(t, err)
		eventually(t, "the capture is complete", func() bool {
			packets, _ = os.ReadFile(file)
			return bytes.Contains(packets, last)
		})
		return packets
	}
}

// shows finds a secret under a WebSocket's mask too. That repeats every four bytes, so bytes that far apart differ as they did.
func shows(packets []byte, secret string) bool {
	differences := func(text []byte) []byte {
		out := make([]byte, len(text)-4)
		for i := range out {
			out[i] = text[i] ^ text[i+4]
		}
		return out
	}
	return bytes.Contains(differences(packets), differences([]byte(secret)))
}

// A cable is a gateway with default settings on the other host, and every kind of client on this one.
type cable struct {
	*testing.T
	command, secret string
	engine          *enginetest.Godot
}

// Each of these returns why it has not got in, or "".

func (c cable) goPlayer(address, key string) string {
	room := client.New("")
	room.SetComeBack(false)
	room.SetCredential(key)
	must(c.T, room.Connect(address))
	defer room.Close()
	eventually(c.T, address+" has an answer", func() bool { room.Update(); return room.Status() != client.Connecting })
	return room.Reason()
}

func (c cable) bot(address, key string) string {
	file := filepath.Join(c.TempDir(), "keys")
	must(c.T, os.WriteFile(file, []byte(key), 0o600))
	logIn := []string{"--credentials-file", file}
	if key == "" {
		logIn = []string{"--login", "anonymous"}
	}
	out, err := exec.CommandContext(c.Context(), c.command, append([]string{"bots", address, "-n", "1", "--duration", "3s"}, logIn...)...).CombinedOutput()
	if err == nil && bytes.Contains(out, []byte("1 of 1 bots")) {
		return ""
	}
	return string(out)
}

func (c cable) addOnPlayer(address, key string) string {
	c.engine.Do(fmt.Sprintf(`
		vars.room = DeemsterRoom.new()
		root.add_child(vars.room)
		vars.room.come_back = false
		vars.room.credential = %q
		vars.room.connect_to_server(%q)`, key, address))
	c.engine.Wait("vars.room.status != DeemsterRoom.Status.CONNECTING")
	defer c.engine.Do("vars.room.close()")
	return fmt.Sprint(c.engine.Eval("vars.room.reason"))
}

// script runs the browser client in Node, since the tests' browser reaches only loopback.
func (c cable) script(address, key string) string {
	program := fmt.Sprintf(`
		const room = (await import("./js/src/deemster.js")).connect(%q, {credential: %q});
		room.on("status", () => { console.log(room.reason ?? ""); process.exit() })`, address, key)
	out, err := exec.CommandContext(c.Context(), "../tools/with-node", "node", "--experimental-websocket", "--input-type=module", "-e", program).Output()
	must(c.T, err)
	return strings.TrimSpace(string(out))
}

func (c cable) goWorker(address string) string {
	w, err := worker.Dial(c.Context(), worker.Config{Address: worker.Address{Gateway: address, Secret: c.secret}})
	if err != nil {
		return err.Error()
	}
	w.Close()
	return ""
}

// addOnWorker goes on working, so the players after it have bodies.
func (c cable) addOnWorker(address string) string {
	c.engine.Do(fmt.Sprintf("vars.worker = load('res://testdata/gateway/side.gd').new(root)\nvars.worker.work(%q, %q)", address, c.secret))
	c.engine.Wait("vars.worker._worker.is_welcome or vars.worker._worker._line._complaint")
	return fmt.Sprint(c.engine.Eval("vars.worker._worker._line._complaint"))
}

func (c cable) want(who, address, got string, refused bool) {
	c.Helper()
	if refused && !strings.Contains(got, inTheClear) || !refused && got != "" {
		c.Errorf("%s at %s: %q", who, address, got)
	}
}

func TestCaptureBetweenTwoHostsHoldsNoSecret(t *testing.T) {
	c := cable{T: t, command: os.Getenv("DEEMSTER"), secret: login.NewGuestKey(), engine: enginetest.Start(t, "godot")}
	c.engine.AllowErrors(inTheClear)
	output := launchFar(t, []string{"DEEMSTER_WORKER_SECRET=" + c.secret}, c.command,
		"serve", "godot/testdata/gateway", "--worker-listen", ":7001", "--store", filepath.Join(t.TempDir(), "world.db"))
	captured := startCapture(t)
	var printed []string
	eventually(t, "the gateway prints its addresses", func() bool {
		printed = regexp.MustCompile(`\w+://198\.51\.100\.1:\d+#\w{64}`).FindAllString(output(), -1)
		return len(printed) == 3
	})
	workers, dtls, wss := printed[0], printed[1], printed[2]

	workerKinds := map[string]func(string) string{"a Go worker": c.goWorker, "the add-on's worker": c.addOnWorker}
	for who, work := range workerKinds {
		c.want(who, farWorkers, work("ws://"+farWorkers), true)
		c.want(who, workers, work(workers), false)
	}
	plain := []string{farPlayers, "ws://" + farPlayers}
	players := []struct {
		who              string
		join             func(address, key string) string
		plain, encrypted []string
	}{
		{"a Go client", c.goPlayer, plain, []string{dtls, wss}},
		{"a bot", c.bot, plain, []string{dtls, wss}},
		{"the add-on", c.addOnPlayer, plain, []string{wss}}, // Debian's Godot has no DTLS for ENet
		{"the browser client", c.script, plain[1:], nil},
	}
	secrets := []string{c.secret}
	for _, p := range players {
		for i, address := range append(p.plain, p.encrypted...) {
			key := login.NewGuestKey()
			secrets = append(secrets, key)
			c.want(p.who, address, p.join(address, key), i < len(p.plain))
		}
	}
	for _, p := range players {
		for _, address := range p.plain {
			c.want(p.who+" without a credential", address, p.join(address, ""), true)
		}
	}
	packets := captured()
	for i, secret := range secrets {
		if shows(packets, secret) {
			t.Errorf("the capture has secret %d", i)
		}
	}
	t.Logf("none of %d secrets is in %d captured bytes", len(secrets), len(packets))

	// The same search finds each secret that is allowed to go in the clear, and a LAN needs no such word.
	for _, p := range players {
		for _, address := range p.plain {
			for _, allowed := range []string{address + "#insecure", strings.Replace(address, farPlayers, nearbyPlayers, 1)} {
				key := login.NewGuestKey()
				c.want(p.who, allowed, p.join(allowed, key), false)
				if !shows(captured(), key) {
					t.Errorf("the search misses the key of %s at %s", p.who, allowed)
				}
			}
		}
	}
	c.want("a Go worker", farWorkers, c.goWorker(farWorkers+"#insecure"), false)
	if !shows(captured(), c.secret) {
		t.Error("the search misses the workers' secret")
	}
}
