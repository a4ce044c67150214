package guard_test

import (
	"crypto/tls"
	"fmt"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/guard"
	"github.com/deemster/deemster/internal/testkit/certtest"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/guardtest"
)

// echo sends bytes back as the host, and lets in only those who know the password.
const echo = `
	multiplayer.peer_packet.connect(func(id, bytes):
		if multiplayer.is_server():
			multiplayer.send_bytes(bytes, id)
		else:
			vars.back = bytes.get_string_from_utf8())
	multiplayer.auth_callback = func(id, data):
		if data.get_string_from_utf8() == "password":
			multiplayer.complete_auth(id)
	multiplayer.peer_authenticating.connect(func(id): multiplayer.send_auth(id, "password".to_utf8_buffer()))
`

func TestRealEnginesWithCompressionAnExchangeOfTheirOwnAndTLS(t *testing.T) {
	t.Parallel()
	host, player := enginetest.Start(t, "testdata/empty"), enginetest.Start(t, "testdata/empty")
	host.Do(echo)
	player.Do(echo)
	identity := certtest.ECDSA(t)
	secure := &tls.Config{Certificates: []tls.Certificate{identity.Certificate}}
	trust := fmt.Sprintf("vars.trusted = X509Certificate.new()\nvars.trusted.load(%q)", identity.Path)
	player.Do(trust)

	const options = "TLSOptions.client(vars.trusted)"
	for _, c := range []struct {
		compression, client string
		server              deemster.Config
	}{
		{compression: "RANGE_CODER"}, {compression: "FASTLZ"}, {compression: "ZLIB"}, {compression: "ZSTD"},
		{"ZLIB", `peer.close(); peer = WebSocketMultiplayerPeer.new(); peer.create_client("wss://localhost:%d" % port, ` + options + ")", deemster.Config{TLS: secure}},
	} {
		compress := "peer.host.compress(ENetConnection.COMPRESS_" + c.compression + ")"
		host.Do(`
			var peer := ENetMultiplayerPeer.new()
			peer.set_bind_ip("127.0.0.1")
			peer.create_server(0)
			` + compress + `
			multiplayer.multiplayer_peer = peer
		`)
		address := fmt.Sprint("127.0.0.1:", host.Eval("multiplayer.multiplayer_peer.host.get_local_port()"))
		g := guardtest.Start(t, guard.Config{Host: address, Server: c.server})
		player.Do(`
			var port := ` + fmt.Sprint(g.Addr.Port()) + `
			var peer = ENetMultiplayerPeer.new()
			peer.create_client("127.0.0.1", port)
			` + compress + `
			` + c.client + `
			multiplayer.multiplayer_peer = peer
			await multiplayer.connected_to_server
			vars.back = ""
			multiplayer.send_bytes("again and ".repeat(500).to_utf8_buffer(), 1)
		`)
		player.Wait(`vars.back == "again and ".repeat(500)`)
		player.Do("multiplayer.multiplayer_peer.close()")
		host.Wait("multiplayer.get_peers().is_empty()")
		equal(t, "the refusals", len(g.Refusals()), 0)
		g.Stop()
	}

	// A guard that stops with players in it has the host log no error, which would fail the test.
	host.Do(`
		var peer := ENetMultiplayerPeer.new()
		peer.set_bind_ip("127.0.0.1")
		peer.create_server(0)
		multiplayer.auth_callback = Callable()
		multiplayer.multiplayer_peer = peer
	`)
	g := guardtest.Start(t, guard.Config{Host: fmt.Sprint("127.0.0.1:", host.Eval("multiplayer.multiplayer_peer.host.get_local_port()"))})
	player.Do(`
		for i in 3:
			vars[i] = ENetMultiplayerPeer.new()
			vars[i].create_client("127.0.0.1", ` + fmt.Sprint(g.Addr.Port()) + `)
			get_tree().process_frame.connect(func(): if vars[i].get_connection_status(): vars[i].poll())
	`)
	host.Wait("multiplayer.get_peers().size() == 3")
	g.Stop()
	host.Wait("multiplayer.get_peers().is_empty()")
}
