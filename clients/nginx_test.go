//go:build trial

package clients_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/testkit/certtest"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/transport/trust"
)

// It runs the manual's own block, with this test's ports and files.
func TestNginxAsTheManualHasIt(t *testing.T) {
	manual, err := os.ReadFile("../docs/guides/deploy.md")
	must(t, err)
	block := regexp.MustCompile("(?s)```text\n(map .*?)```").FindSubmatch(manual)
	if block == nil {
		t.Fatal("docs/guides/deploy.md has no block for nginx")
	}
	config := saved(t)
	config.Proxies = []string{"127.0.0.1"}
	s, front, folder, identity := openRealm(t, "a", config), porttest.Address(t), t.TempDir(), certtest.ECDSA(t)
	key, err := x509.MarshalPKCS8PrivateKey(identity.Certificate.PrivateKey)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(folder, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	site := strings.NewReplacer(
		"listen 443", "listen "+front, "listen [::]:443 ssl;", "", "127.0.0.1:7500", s.Addr.String(),
		"/etc/mygame/fullchain.pem", identity.Path, "/etc/mygame/privkey.pem", "key.pem",
	).Replace(string(block[1]))
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		site += kind + "_temp_path " + kind + ";\n"
	}
	file := filepath.Join(folder, "nginx.conf")
	must(t, os.WriteFile(file, fmt.Appendf(nil, "daemon off; master_process off; pid pid;\nevents {}\nhttp {\naccess_log off;\n%s}", site), 0o600))
	launch(t, nil, "nginx", "-p", folder, "-c", file, "-e", "stderr")

	// The visitor is at another address than the proxy, and lies about it.
	visitor := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
	web := &http.Client{Transport: &http.Transport{DialContext: visitor.DialContext, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	ask := func(method, path string, header http.Header) (*http.Response, error) {
		request, err := http.NewRequestWithContext(t.Context(), method, "https://"+front+path, nil)
		must(t, err)
		request.Header = header
		header.Set("X-Forwarded-For", "10.9.9.9")
		header.Set("Forwarded", "for=10.8.8.8")
		response, err := web.Do(request)
		if err == nil {
			t.Cleanup(func() { response.Body.Close() })
		}
		return response, err
	}
	eventually(t, "nginx answers", func() bool {
		response, err := ask(http.MethodGet, "/healthz", http.Header{})
		return err == nil && response.StatusCode == http.StatusOK
	})

	address := "wss://" + front + "#" + trust.Fingerprint(identity.Certificate.Certificate[0])
	if room := enterByGo(t, s, address, "a", "match/friday"); room.Status() != client.Connected {
		t.Fatal(room.Reason())
	}
	s.Wait("the match is listed", func() bool {
		rooms, err := client.ListRooms(t.Context(), address, "match")
		must(t, err)
		return len(rooms) == 1
	})

	response, err := ask(http.MethodPost, "/deemster/rooms/match/friday", http.Header{"Origin": {"https://" + front}})
	must(t, err)
	var directions struct{ URL string }
	if err := json.NewDecoder(response.Body).Decode(&directions); err != nil || !strings.HasPrefix(directions.URL, "wss://"+front+"/rooms/") {
		t.Errorf("the way to a room is %q, %v", directions.URL, err)
	}

	script, err := ask(http.MethodGet, "/deemster/room.js", http.Header{"Accept-Encoding": {"gzip"}})
	must(t, err)
	again, err := ask(http.MethodGet, "/deemster/room.js", http.Header{"Accept-Encoding": {"gzip"}, "If-None-Match": {script.Header.Get("ETag")}})
	must(t, err)
	if script.Header.Get("Content-Encoding") != "gzip" || again.StatusCode != http.StatusNotModified {
		t.Errorf("a script comes with %v, and then with the status %d", script.Header, again.StatusCode)
	}

	_, err = ask(http.MethodGet, "/", http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Origin": {"https://elsewhere.test"}})
	must(t, err)
	s.WaitLog("127.0.0.2:")
	if log := s.Log(); strings.Contains(log, "10.9.9.9") || strings.Contains(log, "10.8.8.8") {
		t.Error("the server believes the visitor's own headers")
	}
}
