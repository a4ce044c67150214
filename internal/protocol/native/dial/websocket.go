package dial

import (
	"time"

	"github.com/deemster/deemster/internal/protocol/native/mirror"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/ws"
)

// WebSocket connects to a ws:// or wss:// address.
func WebSocket(address string, receiver link.Receiver) mirror.Line {
	connect, err := To(address)
	if err != nil {
		return &failed{receiver, err}
	}
	return connect(receiver)
}

func (t target) webSocket(subprotocols []string, receiver link.Receiver) mirror.Line {
	config := ws.ClientConfig{Subprotocols: subprotocols, MessageBytes: wire.MaxMessage, HTTP: t.HTTP(true)}
	return socketLine{ws.Dial(t.URL(), receiver, config)}
}

type socketLine struct{ *ws.Client }

func (socketLine) Flush(time.Duration) {}

func (l socketLine) Hang(polite bool) {
	if polite {
		l.Close("")
		select {
		case <-l.Done():
		case <-time.After(closeWait):
		}
	}
	l.Cut()
}
