package server

import (
	"io/fs"
	"net/http"

	js "github.com/deemster/deemster/clients/js"
	"github.com/deemster/deemster/internal/ws"
)

// web serves the browser client, and the game's own files if it has any.
func web(files fs.FS) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /deemster/", http.StripPrefix("/deemster", http.FileServerFS(js.Source())))
	if files != nil {
		mux.Handle("GET /", http.FileServerFS(files))
	} else {
		mux.HandleFunc("/", ws.ExplainPort)
	}
	return mux
}
