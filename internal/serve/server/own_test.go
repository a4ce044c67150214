package server_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/deemster/deemster/internal/serve/server"
)

func TestARouteIsRefusedPastItsBoundAndOtherPathsAreNot(t *testing.T) {
	const mostAtOnce = 256
	var served http.Handler
	status := func(path string) int {
		recorder := httptest.NewRecorder()
		served.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		return recorder.Code
	}
	// Each request makes the next from inside its handler, so all of them are being served at once.
	var depth, last, other int
	routes, err := server.NewRoutes(map[string]http.Handler{"/mine": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		depth++
		if depth < mostAtOnce {
			status("/mine")
		} else if depth == mostAtOnce {
			last = status("/mine")
			other = status("/other")
		}
	})})
	if err != nil {
		t.Fatal(err)
	}
	served = routes.Before(http.NotFoundHandler())
	status("/mine")
	if later := status("/mine"); last != http.StatusServiceUnavailable || other != http.StatusNotFound || later != http.StatusOK {
		t.Errorf("at the bound it gave %d, and %d for another path, and afterwards %d", last, other, later)
	}
}
