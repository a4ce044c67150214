// Package devmode is what a server does differently when "deemster dev" has started it.
package devmode

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	js "github.com/deemster/deemster/clients/js"
)

// Variable is set for such a server. It names the file that has the error of the last build, and is empty after a good one.
const Variable = "DEEMSTER_DEV_ERRORS"

//go:embed dev.js
var script []byte

// IsOn reports whether "deemster dev" has started this process.
func IsOn() bool { return os.Getenv(Variable) != "" }

// WithParent returns a context that ends with standard input. Unlike a signal, that is a clean stop on Windows too, and also
// comes if "deemster dev" is killed.
func WithParent(ctx context.Context) context.Context {
	// What ends the parent must not end this process before it has saved: a closed terminal, or an output that nobody reads.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	return ctx
}

// AddRoutes has the browser client load a script that shows a build's error, and reloads its page after a restart.
func AddRoutes(mux *http.ServeMux) {
	errorFile := os.Getenv(Variable)
	if errorFile == "" {
		return
	}
	run := rand.Text()
	serve := func(name, mediaType string, body func() []byte) {
		mux.HandleFunc("GET /deemster/"+name, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			w.Header().Set("Cache-Control", "no-store")
			_, _ = w.Write(body()) // it fails only if the client has gone
		})
	}
	serve("deemster.js", "text/javascript", func() []byte {
		client, _ := fs.ReadFile(js.Source(), "deemster.js") // which is embedded
		return fmt.Appendf(client, "import \"./dev.js?%s\";\n", run)
	})
	serve("dev.js", "text/javascript", func() []byte { return script })
	serve("dev.json", "application/json", func() []byte {
		failure, _ := os.ReadFile(errorFile) // there is none before the first
		text, _ := json.Marshal(map[string]string{"run": run, "error": string(failure)})
		return text
	})
}
