package inspector

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/deemster/deemster/internal/core/world"
	"github.com/deemster/deemster/internal/observe/inspector/access"
	"github.com/deemster/deemster/internal/observe/inspector/probe"
)

//go:embed page
var page embed.FS

const (
	// roomTimeout bounds the wait for a room.
	roomTimeout = 10 * time.Second
	// maxRequests bounds the answers that are being made or written, and so the memory that stalled readers can hold.
	maxRequests        = 64
	maxBody, maxReason = 4 << 10, 200
)

var errReleased = errors.New("it is no longer held")

// routes needs no token for the health checks, or for the page's files, which ask for it.
func (i *Inspector) routes(g access.Guard) http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("GET /api/rooms", i.listRooms)
	api.HandleFunc("GET /api/server", i.describeServer)
	api.Handle("GET /api/bans", i.withBans(listBans))
	api.Handle("POST /api/bans", i.withBans(i.orderBan))
	for pattern, answer := range map[string]func(*roomRequest) (any, error){
		"GET /api/rooms/{room}":           (*roomRequest).status,
		"GET /api/rooms/{room}/ownership": func(v *roomRequest) (any, error) { return v.probe.Ownership(v.ctx) },
		"GET /api/rooms/{room}/traffic":   func(v *roomRequest) (any, error) { return v.probe.Traffic(v.ctx) },
		"GET /api/rooms/{room}/jobs":      func(v *roomRequest) (any, error) { return v.probe.Jobs(v.ctx) },
		"GET /api/rooms/{room}/refusals":  (*roomRequest).refusals,
		"GET /api/rooms/{room}/entities":  (*roomRequest).entities,

		"GET /api/rooms/{room}/entities/{entity}":    (*roomRequest).entity,
		"POST /api/rooms/{room}/peers/{peer}/kick":   (*roomRequest).kick,
		"POST /api/rooms/{room}/peers/{peer}/ban":    (*roomRequest).ban,
		"POST /api/rooms/{room}/peers/{peer}/mute":   (*roomRequest).mute,
		"POST /api/rooms/{room}/peers/{peer}/impair": (*roomRequest).impair,
		"POST /api/rooms/{room}/pictures":            (*roomRequest).hold,
		"POST /api/rooms/{room}/replay":              (*roomRequest).replay,
	} {
		api.Handle(pattern, i.inRoom(answer))
	}
	files, _ := fs.Sub(page, "page")
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.FileServerFS(files))
	mux.Handle("GET /{file}", http.FileServerFS(files))
	mux.HandleFunc("GET /healthz", i.healthz)
	mux.HandleFunc("GET /readyz", i.readyz)
	mux.Handle("/api/", g.Private("Bearer", limited(api)))
	mux.Handle("GET /metrics", g.Private("Basic", promhttp.HandlerFor(i.metrics.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxRequests})))
	mux.Handle("GET /debug/pprof/{name...}", g.Private("Basic", limited(http.HandlerFunc(profiles))))
	return mux
}

func limited(next http.Handler) http.Handler {
	places := make(chan struct{}, maxRequests)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
			next.ServeHTTP(w, r)
		default:
			http.Error(w, "the inspector has too many visitors", http.StatusServiceUnavailable)
		}
	})
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}

func (i *Inspector) listRooms(w http.ResponseWriter, _ *http.Request) {
	type line struct {
		ID       string `json:"id"`
		Name     string `json:"name"`
		Game     string `json:"game"`
		Peers    int64  `json:"peers"`
		Entities int64  `json:"entities"`
		Failing  bool   `json:"failing"`
	}
	lines := []line{}
	for _, room := range i.list() {
		vitals := room.probe.Vitals()
		lines = append(lines, line{room.id, room.Name, room.Game, vitals.Peers, vitals.Entities, room.failing()})
	}
	reply(w, lines)
}

// A roomRequest is a request about one room.
type roomRequest struct {
	*watched
	inspector *Inspector
	request   *http.Request
	ctx       context.Context
	// err is the first fault in what has been read of the request.
	err error
}

func (i *Inspector) inRoom(answer func(*roomRequest) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.mu.Lock()
		room := i.rooms[r.PathValue("room")]
		i.mu.Unlock()
		if room == nil {
			http.Error(w, probe.ErrClosed.Error(), http.StatusGone)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), roomTimeout)
		defer cancel()
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		value, err := answer(&roomRequest{watched: room, inspector: i, request: r, ctx: ctx})
		respond(ctx, w, value, err)
	})
}

