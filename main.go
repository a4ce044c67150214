package deemster

import (
	"context"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/deemster/deemster/internal/serve/devmode"
	"github.com/deemster/deemster/internal/serve/flags"
	"github.com/deemster/deemster/internal/serve/status"
)

// Main is a server's whole main function. It takes the settings of [Config.Flags] from the command line and the
// environment, prints how to join, and serves until SIGINT or SIGTERM, after which it returns. On an error it prints
// that and exits with status 1, or 2 for a bad flag or variable. --help lists the flags, and so does
// docs/reference/running.md. Two are its own:
//
//	--godot-manifest FILE   overrides the manifest that godot.NewProject was given
//	--schema                prints what "deemster gen" reads, and exits
//
// It uses package flag's default set, so a program can add flags of its own. To read those before declaring
// the game, use [Config.Flags] and [Serve].
func Main(game *Game, config Config) {
	schema := flag.Bool("schema", false, "print the game's tables, requests and events as JSON, and exit")
	settings := config.settings(flag.CommandLine)
	var manifest string
	if config.Godot != nil {
		flags.Var(settings, &manifest, "godot-manifest", "", "a `file` from \"deemster godot import\" to use instead of the built-in one")
	}
	flag.Parse()
	if flag.NArg() > 0 {
		exitOn(fmt.Errorf("unexpected argument %q: --help lists the flags", flag.Arg(0)), 2)
	}
	if *schema {
		exitOn(printSchema(os.Stdout, game), 1)
		return
	}
	exitOn(settings.Load(), 2)
	config.announce = os.Stdout
	listening := config.OnListen
	config.OnListen = func(addr netip.AddrPort) {
		printHowToJoin(game, config, addr)
		if listening != nil {
			listening(addr)
		}
	}
	pinned := config.OnPinned
	config.OnPinned = func(addresses []string) {
		if config.admitsNative() {
			fmt.Printf("Over the internet, the add-on and Go clients get encryption at:\n  %s\n", strings.Join(addresses, "\n  "))
		}
		if config.Godot != nil && !config.anonymous() && !config.AllowPlainCredentials {
			fmt.Println("Over the internet, Godot's own peers have to encrypt before they log in: see docs/guides/encryption.md")
		}
		if pinned != nil {
			pinned(addresses)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if devmode.IsOn() {
		ctx = devmode.WithParent(ctx)
		config.Drain = time.Nanosecond // a restart waits for no match, and a game that takes long to stop is killed
	}
	// A later signal ends the process at once. Not the very next: timeout(1), for one, sends two together.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	exitOn(serveManifest(ctx, game, config, manifest), 1)
}

func exitOn(err error, code int) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(code)
	}
}

// serveManifest is Serve with the manifest in a file, if one is named.
func serveManifest(ctx context.Context, game *Game, config Config, file string) (err error) {
	if file == "" {
		return Serve(ctx, game, config)
	}
	specOf(config.Godot).Manifest, err = os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("cannot read the Godot manifest: %w", err)
	}
	if err = Serve(ctx, game, config); err != nil {
		return fmt.Errorf("%w\n(the Godot manifest is %s)", err, file)
	}
	return nil
}

func printHowToJoin(game *Game, config Config, addr netip.AddrPort) {
	at := config.entrance(addr)
	fmt.Printf("%s is running. Ctrl+C stops it.\n", game.core().Name)
	if config.Web != nil {
		fmt.Printf("Play in a browser at %s\n", at.URL("http"))
	}
	if config.Godot != nil {
		then := ""
		if at.DTLS {
			then = ", and then host.dtls_client_setup"
		}
		fmt.Printf("Join from Godot with either of:\n"+
			"  ENetMultiplayerPeer.create_client(%q, %d)%s\n"+
			"  WebSocketMultiplayerPeer.create_client(%q)\n", at.Host, at.Port, then, at.URL("ws"))
	}
	if config.admitsNative() {
		fmt.Printf("Deemster's own clients connect to %s or %s\n", at.ENet(), at.URL("ws"))
	}
	status.Report(os.Stdout, status.Players, at.ENet())
}
