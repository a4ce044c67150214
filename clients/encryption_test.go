package clients_test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"flag"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/testkit/certtest"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/gatewaytest"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/transport/trust"
	"github.com/deemster/deemster/worker"
)

var wrongPin = "#" + strings.Repeat("0", 64)

// openPinned starts a realm that has its own certificate, and returns the # and the fingerprint that it prints.
func openPinned(t *testing.T, name string, config deemster.Config) (*servetest.Server, string) {
	printed := make(chan []string, 1)
	config.OnPinned = func(addresses []string) { printed <- addresses }
	s := openRealm(t, name, config)
	addresses := <-printed
	pin := strings.TrimPrefix(addresses[0], "dtls://"+s.Addr.String())
	if len(addresses) != 2 || len(pin) != 65 || addresses[1] != "wss://"+s.Addr.String()+pin {
		t.Fatalf("the server prints %q", addresses)
	}
	return s, pin
}

func certified(t *testing.T) deemster.Config {
	config := saved(t)
	config.Certificates = filepath.Join(t.TempDir(), "new")
	return config
}

func TestOnePortTakesPlainClientsAndThoseThatPinItsCertificate(t *testing.T) {
	t.Parallel()
	config := certified(t)
	s, pin := openPinned(t, "a", config)
	place := s.Addr.String()
	for i, address := range []string{place, "ws://" + place, "dtls://" + place + pin, "wss://" + place + "/" + strings.ToUpper(pin)} {
		if room := enterByGo(t, s, address, string(rune('a'+i)), ""); room.Status() != client.Connected {
			t.Errorf("%s: %s", address, room.Reason())
		}
		if _, err := client.ListRooms(t.Context(), address, ""); err != nil {
			t.Error(err)
		}
	}
	for _, scheme := range []string{"dtls://", "wss://"} {
		for mark, want := range map[string]string{wrongPin: trust.ErrWrongCertificate.Error(), "": "x509", "#insecure": "x509"} {
			if room := enterByGo(t, s, scheme+place+mark, "z", ""); room.Status() != client.Closed || !strings.Contains(room.Reason(), want) {
				t.Errorf("%s with %q closes with %q", scheme, mark, room.Reason())
			}
		}
	}

	s.Stop()
	if _, again := openPinned(t, "a", config); again != pin {
		t.Error("a restart has changed the fingerprint")
	}
	if files, _ := os.ReadDir(config.Certificates); len(files) != 1 {
		t.Errorf("the folder has %v", files)
	}
	file := filepath.Join(config.Certificates, "server.pem")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file is %v, %v", info, err)
	}
	must(t, os.WriteFile(file, []byte("damaged"), 0o600))
	err := deemster.Serve(t.Context(), deemster.NewGame("g"), deemster.Config{Listen: "127.0.0.1:0", Certificates: config.Certificates})
	if text, _ := os.ReadFile(file); err == nil || !strings.Contains(err.Error(), file+" is damaged") || string(text) != "damaged" {
		t.Errorf("a damaged file gives %v, and now has %q", err, text)
	}
}

func TestAPinnedClientFollowsItsRoomToAnotherServer(t *testing.T) {
	t.Parallel()
	config, nats := certified(t), porttest.Address(t)
	config.Cluster.Address = "embedded://" + nats
	a, pin := openPinned(t, "a", config)
	enterByGo(t, a, a.Addr.String(), "a", "zone/north")
	config.Cluster.Address = "nats://" + nats
	b, _ := openPinned(t, "b", config)
	for _, scheme := range []string{"dtls://", "wss://"} {
		if room := enterByGo(t, b, scheme+b.Addr.String()+pin, scheme[:1], "zone/north"); room.Status() != client.Connected {
			t.Errorf("%s: %s", scheme, room.Reason())
		}
	}
}

// A wiretap passes one client's datagrams on, and keeps them.
type wiretap struct {
	addr    string
	mu      sync.Mutex
	seen    []byte
	largest int
}

func tapUDP(t *testing.T, server netip.AddrPort) *wiretap {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { socket.Close() })
	w := &wiretap{addr: socket.LocalAddr().String()}
	go func() {
		var player netip.AddrPort
		for buffer := make([]byte, 1<<16); ; {
			n, from, err := socket.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			to := player
			if from != server {
				player, to = from, server
			}
			w.mu.Lock()
			w.seen, w.largest = append(w.seen, buffer[:n]...), max(w.largest, n)
			w.mu.Unlock()
			_, _ = socket.WriteToUDPAddrPort(buffer[:n], to)
		}
	}()
	return w
}

