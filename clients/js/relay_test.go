package js_test

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// relay passes TCP connections on to a server, and can break the latest in several ways.
type relay struct {
	addr string

	mu     sync.Mutex
	latest *wire
}

type wire struct {
	client, server net.Conn
	deaf           atomic.Bool
}

func startRelay(t *testing.T, w *world) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	r := &relay{addr: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", w.Addr.String())
			if err != nil {
				client.Close()
				continue
			}
			c := &wire{client: client, server: server}
			r.mu.Lock()
			r.latest = c
			r.mu.Unlock()
			go func() {
				_, _ = io.Copy(server, client)
				server.Close()
			}()
			go func() {
				if _, _ = io.Copy(c, server); !c.deaf.Load() {
					client.Close()
				}
			}()
		}
	}()
	return r
}

func (r *relay) wire() *wire {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest
}

// Write passes bytes to the client, unless it is deaf. A deaf client is not told of the server's hanging up either.
func (c *wire) Write(data []byte) (int, error) {
	if c.deaf.Load() {
		return len(data), nil
	}
	return c.client.Write(data)
}
