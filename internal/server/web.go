package server

import (
	"io/fs"
	"log/slog"
	"net/http"

	js "github.com/deemster/deemster/clients/js"
	"github.com/deemster/deemster/internal/ws"
)

// web serves the browser client, and the game's own files if it has any.
func web(files fs.FS, log *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /deemster/", http.StripPrefix("/deemster", http.FileServerFS(js.Source())))
	if files != nil {
		if top, _ := fs.ReadDir(files, "."); len(top) == 1 && top[0].IsDir() { // as go:embed leaves a folder
			files, _ = fs.Sub(files, top[0].Name())
		}
		if _, err := fs.Stat(files, "index.html"); err != nil {
			log.Warn("Config.Web has no index.html, so the server's address shows no page", "error", err)
		}
		mux.Handle("GET /", http.FileServerFS(files))
	} else {
		mux.HandleFunc("/", ws.ExplainPort)
	}
	return mux
}
