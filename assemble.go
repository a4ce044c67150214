package deemster

import (
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"

	"github.com/deemster/deemster/internal/core/ending"
	"github.com/deemster/deemster/internal/core/roomname"
	"github.com/deemster/deemster/internal/core/world"
	"github.com/deemster/deemster/internal/protocol/flood"
	"github.com/deemster/deemster/internal/protocol/godot/adapter"
	"github.com/deemster/deemster/internal/protocol/native/host"
	"github.com/deemster/deemster/internal/room/live"
	"github.com/deemster/deemster/internal/serve/admission"
	"github.com/deemster/deemster/internal/serve/registry"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/ws"
	"github.com/deemster/deemster/internal/util/clock"
	"github.com/deemster/deemster/internal/util/rate"
	"github.com/deemster/deemster/internal/util/ratelog"
)

func init() {
	server.Configure = func(ctx context.Context, game, config any) (server.Config, error) {
		return new(config.(Config)).server(ctx, game.(*Game))
	}
	server.Adjust = func(config any, change func(*server.Config)) { config.(*Config).adjust = change }
	server.Announce = func(config any, to io.Writer) { config.(*Config).announce = to }
}

// server checks the game and the settings, opens the login and the store, and returns the settings of the server's parts.
func (c *Config) server(ctx context.Context, game *Game) (s server.Config, err error) {
	if err := game.Check(); err != nil {
		return s, err
	}
	limits, err := c.Limits.withDefaults()
	if err != nil {
		return s, err
	}
	if err := c.checkCluster(); err != nil {
		return s, err
	}
	s = server.Config{
		Clock: clock.Real, Entropy: cryptorand.Reader, Listen: server.Listen, Log: c.log(),
		Sockets: c.sockets(limits), Endpoint: c.endpoint, Record: c.Record, OnListen: c.OnListen, Handle: c.Rooms.handle(),
		Registry: registry.Config{Rooms: limits.Rooms, Linger: limits.Linger, Drain: c.Drain, Seed: cmp.Or(c.Seed, rand.Uint64())},
	}
	s.Sockets.Proxies, err = ws.ParseProxies(c.Proxies)
	if err != nil {
		return s, fmt.Errorf("Config.Proxies: %w", err)
	}
	s.Routes, err = server.NewRoutes(c.Routes)
	if err != nil {
		return s, fmt.Errorf("Config.Routes: %w", err)
	}
	if game.core().Kinds.Default() == roomname.Main {
		s.Registry.Resident = roomname.Main
	}
	s.Room, err = c.roomConfig(game, limits)
	if err != nil {
		return s, err
	}
	s.Admission, err = c.admission(ctx, &s.Room, limits)
	if err != nil {
		return s, err
	}
	s.Saves, err = c.openStore(ctx, game)
	if err == nil && c.Cluster.Address != "" {
		c.addCluster(&s)
	}
	if err == nil && c.adjust != nil {
		c.adjust(&s)
	}
	return s, err
}

func (c *Config) log() *slog.Logger { return cmp.Or(c.Log, slog.Default()) }

func (c *Config) roomConfig(game *Game, limits Limits) (live.Config, error) {
	sending := flood.Limits{Requests: rate.PerSecond(limits.RequestsPerSecond), Messages: rate.PerSecond(limits.MessagesPerSecond)}
	plan, err := live.Fit(game.core(), specOf(c.Godot))
	config := live.Config{
		Game: game.core(), Godot: plan, SharedBytes: rate.PerSecond(limits.SharedBytesPerSecond),
		Limits: adapter.Limits{Limits: sending, Nesting: limits.Nesting, PathIDs: limits.PathIDs, QueueBytes: limits.BacklogBytes},
		Native: host.Config{
			Limits: sending, Nesting: limits.Nesting, MessageBytes: limits.MessageBytes, EventBytes: limits.BacklogBytes,
			BytesPerSecond: limits.SendBytesPerSecond, Timeout: limits.Timeout, Grace: limits.Grace, Rewind: limits.Rewind,
		},
	}
	if tell := c.Audit; tell != nil {
		config.Audit = func(entry *world.Entry) { tell(auditEntry(entry)) }
	}
	return config, err
}

func (c *Config) admission(ctx context.Context, room *live.Config, limits Limits) (admission.Config, error) {
	config := admission.Config{Native: c.admitsNative(), Stall: limits.Stall, Quota: c.quota(limits.Connections, limits.ConnectionsPerAddress)}
	config.PlainCredentials = c.AllowPlainCredentials
	if room.Godot != nil {
		plan, game, roomLimits := room.Godot, room.Game, room.Limits
		config.Godot = &admission.Godot{Authenticate: specOf(c.Godot).Authenticate}
		config.Godot.SayKicked = func(log *ratelog.Logger, conn link.Conn, hello link.Hello, reason ending.Reason) {
			adapter.SayKicked(plan, game, roomLimits, log, conn, hello, reason)
		}
	}
	if c.Login == nil {
		return config, nil
	}
	config.Guests, _ = c.Login.(admission.Splitter)
	check, err := c.Login.Open(ctx)
	config.Login = admission.Login(check)
	return config, err
}

func (c *Config) quota(total, perAddress int) *link.Quota {
	return &link.Quota{Total: total, PerAddress: perAddress, AnyLoopback: c.Limits.ConnectionsPerAddress == 0}
}

func (c *Config) sockets(limits Limits) server.Sockets {
	// The transports also hold those who have yet to log in, who resume, and who are being told why they cannot come in.
	const spareForAddress, most = 256, math.MaxInt / 4
	total := min(limits.Connections, most) + 2*min(limits.HalfOpen, most)
	perAddress := min(limits.ConnectionsPerAddress, most)
	sockets := server.Sockets{
		Address: cmp.Or(c.Listen, defaultListen), Log: c.log(), Web: c.Web, Private: c.privateFiles(), Local: c.Local.transport(),
		TLS: c.TLS, DTLS: c.DTLS, Origins: c.Origins, Protocols: c.Subprotocols, PlainCredentials: c.AllowPlainCredentials,
		Quota: c.quota(total, perAddress+max(perAddress, spareForAddress)),
		Limits: link.Limits{
			MessageBytes: limits.MessageBytes, Fragments: limits.Fragments, HalfOpen: limits.HalfOpen,
			BacklogBytes: limits.BacklogBytes, Timeout: limits.Timeout,
		},
	}
	if spec := specOf(c.Godot); spec != nil && spec.Decompressor != nil {
		sockets.Decompress = spec.Decompressor()
	}
	return sockets
}
