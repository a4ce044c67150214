package csharp_test

import (
	"io/fs"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/dotnettest"
	"github.com/deemster/deemster/internal/testkit/netsim"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/internal/testkit/tcpproxy"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

// serveEchoes starts the game of tests/Net/NetScenarios.cs, in which every request is one string.
func serveEchoes(t *testing.T, name string, config deemster.Config) *servetest.Server {
	type (
		Echo struct {
			Text string `deemster:"maxlen=2000000"`
		}
		Heard Echo
		Shout struct{ Text string }
		Sail  struct{ To string }
		Kick  struct{ Why string }
		Play  struct{ Note string }
		Setup struct {
			Map string `deemster:"choose"`
		}
	)
	game := deemster.NewGame("echoes")
	game.DeclareRooms(deemster.RoomKind{Name: "match", Seats: 4})
	game.DeclareRooms(deemster.RoomKind{Name: "duel", Seats: 2, TravelOnly: true})
	deemster.DeclareProperties(game.In("match"), Setup{})
	duels := deemster.DeclareQueue(game, "duel", deemster.Teams[Play]{Count: 2, Size: 1})
	heard := deemster.DeclareEvent[Heard](game)
	game.OnJoin(func(tx *deemster.Tx, peer deemster.Peer) error {
		heard.EmitTo(tx, peer, Heard{"joined " + name})
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Echo) error {
		heard.EmitTo(tx, from, Heard(ask))
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, _ deemster.Peer, ask Shout) error {
		heard.Emit(tx, Heard(ask))
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Sail) error {
		from.Travel(tx, ask.To)
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Kick) error {
		from.Kick(tx, ask.Why)
		return nil
	})
	deemster.Handle(game, func(tx *deemster.Tx, from deemster.Peer, ask Play) error {
		duels.Enter(tx, ask, from)
		return nil
	})
	// A player goes only by leaving, since no test lasts for the grace.
	config.Limits = deemster.Limits{MessageBytes: 4 << 20, MessagesPerSecond: 1_000_000, Grace: 5 * time.Minute}
	return servetest.Start(t, game, config)
}

func TestEveryTransportCarriesASession(t *testing.T) {
	t.Parallel()
	dotnettest.Each(t, func(t *testing.T, runtime dotnettest.Runtime) {
		pinned := make(chan []string, 1)
		server := serveEchoes(t, "only", deemster.Config{Certificates: t.TempDir(), OnPinned: func(all []string) { pinned <- all }})
		_, fingerprint, _ := strings.Cut((<-pinned)[0], "#")
		bad := netsim.Conditions{Delay: 5 * time.Millisecond, Jitter: 5 * time.Millisecond, Loss: 0.05, Duplicate: 0.02, MTU: 1232}
		lossy := netsim.Proxy(t, server.Addr, 1, bad)
		host := server.Addr.String()
		runtime.Run(t, "TakesEveryWay", host+",ws://"+host, "wss://"+host+"#"+fingerprint, lossy.Addr())
		if lossy.Dropped() == 0 {
			t.Error("the bad link lost nothing")
		}
	})
}

func TestASessionOutlastsACutAndARestart(t *testing.T) {
	t.Parallel()
	dotnettest.Each(t, func(t *testing.T, runtime dotnettest.Runtime) {
		first := serveEchoes(t, "first", deemster.Config{})
		proxy, err := tcpproxy.Listen("tcp", first.Addr.String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(proxy.Close)
		scenario := runtime.Start(t, "OutlastsACutAndARestart", first.Addr, "ws://"+proxy.Host())
		scenario.Expect("connected")
		proxy.Cut()
		proxy.Restore()
		scenario.Expect("resumed")
		first.Stop()
		serveEchoes(t, "second", deemster.Config{Listen: first.Addr.String()})
		scenario.Send("restarted")
		scenario.Wait()
	})
}

func TestACrashedGameComesBackAndALastGoodbyeArrives(t *testing.T) {
	t.Parallel()
	dotnettest.Each(t, func(t *testing.T, runtime dotnettest.Runtime) {
		for _, scheme := range []string{"", "ws://"} {
			server, folder := serveEchoes(t, "only", deemster.Config{}), t.TempDir()
			start := func() (*dotnettest.Process, string) {
				game := runtime.Start(t, "KeepsASeat", scheme+server.Addr.String(), folder)
				return game, game.Expect("peer")
			}
			crashing, first := start()
			beside, second := start()
			crashing.Kill()
			restarted, third := start()
			if second == first || third != first {
				t.Errorf("the players are %s, %s beside it, and %s after its crash", first, second, third)
			}
			checkPrivateFiles(t, folder, 3)
			for _, game := range []*dotnettest.Process{beside, restarted} {
				game.Send("leave")
				game.Wait()
			}
			server.Wait("both have left", func() (empty bool) {
				server.Do(func(tx *deemster.Tx) { empty = tx.PeerCount() == 0 })
				return empty
			})
		}
	})
}

func checkPrivateFiles(t *testing.T, folder string, want int) {
	t.Helper()
	count := 0
	err := filepath.Walk(folder, func(path string, file fs.FileInfo, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		count++
		if goruntime.GOOS != "windows" && file.Mode().Perm() != 0o600 {
			t.Errorf("%s has the mode %v", path, file.Mode())
		}
		return nil
	})
	if err != nil || count != want {
		t.Errorf("there are %d files, want %d: %v", count, want, err)
	}
}

func TestAClusterSendsClientsOn(t *testing.T) {
	t.Parallel()
	saves, nats := storetest.SQLite(t), porttest.Address(t)
	var addresses []string
	for _, scheme := range []string{"embedded://", "nats://"} {
		config := deemster.Config{Login: login.Guest{}, Store: store.At(saves), Cluster: deemster.Cluster{Address: scheme + nats}}
		config.Drain = time.Millisecond
		host := serveEchoes(t, scheme, config).Addr.String()
		addresses = append(addresses, host, "ws://"+host)
	}
	dotnettest.DotNet.Run(t, "MeetsInACluster", strings.Join(addresses, ","))
}
