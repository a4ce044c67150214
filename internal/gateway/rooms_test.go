//go:build unix

package gateway_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/client"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/testkit/gatewaytest"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/login"
	"github.com/deemster/deemster/worker"
)

func withRooms(config *gateway.Config) {
	config.Rooms = []deemster.RoomKind{{Name: "match", Seats: 2}, {Name: "zone", Persistent: true}}
	config.Server.Limits.Linger = 50 * time.Millisecond
}

// enter has a player open a room, and gives that a worker.
func (r *rig) enter(room, key string) (*player, *hand) {
	r.room = room
	p := r.connect(key)
	r.until("the room is open", func() bool { return p.Name() == room })
	h := r.hire(room)
	h.onAction = func(body *worker.Object, _ worker.Action) { sure(body.Set("gold", 5)) }
	r.until("it has a body", p.hasBody)
	return p, h
}

func (p *player) hasBody() bool { return p.body().Exists() }

func TestEachRoomHasItsOwnWorkersAndObjects(t *testing.T) {
	recordings := t.TempDir()
	r := newRig(t, withRooms, func(config *gateway.Config) { config.Server.Record = recordings })
	ann, north := r.enter("zone/north", login.NewGuestKey())
	bob, match := r.enter("match/friday", login.NewGuestKey())
	north.crate("box", 70, worker.Props{"gold": 1})
	match.crate("box", 70, worker.Props{"gold": 2})
	r.until("each sees its own box", func() bool { return ann.value("box", "gold") == int64(1) && bob.value("box", "gold") == int64(2) })
	sure(r.outcome(bob, map[string]any{"action": "count"}))
	equal(t, "the actions in each", fmt.Sprint(len(north.actions), len(match.actions)), "0 1")
	equal(t, "what she sees", len(slices.Collect(ann.All())), 2)

	r.define("crate", `{"channels": [{"distance": 500, "frequency": 100, "properties": ["position", "gold", "wear"]}]}`)
	r.until("both have reloaded", func() bool { return strings.Count(r.Log(), `were reloaded" room=`) >= 2 })

	ann.Close()
	bob.Close()
	r.until("the rooms have closed on their workers", func() bool { return north.lost != nil && match.lost != nil })
	ann, match = r.enter("match/friday", ann.key)
	bob, north = r.enter("zone/north", bob.key)
	r.until("the zone is as it was", func() bool { return bob.value("box", "gold") == int64(1) })
	equal(t, "the worlds that were created again", fmt.Sprint(north.creates, match.creates), "0 1")
	equal(t, "the match's box", match.Object("box").Held(), false)
	equal(t, "what he has brought along", bob.body().Get("gold"), any(int64(5)))

	r.Stop()
	files := must(filepath.Glob(filepath.Join(recordings, "*.replay")))
	equal(t, "the recordings", len(files), 5)
	for _, file := range files {
		sure(gateway.Replay(t.Context(), deemster.Config{Replay: file, Log: quiet}))
	}
}

func TestAWorkerIsToldToTryAgainUntilItsRoomIsOpen(t *testing.T) {
	r := newRig(t, withRooms)
	r.room = "zone/north"
	_, err := worker.Dial(t.Context(), worker.Config{Address: r.address("early")})
	if err == nil || errors.Is(err, worker.ErrRefused) || !strings.Contains(err.Error(), "not open here") {
		t.Errorf("it was told %v", err)
	}
	equal(t, "it has opened the room", strings.Contains(r.Log(), "room=zone/north"), false)
}

