package deemster

import (
	"context"
	"errors"

	"github.com/deemster/deemster/internal/serve/flags"
	"github.com/deemster/deemster/internal/serve/server"
)

// Serve runs a game's rooms until ctx ends. In a cluster it then moves its persistent rooms to other servers, and it
// gives matches until Config.Drain. It tells the clients that are left, has them leave, saves, and returns nil unless
// a last write failed. If a declaration or a binding is wrong it does not start, and the error lists them all.
//
// It does not wait for a room that is stuck past [Limits.Stall]: it saves the others, and returns an error. The
// goroutine of that room is left behind, and in a game of one room so are the sockets, so end the process then.
func Serve(ctx context.Context, game *Game, config Config) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	flags.HidePasswords()
	if config.Replay != "" {
		return config.replay(ctx, game)
	}
	if err := config.checkStore(game); err != nil {
		return err
	}
	settings, err := config.server(ctx, game)
	if err != nil {
		return err
	}
	if store := settings.Saves.Store; store != nil {
		defer func() { err = errors.Join(err, store.Close()) }()
	}
	stopRenewing, err := config.encrypt(&settings)
	if err != nil {
		return err
	}
	defer stopRenewing()
	s := server.New(settings)
	s.Admin, err = config.openAdmin(ctx, settings.Sockets, s.Healthy)
	if err != nil {
		return err
	}
	if s.Admin != nil {
		defer s.Admin.Close()
	}
	if config.anonymous() {
		settings.Log.Warn("logins are anonymous: each connection is a new player, and nothing will follow it to the next; see --login")
	}
	return s.Run(ctx)
}