func TestDTLSHidesTheCredentialAndFitsTheSmallestPath(t *testing.T) {
	t.Parallel()
	s, pin := openPinned(t, "a", certified(t))
	for name, encrypted := range map[string]bool{"p": false, "e": true} {
		w := tapUDP(t, s.Addr)
		address := w.addr
		if encrypted {
			address = "dtls://" + w.addr + pin
		}
		room, key, long := client.New("realm"), strings.Repeat(name, 32), strings.Repeat("long", 1000)
		wares := client.Declare[Ware](room)
		room.SetCredential(key)
		must(t, room.Connect(address))
		t.Cleanup(room.Close)
		s.Wait("it has joined", func() bool { room.Update(); return room.Status() == client.Connected })
		must(t, client.Ask(room, Take{long}, nil))
		s.Wait("a long name has gone up and come down", func() bool {
			room.Update()
			ware, has := wares.Mine()
			return has && ware.State().Name == long
		})
		w.mu.Lock()
		const ipv6AndUDP = 48
		if bytes.Contains(w.seen, []byte(key)) == encrypted || w.largest < 1190 || w.largest+ipv6AndUDP > 1280 {
			t.Errorf("%s: the key is readable: %v; the largest datagram has %d bytes", address, bytes.Contains(w.seen, []byte(key)), w.largest)
		}
		w.mu.Unlock()
	}
}

