package server

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// The bounds of a game's own routes: the bytes in a request's body, and the requests that are served at once.
const largestBody, mostAtOnce = 1 << 20, 256

// Routes is a game's own HTTP routes.
type Routes struct {
	mux   *http.ServeMux
	slots chan struct{}
}

// NewRoutes takes handlers by their http.ServeMux patterns.
func NewRoutes(handlers map[string]http.Handler) (*Routes, error) {
	routes := &Routes{mux: http.NewServeMux(), slots: make(chan struct{}, mostAtOnce)}
	for _, pattern := range slices.Sorted(maps.Keys(handlers)) {
		if err := routes.add(pattern, handlers[pattern]); err != nil {
			return nil, fmt.Errorf("the route %q: %w", pattern, err)
		}
	}
	return routes, nil
}

func (routes *Routes) add(pattern string, handler http.Handler) (err error) {
	_, path, _ := strings.Cut(pattern, "/")
	if isBuiltIn("/" + path) {
		return errors.New("/healthz and all below /deemster/ are the server's own: choose another path")
	}
	defer func() {
		if problem := recover(); problem != nil { // which is how a ServeMux refuses a pattern
			err = fmt.Errorf("%v", problem)
		}
	}()
	routes.mux.Handle(pattern, handler)
	return nil
}

func isBuiltIn(path string) bool { return path == "/healthz" || strings.HasPrefix(path, "/deemster/") }

// Before serves the requests that match a route, and passes the others on.
func (routes *Routes) Before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, pattern := routes.mux.Handler(r)
		if pattern == "" || isBuiltIn(r.URL.Path) {
			next.ServeHTTP(w, r)
			return
		}
		select {
		case routes.slots <- struct{}{}:
			defer func() { <-routes.slots }()
			http.MaxBytesHandler(routes.mux, largestBody).ServeHTTP(w, r)
		default:
			w.Header().Set("Retry-After", "1")
			http.Error(w, "too many requests are being served", http.StatusServiceUnavailable)
		}
	})
}