func TestRunGivesEachRoomWorkersThatEndWithIt(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, withRooms, func(config *gateway.Config) {
		config.Rooms[0].Default, config.Count = true, 2
		config.Run = `echo "$$ $DEEMSTER_WORKER_ROOM $DEEMSTER_GATEWAY" >"` + dir + `/$DEEMSTER_WORKER_NAME"; exec sleep 600`
	})
	equal(t, "ready with no room", r.Ready(), nil)
	p := r.connect(login.NewGuestKey())
	var processes []*os.Process
	for _, name := range []string{"worker-1", "worker-2"} {
		var pid int
		var room, address string
		r.until("the worker has started", func() bool {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			_, err := fmt.Sscan(string(text), &pid, &room, &address)
			return err == nil && p.Name() != ""
		})
		equal(t, "what it was told", room+" "+address, p.Name()+" "+r.Workers+"/"+p.Name())
		processes = append(processes, must(os.FindProcess(pid)))
	}
	equal(t, "ready while a room's workers start", r.Ready(), nil)
	p.Close()
	r.until("the workers have ended", func() bool {
		return !slices.ContainsFunc(processes, func(p *os.Process) bool { return p.Signal(syscall.Signal(0)) == nil })
	})
}

func TestPlayersCannotOpenRoomsWithoutBound(t *testing.T) {
	r := newRig(t, withRooms)
	for i := range gateway.DefaultMaxRooms {
		r.room = fmt.Sprint("match/", i)
		p := r.connect(login.NewGuestKey())
		r.until("it is in", func() bool { return p.Name() == r.room })
	}
	r.room = "match/more"
	p := r.connect(login.NewGuestKey())
	r.until("it is turned away", func() bool { return p.Status() == client.Closed })
	equal(t, "the reason", strings.Contains(p.Reason(), "rooms"), true)
}

func TestAMatchGoesOnTakingActionsWhileItsServerDrains(t *testing.T) {
	r := newRig(t, withRooms, func(config *gateway.Config) { config.Server.Drain = time.Minute })
	p, _ := r.enter("match/final", login.NewGuestKey())
	stopped := r.stopAside()
	r.until("the server drains", func() bool { return strings.Contains(r.Log(), "draining") })
	sure(r.outcome(p, map[string]any{"action": "count"}))
	p.Close()
	r.until("it has stopped", stopped)
}

// stopAside begins to stop the gateway, and returns a test of whether that is over.
func (r *rig) stopAside() func() bool {
	var stopped atomic.Bool
	go func(g *gatewaytest.Gateway) {
		g.Stop()
		stopped.Store(true)
	}(r.Gateway)
	return stopped.Load
}

func TestARoomMovesToAnotherGatewayOfTheCluster(t *testing.T) {
	nats := porttest.Address(t)
	r := newRig(t, withRooms, func(config *gateway.Config) { config.Server.Cluster.Address = "embedded://" + nats })
	p, h := r.enter("zone/north", login.NewGuestKey())
	h.crate("box", 70, worker.Props{"gold": 1})
	r.until("it sees the box", func() bool { return p.value("box", "gold") == int64(1) })

	r.config.Server.Cluster.Address = "nats://" + nats
	second := gatewaytest.Start(t, r.config)
	r.until("the first would put a new room on the second", func() bool {
		reply := must(http.Post(fmt.Sprintf("http://%s/deemster/rooms/match/new", r.Addr), "", nil))
		defer reply.Body.Close()
		var way struct{ Port uint16 }
		return json.NewDecoder(reply.Body).Decode(&way) == nil && way.Port == second.Addr.Port()
	})

	// An action that is still with the worker at the stop is run, saved and answered before the room moves.
	h.frozen = true
	verdict := r.queue(p, map[string]any{"action": "count"})
	stopped := r.stopAside()
	r.until("it winds down", func() bool {
		return errors.Is(r.outcome(p, map[string]any{"action": "fly"}), deemster.Code("stopping"))
	})
	h.frozen = false
	r.until("the first has stopped", stopped)
	r.until("the action is settled", func() bool { return verdict.settled })
	sure(verdict.err)

	r.Gateway = second
	r.until("the room is open on the second", func() bool { return strings.Contains(r.Log(), `"room opened" room=zone/north`) })
	h = r.hire("heir")
	r.until("the player is back", func() bool {
		return h.holds("box") && p.value("box", "gold") == int64(1) && h.holds(p.body().ID()) && p.body().Get("gold") == int64(5)
	})
	equal(t, "the world was created again", h.creates, 0)
}
