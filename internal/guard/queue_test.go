package guard_test

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/guard"
	"github.com/deemster/deemster/internal/serve/matchmaking"
	"github.com/deemster/deemster/internal/testkit/enginetest"
	"github.com/deemster/deemster/internal/testkit/guardtest"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/store"
)

func queued(queue string, server deemster.Config) guard.Config {
	return guard.Config{
		Rooms: []deemster.RoomKind{{Name: "duel", TravelOnly: true}}, Queues: []matchmaking.Plain{must(matchmaking.ParsePlain(queue))}, Server: server,
	}
}

func (r *rig) choose(choice, name string) *player {
	p := r.dial()
	p.send(auth("room:"+choice), auth(name))
	return p
}

// team waits until the player is in its match.
func (p *player) team() string {
	p.rig.t.Helper()
	p.await(auth("ok"))
	p.send(auth(""))
	_, team, _ := strings.Cut(p.order(fmt.Sprint("GET /peers/", p.id)), `"team":`)
	return strings.TrimSuffix(team, "}")
}

func TestClientsWaitInAQueueAloneOrByACodeAndTheHostLearnsTheirTeams(t *testing.T) {
	var admin netip.AddrPort
	r := start(t, queued("duel:size=2:backfill", deemster.Config{Login: byName, Admin: "127.0.0.1:0", OnAdmin: func(at netip.AddrPort) { admin = at }}))
	counts := func(name string, n int) {
		t.Helper()
		r.until(fmt.Sprint(name, " is ", n), func() bool {
			response := must(http.Get("http://" + admin.String() + "/metrics"))
			defer response.Body.Close()
			return strings.Contains(string(must(io.ReadAll(response.Body))), fmt.Sprintf(`deemster_queue_%s{game="guard",queue="duel"} %d`+"\n", name, n))
		})
	}
	r.choose("queue/raid", "eve").await(auth(`the game has no queue called "queue/raid"`))
	r.choose("queue/duel/3/us", "eve").await(auth("a party chooses queue/duel/SIZE/CODE, with a size of 1 to 2 and a code of up to 64 bytes"))

	quitter := r.choose("queue/duel", "quitter")
	counts("players", 1)
	quitter.conn.Close("")
	counts("players", 0)

	earlier := r.choose("queue/duel", "cat")
	counts("players", 1)
	cat := r.choose("queue/duel", "cat")
	earlier.await(auth("logged in elsewhere"))
	ann := r.choose("queue/duel/2/us", "ann")
	counts("players", 2) // one socket has one handshake at a time
	dan := r.choose("queue/duel", "dan")
	counts("players", 3)
	lone := r.choose("queue/duel/2/them", "lone")
	counts("players", 4)
	bob := r.choose("queue/duel/2/US", "bob")
	equal(t, "the teams", ann.team()+bob.team()+cat.team()+dan.team(), "1100")
	equal(t, "they have one host", ann.order("pid"), dan.order("pid"))
	counts("matches_total", 1)
	counts("players", 1)
	equal(t, "half a party has heard", len(lone.heard), 0)

	room := strings.Split(ann.order("GET /room"), `"`)[3]
	r.choose("code/"+room, "eve").await(auth("that match has no place for you"))
	bob.conn.Close("")
	fay := r.choose("queue/duel", "fay")
	equal(t, "the backfill's team", fay.team(), "1")
	equal(t, "its host", fay.order("pid"), ann.order("pid"))
}

func TestABadQueueStopsAGuard(t *testing.T) {
	for queue, want := range map[string]string{"raid": "add --rooms raid", "duel:rating=elo": "no saves", "duel:size=0": "is none of"} {
		plain, err := matchmaking.ParsePlain(queue)
		if err == nil {
			config := queued("duel", deemster.Config{Listen: "127.0.0.1:0"})
			config.Run = guardtest.Command("127.0.0.1")
			config.Rooms[0].TravelOnly = false
			config.Queues[0] = plain
			err = guard.Serve(t.Context(), config)
		}
		equal(t, fmt.Sprint(queue, ": ", err), strings.Contains(fmt.Sprint(err), want), true)
	}
}

func TestRealEnginesQueueAtTwoGuardsAndMeetAtOne(t *testing.T) {
	t.Parallel()
	nats := porttest.Address(t)
	saves := filepath.Join(t.TempDir(), "guards.db")
	script := string(must(os.ReadFile("../../godot/testdata/lobby.gd")))
	var players []*enginetest.Godot
	var logs []func() string
	var joins []string
	for _, scheme := range []string{"embedded://", "nats://"} {
		config := queued("duel", deemster.Config{Store: store.At(saves), Drain: time.Nanosecond, Cluster: deemster.Cluster{Address: scheme + nats}})
		config.Run = guardtest.Command("127.0.0.1")
		g := guardtest.Start(t, config)
		player := enginetest.Start(t, "testdata/empty")
		players = append(players, player)
		logs = append(logs, g.Log)
		joins = append(joins, fmt.Sprintf(`%s.join_anywhere(%q, "queue/duel")`, player.Add(script), g.Addr))
	}
	for i, player := range players {
		player.Do(joins[i])
	}
	for _, player := range players {
		player.Wait("multiplayer.get_peers().size() == 2") // the host, and the other
	}
	joined := []int{strings.Count(logs[0](), "player joined"), strings.Count(logs[1](), "player joined")}
	equal(t, "the joins at one of them", slices.Max(joined), 2)
}
