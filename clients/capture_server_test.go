//go:build trial

package clients_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/login"
)

func outputOf(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

// certificateIn saves a server's own certificate without its key, as the manual says.
func certificateIn(t *testing.T, folder string) string {
	file := filepath.Join(folder, "server.crt")
	outputOf(t, "openssl", "x509", "-in", filepath.Join(folder, "server.pem"), "-out", file)
	return file
}

func TestCaptureOfAPublicInspectorHoldsNoToken(t *testing.T) {
	token, folder := login.NewGuestKey(), t.TempDir()
	output := launchFar(t, []string{"DEEMSTER_ADMIN_TOKEN=" + token}, os.Getenv("SHOOTER"), "--listen", ":7000", "--admin", ":7070", "--certificates", folder)
	captured := startCapture(t)
	var place string
	eventually(t, "the server prints the inspector's address", func() bool {
		place = strings.TrimPrefix(regexp.MustCompile(`https://\S+`).FindString(output()), "https://")
		return place != ""
	})
	ask := func(want string, args ...string) {
		t.Helper()
		if got := outputOf(t, append([]string{"curl", "-sS", "--noproxy", "*"}, args...)...); !strings.Contains(got, want) {
			t.Errorf("%q: got %.200q, want %q", args, got, want)
		}
	}
	const metric = "go_goroutines"
	bearer := "Authorization: Bearer " + token
	ask("use https://"+place, "http://"+place)
	ask("ok", "http://"+place+"/healthz")
	ask(metric, "--cacert", certificateIn(t, folder), "--connect-to", "::"+place, "-H", bearer, "https://deemster/metrics")
	if shows(captured(), token) {
		t.Error("the capture has the token")
	}

	ask("replace it", "-H", bearer, "http://"+place+"/metrics")
	ask(metric, "-H", bearer, "http://192.168.77.1:7070/metrics")
	if !shows(captured(), token) {
		t.Error("the search misses the token")
	}
	tunnelled := outputOf(t, "ip", "netns", "exec", os.Getenv("OTHER_HOST"), "curl", "-sS", "--noproxy", "*", "-H", bearer, "http://"+place+"/metrics")
	if !strings.Contains(tunnelled, metric) {
		t.Errorf("the server's own machine gets %.200q", tunnelled)
	}
}

// stockLogin returns what the server says to one of the engine's own peers. On ENet the address has no scheme.
func stockLogin(engine *enginetest.Godot, address, certificate, key string) string {
	engine.Do(fmt.Sprintf(`
		var address := %q
		vars.answer = ""
		multiplayer.auth_timeout = 30.0
		multiplayer.auth_callback = func(_id, data): vars.answer = data.get_string_from_utf8()
		multiplayer.peer_authenticating.connect(func(_id): multiplayer.send_auth(1, %q.to_utf8_buffer()), CONNECT_ONE_SHOT)
		var peer
		if "://" in address:
			var trusted := X509Certificate.new()
			trusted.load(%q)
			peer = WebSocketMultiplayerPeer.new()
			peer.create_client(address, TLSOptions.client(trusted, "deemster"))
		else:
			peer = ENetMultiplayerPeer.new()
			peer.create_client(address.get_slice(":", 0), 7000)
		multiplayer.multiplayer_peer = peer`, address, key, certificate))
	engine.Wait("vars.answer != ''")
	defer engine.Do("multiplayer.multiplayer_peer.close()\nmultiplayer.multiplayer_peer = null")
	return fmt.Sprint(engine.Eval("vars.answer"))
}

func TestCaptureOfStockLoginsHoldsNoneThatWasTaken(t *testing.T) {
	const refusal = "the login came unencrypted"
	engine := enginetest.Start(t, "godot")
	host := fmt.Sprintf("%q --headless --max-fps 60 --path ../examples/duel/godot -- --server", enginetest.Path(t))
	for name, command := range map[string][]string{"rules in Go": {os.Getenv("SHOOTER")}, "a guard": {os.Getenv("DEEMSTER"), "guard", "--run", host}} {
		for _, allowed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", allowed ", allowed), func(t *testing.T) {
				folder := t.TempDir()
				output := launchFar(t, []string{"DEEMSTER_CERTIFICATES=" + folder, fmt.Sprint("DEEMSTER_ALLOW_PLAIN_CREDENTIALS=", allowed)},
					append(command, "--listen", ":7000", "--login", "guest")...)
				captured := startCapture(t)
				eventually(t, "it listens", func() bool { return strings.Contains(output(), "Ctrl+C") })
				certificate := certificateIn(t, folder)
				for address, refused := range map[string]bool{
					farPlayers: !allowed, "ws://" + farPlayers: !allowed, "wss://" + farPlayers: false, nearbyPlayers: false, "ws://" + nearbyPlayers: false,
				} {
					key := login.NewGuestKey()
					answer := stockLogin(engine, address, certificate, key)
					if refused && !strings.HasPrefix(answer, refusal) || !refused && answer != "ok" {
						t.Errorf("%s: %q", address, answer)
					}
					if shown := shows(captured(), key); shown == strings.HasPrefix(address, "wss:") {
						t.Errorf("%s: the capture has the key: %v", address, shown)
					}
				}
				if strings.Contains(output(), "give --allow-plain-credentials") == allowed {
					t.Error("the log should have the advice exactly if it has refused")
				}
			})
		}
	}
}