func TestCertificateFilesAreReadAgainWhenTheyChange(t *testing.T) {
	t.Parallel()
	cert, key := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	replace := func(file, kind string, der []byte) {
		must(t, os.WriteFile(file+".new", pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		must(t, os.Rename(file+".new", file))
	}
	begin := func() (pin string, finish func()) {
		pair := certtest.ECDSA(t).Certificate
		private, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
		must(t, err)
		replace(cert, "CERTIFICATE", pair.Certificate[0])
		return "#" + trust.Fingerprint(pair.Certificate[0]), func() { replace(key, "PRIVATE KEY", private) }
	}
	first, finish := begin()
	finish()
	config, line := saved(t), flag.NewFlagSet("", flag.ContinueOnError)
	load := config.Flags(line)
	must(t, line.Parse([]string{"--tls-cert", cert, "--tls-key", key, "--dtls-cert", cert, "--dtls-key", key}))
	must(t, load())
	s := openRealm(t, "a", config)
	shows := func(when, pin string) {
		for _, scheme := range []string{"dtls://", "wss://"} {
			room := enterByGo(t, s, scheme+s.Addr.String()+pin, scheme[:1], "")
			if room.Status() != client.Connected {
				t.Errorf("%s, %s: %s", when, scheme, room.Reason())
			}
			room.Close()
		}
	}
	shows("at first", first)
	second, finish := begin()
	shows("between the two writes", first)
	finish()
	shows("after both", second)

	// A file may become readable with no change to see, as when it gets the right owner.
	third, finish := begin()
	finish()
	good, err := os.ReadFile(key)
	must(t, err)
	overwrite := func(text []byte) {
		must(t, os.WriteFile(key, text, 0o600))
		must(t, os.Chtimes(key, time.Unix(1e9, 0), time.Unix(1e9, 0)))
	}
	overwrite(make([]byte, len(good)))
	shows("while the key does not load", second)
	overwrite(good)
	shows("once it does", third)
}

// openGateway returns the workers' address with the fingerprint.
func openGateway(t *testing.T) (g *gatewaytest.Gateway, pinned string) {
	config := gateway.Config{Dir: "godot/testdata/gateway", OnPinned: func(address string) { pinned = address }}
	config.Server.Certificates = t.TempDir()
	g = gatewaytest.Start(t, config)
	return g, pinned
}

func TestAWorkerPinsItsGateway(t *testing.T) {
	t.Parallel()
	g, pinned := openGateway(t)
	unmarked, _, _ := strings.Cut(pinned, "#")
	for address, want := range map[string]error{g.Workers: nil, pinned: nil, unmarked + wrongPin: trust.ErrWrongCertificate} {
		w, err := worker.Dial(t.Context(), worker.Config{Address: worker.Address{Gateway: address, Secret: gatewaytest.Secret}})
		if err != want { //nolint:errorlint // it has to be the bare one
			t.Errorf("%s: %v", address, err)
		}
		if err == nil {
			w.Close()
		}
	}
}

func TestTheAddOnPinsCertificatesAndKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	d := startGodot(t, nil)
	addOnPins(t, d)
	addOnKeepsSecrets(t, d)
}

func addOnPins(t *testing.T, d *device) {
	s, pin := openPinned(t, "a", certified(t))
	address := "wss://" + s.Addr.String()
	for room, c := range map[string][2]string{
		"wrong": {address + wrongPin, "does not have the address's fingerprint"},
		"plain": {"ws://" + s.Addr.String() + pin, "must start with"},
		"short": {address + pin[:9], "64 hexadecimal digits"},
	} {
		d.enter(room, c[0], d.guestKey(room), "")
		d.script.Wait(fmt.Sprintf("%q in vars.%s.reason", c[1], room))
	}
	d.script.Do(fmt.Sprintf(`
		vars.lister = load("res://testdata/saver.gd").new()
		root.add_child(vars.lister)
		vars.lister.address = %q
		vars.lister.list("match")`, "dtls://"+s.Addr.String()+pin))
	d.wait("lister", "listed", []any{})
	d.enter("right", address+pin, d.guestKey(""), "match/x")
	d.wait("right", "place", []string{"match/x", "a"})

	// The engine has the first certificate by now, so only the handshake can tell that this server has another.
	other, _ := openPinned(t, "b", certified(t))
	d.script.(*enginetest.Godot).AllowErrors("TLS handshake", "mbedtls")
	d.enter("other", "wss://"+other.Addr.String()+pin, d.guestKey(""), "")
	d.wait("other", "close_code", "unreachable")

	_, pinned := openGateway(t)
	d.script.Do(fmt.Sprintf("vars.worker = load('res://testdata/gateway/side.gd').new(root)\nvars.worker.work(%q, %q)", pinned, gatewaytest.Secret))
	d.script.Wait("vars.worker._worker.is_welcome")
}

// Loopback counts as public here, so that nothing is aimed at another machine.
func addOnKeepsSecrets(t *testing.T, d *device) {
	s, pin := openPinned(t, "a", certified(t))
	const refusal = "refused to send a secret unencrypted"
	d.script.(*enginetest.Godot).AllowErrors(refusal)
	d.script.Do(`
		vars.rules = load("res://addons/deemster/net/trust.gd")
		vars.rules._private_ipv4 = PackedStringArray()
		vars.side = load("res://testdata/gateway/side.gd")`)
	place := s.Addr.String()
	named := fmt.Sprint("localhost:", s.Addr.Port())
	for i, address := range []string{place, "ws://" + place, named, "ws://" + named} {
		for j, credential := range []string{d.guestKey(fmt.Sprint("refused", i)), `""`} {
			room := fmt.Sprint("refused", i, "_", j)
			d.enter(room, address, credential, "")
			d.script.Wait(fmt.Sprintf("%q in vars.%s.reason", refusal, room))
		}
	}
	if strings.Contains(s.Log(), "guest:") {
		t.Errorf("one of them has logged in")
	}
	for i, address := range []string{place + "#insecure", "ws://" + place + "#insecure", "wss://" + place + pin} {
		room := fmt.Sprint("told", i)
		d.enter(room, address, d.guestKey(room), "zone/north")
		d.wait(room, "place", []string{"zone/north", "a"})
	}
	s.WaitLog("guest:")

	g, _ := openGateway(t)
	d.script.Do(fmt.Sprintf("vars.wary = vars.side.new(root)\nvars.wary.work(%q, %q)", g.Workers, gatewaytest.Secret))
	d.script.Do(fmt.Sprintf("vars.told = vars.side.new(root)\nvars.told.work(%q, %q)", g.Workers+"#insecure", gatewaytest.Secret))
	d.script.Wait(fmt.Sprintf("vars.told._worker.is_welcome and not vars.wary._worker.is_welcome and %q in vars.wary._worker._line._complaint", refusal))
}
