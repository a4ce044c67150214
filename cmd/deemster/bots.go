package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deemster/deemster/internal/cli/bots"
	"github.com/deemster/deemster/internal/protocol/godot/manifest"
	"github.com/deemster/deemster/internal/protocol/native/dial"
	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/serve/flags"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/login"
)

const maxBots, maxBotRequests = 10000, 1000

type botsCommand struct {
	config          bots.Config
	wander          bots.Wander
	godot           bots.Godot
	manifestFile    string
	method          login.Method
	credentialsFile string
	asJSON          bool
}

func newBots() *cobra.Command {
	b := &botsCommand{method: login.Guest{}}
	cmd := &cobra.Command{
		Use:   "bots ADDR",
		Short: "Load your server with players, and measure what they get",
		Long: `Bots join the game at HOST:PORT or dtls:// over ENet, or at ws:// or wss://, and learn it from its schema. Each holds
an input that wanders, lets the numbers that it owns drift, and sends requests with values within their bounds.
To a gateway they send the actions that its definition files declare. Chance will not get them out of a lobby:
use --repeat for the request that does.
They are real players: what they do is saved, so give the server a store that you can throw away.

Each logs in with a new guest key, which a server without logins ignores. With --login jwt and the server's secret,
they sign tokens for the subjects bot-1, bot-2 and so on. The status is 1 if any bot was turned away or dropped.

With --godot they are stock Godot clients instead, and learn the game from its manifest. Each calls RPCs with small
values, and lets the synced floats drift that --authority gives it. They log in only if --login or a file says how.`,
		Example: `  deemster bots 127.0.0.1:7000 -n 500
  deemster bots ws://127.0.0.1:7000 -n 50 --duration 5m --stay 20s --skip Say --json
  deemster bots 127.0.0.1:7500 -n 8 --repeat SetReady:ready=true
  deemster bots 127.0.0.1:7000 --godot godot.json --authority .`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              b.run,
	}
	f := cmd.Flags()
	f.IntVarP(&b.config.Count, "count", "n", 10, "the `number` of bots")
	f.StringVar(&b.config.Room, "room", "", "their `choice` of room, such as match or zone/north")
	f.DurationVar(&b.config.Duration, "duration", 30*time.Second, "the `time` that the run takes")
	f.DurationVar(&b.config.Ramp, "ramp", 0, "the `time` over which they arrive (default 10ms a bot, up to a quarter of the run)")
	f.DurationVar(&b.config.Stay, "stay", 0, "the mean `time` after which a bot leaves and joins again (default the whole run)")
	f.Float64Var(&b.wander.Requests, "requests", 0.5, "the mean `number` of requests that each sends in a second")
	f.StringSliceVar(&b.wander.Skip, "skip", nil, "the `names` of requests, inputs, actions and RPCs not to send")
	f.StringArrayVar(&b.wander.Repeat, "repeat", nil, "a `request` that each sends about once a second, such as SetReady:ready=true")
	f.Uint64Var(&b.config.Seed, "seed", 0, "the `number` that starts the bots' choices (default a random one)")
	f.StringVar(&b.credentialsFile, "credentials-file", "", "a `file` with a line for each bot to log in with, in place of --login")
	f.StringVar(&b.manifestFile, "godot", "", "play as stock Godot clients of the project with this manifest `file`")
	f.StringSliceVar(&b.godot.Authority, "authority", nil, "with --godot, the `paths` that a player has authority over, in a scene named after its peer id")
	f.StringSliceVar(&b.godot.Scenes, "scene", nil, "with --godot, the res:// `paths` of scenes to load besides the main one")
	f.BoolVar(&b.asJSON, "json", false, "print the summary as JSON")
	settle(cmd, func(s *flags.Set) { s.Login(&b.method) })
	cmd.Flag("login").Usage = "the server's `method` of logging in: guest (the default), anonymous or jwt [$DEEMSTER_LOGIN]"
	for _, name := range []string{"jwt-jwks", "steam-key-file", "steam-app-id", "steam-identity", "steam-allow-banned", "steam-api", "nakama-key-file"} {
		cmd.Flag(name).Hidden = true
	}
	return cmd
}

func (b *botsCommand) run(cmd *cobra.Command, args []string) error {
	c := b.config
	switch {
	case c.Count < 1 || c.Count > maxBots:
		return fmt.Errorf("--count goes from 1 to %d", maxBots)
	case c.Duration <= 0:
		return errors.New("--duration must be above zero, such as 30s")
	case c.Ramp < 0 || c.Ramp >= c.Duration:
		return errors.New("--ramp goes from 0 to less than --duration")
	case c.Stay < 0:
		return errors.New("--stay is negative")
	case !(b.wander.Requests >= 0 && b.wander.Requests <= maxBotRequests):
		return fmt.Errorf("--requests goes from 0 to %d", maxBotRequests)
	case !cmd.Flags().Changed("ramp"):
		c.Ramp = min(time.Duration(c.Count)*10*time.Millisecond, c.Duration/4)
	}
	err := b.chooseClient(cmd, &c, args[0])
	if err != nil {
		return err
	}
	c.Credentials, err = b.credentials(cmd.Context())
	if err != nil {
		return err
	}
	c.Seed = cmp.Or(c.Seed, rand.Uint64())

	screen, isFile := cmd.ErrOrStderr().(*os.File)
	bar := progressbar.NewOptions64(c.Duration.Milliseconds(), progressbar.OptionSetWriter(cmd.ErrOrStderr()), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetVisibility(isFile && term.IsTerminal(int(screen.Fd()))))
	c.Progress = func(elapsed time.Duration, playing int) {
		bar.Describe(fmt.Sprintf("%d of %d bots in", playing, c.Count))
		_ = bar.Set64(min(elapsed, c.Duration).Milliseconds())
	}
	summary, err := bots.Run(cmd.Context(), c)
	_ = bar.Finish()
	switch {
	case err != nil:
		return fmt.Errorf("%s: %s", args[0], printable(err.Error()))
	case b.asJSON:
		err = printJSON(cmd, summary)
	default:
		err = printSummary(cmd.OutOrStdout(), summary)
	}
	if refused, dropped := summary.Refused.Total(), summary.Dropped.Total(); err == nil && refused+dropped > 0 {
		err = fmt.Errorf("turned away: %d; dropped: %d", refused, dropped)
	}
	return err
}

