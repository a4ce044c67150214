package deemster

import (
	"crypto/tls"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"time"

	"github.com/deemster/deemster/godot"
	"github.com/deemster/deemster/internal/protocol/godot/binding"
	"github.com/deemster/deemster/internal/serve/flags"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/internal/util/sealed"
	"github.com/deemster/deemster/login"
)

const defaultListen = ":7000"

// Config says how a game is served.
type Config struct {
	// Listen is the address for ENet on UDP and for WebSocket on TCP. The default is ":7000": that port on
	// every IPv4 and IPv6 address. Port 0 picks a free one.
	Listen string
	// OnListen, if set, is told the address once clients can connect.
	OnListen func(netip.AddrPort)
	// Godot holds the game's bindings to the Godot project that plays it.
	Godot *godot.Project
	// Native admits Deemster's own clients to a game that has a Godot project. A page that plays through the browser
	// client needs it; a client on Local does not. They need no bindings, so they see every field that its tag allows,
	// and may send every request that is not [Request.ServerOnly].
	Native bool
	// Login is how players say who they are, on both protocols. Nil makes each connection a new, anonymous player.
	Login login.Method
	// Store keeps the fields tagged save, and a game that has any needs one. What would leave with a player (its
	// avatars, what it owns that is not [Entity.Kept], and what is under those) is saved with its identity, and the rest
	// with the room.
	Store *Store
	// Room names the save of the room "main", which is also the default. Servers that share a store without being in
	// one cluster each need their own.
	Room string
	// Lease is how long a server that has died or lost the store keeps its room and its players from other
	// servers, a restart of itself included. The default is 5 seconds.
	Lease time.Duration
	// Cluster shares the game's rooms out among several servers.
	Cluster Cluster
	// Drain is how long matches may go on once the server is told to stop. The default is a minute in a cluster, and
	// otherwise none.
	Drain time.Duration
	// Web, if set, is served over HTTP at the same address: the game's page. If it holds nothing but one
	// folder, as an embed.FS does, that is the root. The browser client is always there, at /deemster/deemster.js.
	// Dot files, stores, exports, recordings, private keys and the settings' secret files are never served.
	Web fs.FS
	// Local, if set, lets clients in this process join without a socket.
	Local *Local
	// Rooms, if set, lets any goroutine post requests to the rooms. See [Request.Post].
	Rooms *Rooms
	// Routes adds the game's own HTTP handlers at Listen, by their [http.ServeMux] patterns, such as "POST /shop/paid".
	// They come before Web. Anyone can reach them, so each has to check who is calling. See docs/guides/jobs.md.
	Routes map[string]http.Handler
	// Seed starts the rooms' generators. Zero picks one at random, which is logged.
	Seed uint64
	// Limits bounds what clients can make the server hold or do.
	Limits Limits

	// Log gets the server's log, audit entries included. Nil means slog.Default.
	Log *slog.Logger
	// Audit, if set, gets every entry of the audit log, while Log gets a bounded share of repeated refusals.
	// It runs on each room's own goroutine, so it must not wait.
	Audit func(AuditEntry)

	// Admin is the address of the inspector, which also serves /metrics, /healthz, /readyz and /debug/pprof/.
	// Empty means that there is none. Any address but loopback needs an AdminToken, and takes https too, with the server's
	// certificate. Plain requests from public addresses are refused.
	Admin string
	// AdminToken, if set, is needed for all but the health checks. It must have at least 16 characters.
	AdminToken string
	// OnAdmin, if set, is told the inspector's address once that answers.
	OnAdmin func(netip.AddrPort)
	// Record names a new file, or a folder for one, to which a room's inputs are logged. A server with many rooms needs
	// a folder. See docs/guides/replay.md.
	Record string
	// Replay names such a file, to run in place of serving clients. [Serve] then opens neither Listen nor the Store,
	// and returns nil if every tick matches, or else an error that names the first tick and field that differ.
	Replay string

	// Domain is the server's public name. With it the server gets and renews a certificate, which accepts the authority's
	// terms, and takes only https, wss and DTLS. See docs/guides/encryption.md.
	Domain string
	// ACME says which authority the Domain's certificate comes from. Its zero value is Let's Encrypt.
	ACME ACME
	// TLS, if set, makes WebSocket wss:// alone. DTLS does the same for ENet. Without them or a Domain, a server that
	// listens beyond loopback takes both plain clients and encrypted ones, with a certificate of its own.
	TLS, DTLS *tls.Config
	// Certificates is the folder that keeps the server's own certificate, and its Domain's. The default is
	// deemster/certificates in [os.UserConfigDir]. If it is set, a server on loopback has its own certificate too.
	Certificates string
	// OnPinned, if set, is told after OnListen the addresses that pin the server's own certificate, if it has one.
	OnPinned func(addresses []string)
	// AllowPlainCredentials lets a stock Godot client authenticate, and a request to Routes have an Authorization header,
	// though that came unencrypted from a public address.
	AllowPlainCredentials bool
	// Origins admits web pages besides those on the server's own host name and on loopback. Each is a pattern
	// for "host", "host:port" or "scheme://host[:port]", such as "*.example.com".
	Origins []string
	// Proxies are the IP addresses and CIDR blocks that reverse proxies connect from, such as "127.0.0.1" or
	// "10.0.0.0/24". For a request from one, every limit and log line takes the client's address from X-Forwarded-For
	// or Forwarded. Anyone else's headers are ignored, and by default everyone's. See docs/reference/running.md.
	Proxies []string
	// Subprotocols are the WebSocket subprotocols to agree to, best first. Empty accepts a client's first.
	Subprotocols []string

	// adjust is how a gateway and a guard add themselves.
	adjust func(*server.Config)
	// announce, if set, is told how to reach the inspector.
	announce io.Writer
}

// anonymous reports whether nothing tells the server who a player is.
func (c *Config) anonymous() bool {
	return c.Login == nil && (c.Godot == nil || specOf(c.Godot).Authenticate == nil)
}

// admitsNative reports whether native clients may come over the network.
func (c *Config) admitsNative() bool { return c.Godot == nil || c.Native }

// privateFiles lists what the settings name and Web must not serve. A PostgreSQL address among them matches no file.
func (c *Config) privateFiles() []string {
	files := append(flags.SecretFiles(), c.Record, c.Cluster.CredentialsFile, os.Getenv("PGPASSFILE"), os.Getenv("PGSERVICEFILE"))
	if c.Store == nil {
		return files
	}
	address := c.Store.source().Address
	if parsed, err := url.Parse(address); err == nil {
		query := parsed.Query()
		files = append(files, query.Get("passfile"), query.Get("servicefile"), query.Get("sslkey"))
	}
	return append(files, address)
}

func specOf(project *godot.Project) *binding.Spec {
	if project == nil {
		return nil
	}
	return sealed.Open((*sealed.Box[binding.Spec])(project))
}
