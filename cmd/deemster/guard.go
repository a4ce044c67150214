package main

import (
	"log/slog"
	"net/netip"

	"github.com/spf13/cobra"

	"github.com/deemster/deemster/internal/guard"
	"github.com/deemster/deemster/internal/serve/flags"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/internal/serve/status"
	"github.com/deemster/deemster/store"
)

func newGuard() *cobra.Command {
	var config guard.Config
	unnamed := store.At("") // which gives the flags for one
	config.Server.Store = unnamed
	config.Server.Limits.Rooms = guard.DefaultRooms
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Put a Godot game's own host behind Deemster",
		Long: `Guard starts the game's host with a free port in $DEEMSTER_HOST_PORT and in place of {port}, and passes stock Godot
clients on to it, from ENet and from WebSocket. With --rooms, each room is a host of its own.

It keeps floods, NaNs and objects from the host. With --rules it also checks who sends each RPC and property, how often, and with
what values. --learn drafts that file from honest play, and writes it when you stop the guard.`,
		Example: `  deemster guard --run "godot --headless --path . -- --server" --listen :7500
  deemster guard --run "./game.x86_64 --headless -- --server" --rooms match:seats=4:default --rules rules.json
  deemster guard --host 127.0.0.1:9000 --learn rules.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Server.Store == unnamed {
				config.Server.Store = nil
			}
			if config.Server.Log == nil {
				config.Server.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			}
			server.Announce(&config.Server, cmd.OutOrStderr())
			config.Server.OnListen = func(addr netip.AddrPort) {
				at := entranceOf(&config.Server, addr)
				cmd.Printf("Players connect to %s or %s. Ctrl+C stops it.\n", at.Place(), at.URL("ws"))
				status.Report(cmd.OutOrStderr(), status.Players, at.Place())
			}
			return guard.Serve(cmd.Context(), config)
		},
	}
	settle(cmd, func(s *flags.Set) {
		flags.Var(s, &config.Run, "run", "", "a shell `command` that starts the game's host")
		flags.Var(s, &config.Host, "host", "", "the `address` of a host that is running, in place of --run")
		flags.Var(s, &config.Firewalled, "firewalled", false, "allow a host that listens beyond loopback, since a firewall covers it")
		flags.Var(s, &config.OwnAuth, "own-auth", false, "the host's own authentication goes on after the choice of room and the login")
		flags.Var(s, &config.Rules, "rules", "", "a `file` that says what clients may send; it is read again when it changes")
		flags.Var(s, &config.Watch, "watch", false, "only report what the rules would refuse")
		flags.Var(s, &config.Learn, "learn", "", "a new `file` for rules that are drafted from this run")
		flags.Var(s, &config.Manifest, "manifest", "", "a `file` from \"deemster godot import\", which gives RPCs and properties their names")
		kindsFlag(s, &config.Rooms, "the `kinds` of room, such as match:seats=4:default")
		queuesFlag(s, &config.Queues, "the `queues` that fill kinds of room, such as match:teams=2:size=2")
		s.Include(config.Server.Flags)
	})
	// These are for rules that run here.
	for _, name := range []string{"record", "replay", "limit-grace", "limit-rewind", "limit-send-bytes-per-second"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}