// chooseClient makes the bots native or stock ones.
func (b *botsCommand) chooseClient(cmd *cobra.Command, c *bots.Config, address string) error {
	if b.manifestFile == "" {
		if b.godot.Authority != nil || b.godot.Scenes != nil {
			return errors.New("--authority and --scene need --godot")
		}
		connect, err := dial.To(address)
		c.Address, c.Player = address, b.wander.Player
		c.Dial = func(_ int, receiver link.Receiver) mirror.Line { return connect(receiver) }
		return err
	}
	if b.wander.Repeat != nil {
		return errors.New("--repeat does not go with --godot")
	}
	text, err := os.ReadFile(b.manifestFile)
	if err == nil {
		b.godot.Manifest, err = manifest.Parse(text)
	}
	if err != nil {
		return fmt.Errorf("--godot: %w", err)
	}
	if !cmd.Flags().Changed("login") && os.Getenv("DEEMSTER_LOGIN") == "" {
		b.method = nil // a server without logins turns a stock client away that tries
	}
	c.Godot, b.godot.Wander = &b.godot, b.wander
	b.godot.Dial, err = dial.AsGodot(address)
	return cmp.Or(err, b.godot.Check())
}

func (b *botsCommand) credentials(ctx context.Context) (all []string, err error) {
	if b.credentialsFile != "" {
		text, err := os.ReadFile(b.credentialsFile)
		if err != nil {
			return nil, fmt.Errorf("--credentials-file: %w", err)
		}
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			line = strings.TrimSpace(line)
			if line != "" {
				all = append(all, line)
			}
		}
		if len(all) < b.config.Count {
			return nil, fmt.Errorf("--credentials-file has %d, and each of the %d bots needs its own: a second login ends the first", len(all), b.config.Count)
		}
		return all, nil
	}
	switch b.method.(type) {
	case login.Steam, login.Nakama:
		return nil, errors.New("bots cannot make Steam's tickets or Nakama's tokens: give real ones in --credentials-file, or start the server with --login guest")
	}
	for i := 0; i < b.config.Count && b.method != nil && err == nil; i++ {
		credential := login.NewGuestKey()
		if method, signs := b.method.(login.JWT); signs {
			credential, err = sign(ctx, method, fmt.Sprint("bot-", i+1), b.config.Duration+time.Minute)
		}
		all = append(all, credential)
	}
	return all, err
}

func printSummary(out io.Writer, s bots.Summary) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %d of %d bots were in at once. Seconds: %.1f. Joins: %d. Reconnects: %d.\n\n",
		printable(cmp.Or(s.Game, "stock Godot")), s.Peak, s.Bots, s.Seconds, s.Joins, s.Reconnects)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tp50\tp90\tp99\tmax\t")
	row := func(name string, of bots.Spread, scale float64, decimals int) {
		if of.Samples > 0 {
			fmt.Fprintf(table, "%-22s\t%.[2]*[3]f\t%.[2]*[4]f\t%.[2]*[5]f\t%.[2]*[6]f\t\n", name, decimals, of.P50/scale, of.P90/scale, of.P99/scale, of.Max/scale)
		}
	}
	row("join, ms", s.Join, 1, 0)
	row("join, kB", s.JoinBytes, 1000, 1)
	row("round trip, ms", s.RoundTrip, 1, 0)
	row("down, kB/s for a bot", s.Down, 1000, 2)
	row("up, kB/s for a bot", s.Up, 1000, 2)
	_ = table.Flush()
	printCauses(&text, "Turned away", s.Refused)
	printCauses(&text, "Dropped", s.Dropped)
	if s.Waiting > 0 {
		fmt.Fprintf(&text, "\nStill joining at the end: %d.\n", s.Waiting)
	}
	if s.FrameRate.Samples > 0 && s.FrameRate.P50 < 0.9*bots.FrameRate {
		fmt.Fprintf(&text, "\nThe bots ran at %.0f frames a second of %d, so this machine is part of these times.\n", s.FrameRate.P50, bots.FrameRate)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func printCauses(out io.Writer, title string, causes bots.Causes) {
	if len(causes) > 0 {
		fmt.Fprintf(out, "\n%s:\n", title)
	}
	for _, cause := range slices.Sorted(maps.Keys(causes)) {
		fmt.Fprintf(out, "%7d  %s\n", causes[cause], printable(cause))
	}
}

// printable keeps a server's text from steering the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
