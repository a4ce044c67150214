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
		if top, _ := fs.ReadDir(files, "."); len(top) == 1 && top[0].IsDir() { // as go:embed leaves a folder
			files, _ = fs.Sub(files, top[0].Name())
		}
		mux.Handle("GET /", http.FileServerFS(files))
	} else {
		mux.HandleFunc("/", ws.ExplainPort)
	}
	return mux
}
