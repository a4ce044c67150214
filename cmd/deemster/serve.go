package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/core/roomname"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/serve/flags"
	"github.com/deemster/deemster/internal/serve/matchmaking"
	"github.com/deemster/deemster/internal/serve/server"
	"github.com/deemster/deemster/internal/serve/status"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/store"
)

const maxWorkers = 256

func newServe() *cobra.Command {
	var config gateway.Config
	unnamed := store.At("")
	config.Server.Login, config.Server.Store = login.Guest{}, unnamed
	cmd := &cobra.Command{
		Use:   "serve DIR",
		Short: "Run a gateway for the definition files in a folder",
		Long: `Serve keeps the true state of a game whose rules run in workers, such as headless Godot. It shows each object to
the players in range, saves it, and shares the world out among the workers. DIR has a TYPE_def.json for each type of
object, and is read again whenever those change. Players log in with guest keys unless --login says otherwise.
The saves are in DIR/world.db unless --store says otherwise.

Workers give the secret in --worker-secret-file, or else in $` + gateway.SecretVariable + `. With --run, one is made up if neither is set.

With --replay it needs no DIR and starts no worker, since a recording has the definitions and all that the workers sent.`,
		Example: `  deemster serve defs --run "godot --headless --path ." --count 2
  deemster serve defs --run "godot --headless --path ." --rooms match:seats=4:default
  deemster serve defs --worker-listen 10.0.0.5:7001 --worker-secret-file worker.secret --store postgres://game@db/game`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if config.Server.Log == nil {
				config.Server.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			}
			server.Announce(&config.Server, cmd.OutOrStderr())
			switch {
			case config.Server.Replay != "":
				return gateway.Replay(cmd.Context(), config.Server)
			case len(args) == 0:
				return errors.New("name the folder that has the definition files")
			case config.Secret == "" && config.Run == "":
				return errors.New("workers need a secret: give --worker-secret-file or set $" + gateway.SecretVariable + ", or let --run start them")
			case config.Secret == "":
				config.Secret = rand.Text()
			}
			config.Dir = args[0]
			if config.Server.Store == unnamed {
				address, _ := filepath.Abs(filepath.Join(config.Dir, "world.db"))
				config.Server.Store = store.At(address)
			}
			config.Stdout, config.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
			var workers netip.AddrPort
			var pinnedWorkers string
			config.OnPinned = func(address string) { pinnedWorkers = address }
			config.OnWorkers = func(addr netip.AddrPort) { workers = server.Reachable(addr) }
			config.Server.OnListen = func(addr netip.AddrPort) {
				at := entranceOf(&config.Server, addr)
				cmd.Printf("Players connect to %s or %s, and workers to ws://%s. Ctrl+C stops it.\n", at.ENet(), at.URL("ws"), workers)
				status.Report(cmd.OutOrStderr(), status.Players, at.ENet())
				if pinnedWorkers != "" {
					cmd.Printf("Over the internet, workers get encryption at:\n  %s\n", pinnedWorkers)
				}
			}
			config.Server.OnPinned = func(addresses []string) {
				cmd.Printf("Over the internet, players get encryption at:\n  %s\n", strings.Join(addresses, "\n  "))
			}
			return gateway.Serve(cmd.Context(), config)
		},
	}
	settle(cmd, func(s *flags.Set) {
		s.Include(config.Server.Flags)
		gatewayFlags(s, &config)
		roomFlags(s, &config)
	})
	return cmd
}

func entranceOf(config *deemster.Config, addr netip.AddrPort) server.Entrance {
	return server.EntranceAt(addr, config.Domain, config.TLS != nil, config.DTLS != nil)
}

func kindsFlag(s *flags.Set, rooms *[]deemster.RoomKind, usage string) {
	var texts []string
	flags.Var(s, &texts, "rooms", nil, usage).Check(func() error {
		kinds, err := roomname.ParseKinds(texts)
		for _, kind := range kinds {
			*rooms = append(*rooms, deemster.RoomKind(kind))
		}
		return err
	})
}

func queuesFlag(s *flags.Set, queues *[]matchmaking.Plain, usage string) {
	var texts []string
	flags.Var(s, &texts, "queue", nil, usage).Check(func() error {
		for _, text := range texts {
			queue, err := matchmaking.ParsePlain(text)
			if err != nil {
				return err
			}
			*queues = append(*queues, queue)
		}
		return nil
	})
}

func roomFlags(s *flags.Set, c *gateway.Config) {
	kindsFlag(s, &c.Rooms, "the `kinds` of room, such as match:seats=4 or zone:persistent:names=north+south")
	queuesFlag(s, &c.Queues, "the `queues` that fill kinds of room, such as match:teams=2:size=2:rating=elo")
	flags.Var(s, &c.Run, "run", "", "a shell `command` that starts a worker; it is run again whenever it exits")
	flags.Var(s, &c.Count, "count", gateway.Defaults.Count, "the `number` of workers that --run starts for each room").Check(func() error {
		if c.Count < 1 || c.Count > maxWorkers || c.Run == "" {
			return fmt.Errorf("it is for --run, and goes from 1 to %d", maxWorkers)
		}
		return nil
	})
}

func gatewayFlags(s *flags.Set, c *gateway.Config) {
	d := gateway.Defaults
	flags.Var(s, &c.Workers, "worker-listen", d.Workers, "the `address` for workers and services; beyond loopback it takes wss:// too, with the server's own certificate").NotEmpty()
	s.Secret("worker-secret", "the workers' secret", func(secret string) error {
		c.Secret = secret
		if len(secret) < gateway.MinSecret {
			return fmt.Errorf("the secret has %d bytes, and needs at least %d", len(secret), gateway.MinSecret)
		}
		return nil
	})
	flags.Var(s, &c.Player, "player", d.Player, "the `type` of the players' bodies").NotEmpty()
	positive(s, &c.Region, "region", d.Region, "the side of a region, in `metres`")
	positive(s, &c.Margin, "margin", 0, "how many `metres` past a border an object is handed over (default 4, or an eighth of a small region)")
	positive(s, &c.Border, "border", 0, "how many `metres` across its border a worker has copies (default 16, or a quarter of a small region)")
	positive(s, &c.Timeout, "worker-timeout", d.Timeout, "the `time` that a worker may be silent before its objects go to another")
	positive(s, &c.TickRate, "tick-rate", d.TickRate, "the `ticks` in a second")
}

func positive[T int | float64 | time.Duration](s *flags.Set, p *T, name string, zero T, usage string) {
	flags.Var(s, p, name, zero, usage).Check(func() error {
		if *p > 0 {
			return nil
		}
		return fmt.Errorf("%v is not above zero", *p)
	})
}