func respond(ctx context.Context, w http.ResponseWriter, value any, err error) {
	switch {
	case err == nil:
		reply(w, value)
	case errors.As(err, new(storeError)):
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	case errors.Is(err, probe.ErrClosed):
		http.Error(w, err.Error(), http.StatusGone)
	case errors.Is(err, errReleased):
		http.Error(w, err.Error(), http.StatusConflict)
	case errors.Is(err, probe.ErrGone):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, probe.ErrBusy), ctx.Err() != nil:
		http.Error(w, "the room is not answering", http.StatusServiceUnavailable)
	default:
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// number reads a part of the path or the query.
func (v *roomRequest) number(name string, absent int) int {
	text := cmp.Or(v.request.PathValue(name), v.request.URL.Query().Get(name))
	if text == "" {
		return absent
	}
	n, err := strconv.ParseUint(text, 10, strconv.IntSize-1)
	if err != nil && v.err == nil {
		v.err = fmt.Errorf("%s must be a whole number from 0 up", name)
	}
	return int(n)
}

func (v *roomRequest) body(into any) { v.err = cmp.Or(v.err, decodeBody(v.request, into)) }

func decodeBody(r *http.Request, into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("the body is not the JSON that this takes: %w", err)
	}
	return nil
}

func (v *roomRequest) status() (any, error) {
	status, err := v.probe.Status(v.ctx)
	return struct {
		probe.Status
		Failing bool `json:"failing"`
	}{status, v.failing()}, err
}

func (v *roomRequest) refusals() (any, error) {
	peer, limit := v.number("peer", -1), v.number("limit", math.MaxInt)
	code := v.request.URL.Query().Get("code")
	if v.err != nil {
		return nil, v.err
	}
	passes := func(line *probe.Refusal) bool {
		return (peer < 0 || line.Peer == world.Peer(peer)) && (code == "" || line.Code == code)
	}
	return v.probe.Refusals(v.ctx, passes, limit)
}

func (v *roomRequest) entities() (any, error) {
	query := v.request.URL.Query()
	q := probe.Query{
		Viewer: world.Peer(v.number("as", 0)), Table: v.number("table", -1), Page: v.number("page", 0),
		Search: query.Get("search"), Sort: query.Get("sort"), Descending: query.Get("order") == "descending",
	}
	picture := v.picture()
	if v.err != nil {
		return nil, v.err
	}
	if picture != nil {
		return picture.Survey(q)
	}
	return v.probe.Survey(v.ctx, q)
}

func (v *roomRequest) entity() (any, error) {
	id, slot, viewer, field := v.number("entity", 0), v.number("slot", -1), v.number("as", 0), v.number("field", -1)
	picture := v.picture()
	if v.err != nil {
		return nil, v.err
	}
	if picture != nil {
		return picture.Detail(uint64(id), field)
	}
	return v.probe.Detail(v.ctx, uint64(id), slot, world.Peer(viewer), field)
}

// order reads a body, does something to a player, and logs that.
func (v *roomRequest) order(name string, body any, act func(world.Peer) error, details func() []any) (any, error) {
	peer := world.Peer(v.number("peer", 0))
	v.body(body)
	if v.err != nil {
		return nil, v.err
	}
	if err := act(peer); err != nil {
		return nil, err
	}
	v.inspector.logOrder(v.request, name, append([]any{"room", v.Name, "peer", peer}, details()...))
	return body, nil
}

func (i *Inspector) logOrder(r *http.Request, name string, details []any) {
	i.log.Info("an operator gave an order", append([]any{"order", name, "by", r.RemoteAddr}, details...)...)
}

func (v *roomRequest) kick() (any, error) {
	var body struct {
		Reason string `json:"reason"`
	}
	return v.order("kick", &body, func(peer world.Peer) error {
		body.Reason = cmp.Or(body.Reason, "kicked by an operator")
		if len([]rune(body.Reason)) > maxReason {
			return fmt.Errorf("a reason has at most %d characters", maxReason)
		}
		return v.probe.Kick(v.ctx, peer, body.Reason)
	}, func() []any { return []any{"reason", body.Reason} })
}

func (v *roomRequest) impair() (any, error) {
	var body struct {
		Delay float64 `json:"delay_ms"`
		Loss  float64 `json:"loss"`
	}
	return v.order("impair", &body, func(peer world.Peer) error { return v.probe.Impair(v.ctx, peer, body.Delay, body.Loss) },
		func() []any { return []any{"delay_ms", body.Delay, "loss", body.Loss} })
}

func (v *roomRequest) replay() (any, error) {
	var body struct {
		Step    *uint64 `json:"step"`
		Playing bool    `json:"playing"`
	}
	v.body(&body)
	if v.err != nil {
		return nil, v.err
	}
	return v.probe.Steer(v.ctx, body.Step, body.Playing)
}
