package server

import (
	"io/fs"
	"net/http"

	js "github.com/deemster/deemster/clients/js"
	"github.com/deemster/deemster/internal/serve/devmode"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/ws"
)

// web serves the browser client, the rooms, the health check, and the game's own files if it has any.
func (s *Server) web() http.Handler {
	config := &s.config.Sockets
	mux := http.NewServeMux()
	files := config.Web
	log := s.config.Log
	for _, pattern := range []string{"GET " + link.RoomsRoute, "POST " + link.RoomsRoute, "POST " + link.RoomsRoute + "/{choice...}"} {
		mux.Handle(pattern, ws.SameOrigins(config.Origins, http.HandlerFunc(s.serveRooms)))
	}
	mux.Handle("GET /deemster/", http.StripPrefix("/deemster", serveFiles(js.Source())))
	devmode.AddRoutes(mux)
	mux.HandleFunc("GET /healthz", s.serveHealth)
	if files != nil {
		files = newPublicFS(files, config.Private)
		if _, err := fs.Stat(files, "index.html"); err != nil {
			log.Warn("Config.Web has no index.html, so the server's address shows no page", "error", err)
		}
		warnOfStaleSteps(files, log)
		mux.Handle("GET /", serveFiles(files))
	} else {
		mux.HandleFunc("/", ws.ExplainPort)
	}
	if s.config.Routes != nil {
		return ws.UnderAnyPrefix(link.RoomsRoute, s.config.Routes.Before(mux))
	}
	return ws.UnderAnyPrefix(link.RoomsRoute, mux)
}
