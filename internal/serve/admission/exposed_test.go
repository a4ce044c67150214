package admission_test

import (
	"strings"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/transport/link"
)

func TestAStockClientsCredentialIsRefusedIfItCameInTheClear(t *testing.T) {
	const advice = "--allow-plain-credentials"
	for name, config := range map[string]func() deemster.Config{
		"a login":         func() deemster.Config { return deemster.Config{Godot: project(), Login: byName} },
		"an own exchange": func() deemster.Config { return withExchange(echoIdentity) },
	} {
		for _, c := range []struct{ exposed, allowed, refused bool }{{true, false, true}, {true, true, false}, {false, false, false}} {
			config := config()
			config.AllowPlainCredentials = c.allowed
			h := openHall(t, config)
			l := h.knock(link.Hello{Data: 7, Exposed: c.exposed}, auth("hunter2"), auth(""))
			h.Tick(30)
			told := len(l.heard) == 1 && l.hasHeard(advice) && len(l.closes) == 1 && strings.HasSuffix(l.closes[0], advice) && len(l.closes[0]) <= 123
			log := h.Log.String()
			if told != c.refused || strings.Contains(log, advice) != c.refused || strings.Contains(log, "hunter2") == c.refused || len(h.Room.Peers()) == 1 == c.refused {
				t.Errorf("%s, %+v: it has heard %q, and was closed with %q. The log is:\n%s", name, c, l.heard, l.closes, log)
			}
		}
	}
}

func TestWhoHasNoCredentialOrHasChosenToSendOneComesInTheClear(t *testing.T) {
	h := openHall(t, deemster.Config{Godot: project()}, deemster.RoomKind{Name: "match"})
	h.knock(link.Hello{Data: 7, Exposed: true})
	h.knock(link.Hello{Data: 8, Exposed: true}, auth("room:main"), auth(""))
	h.Tick(90)
	h.holds(2)

	h = openHall(t, deemster.Config{Login: byName})
	h.knock(link.Hello{Data: link.NativeData, Exposed: true}, hello(wire.Hello{Credential: "ann"}))
	h.holds(1)
}
