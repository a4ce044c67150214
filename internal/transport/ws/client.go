package ws

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/deemster/deemster/internal/transport/link"
	"github.com/deemster/deemster/internal/transport/trust"
	"github.com/deemster/deemster/internal/util/clock"
)

// A full inbox stops a client's reading. A full outbox loses an unreliable message, and ends the connection for any other.
const inboxMessages, outboxMessages = 256, 8192

// ClientConfig holds a Client's settings.
type ClientConfig struct {
	Subprotocols []string
	MessageBytes int
	// HTTP, if set, makes the connection.
	HTTP *http.Client
	// Timeout, if set, ends a connection whose handshake or ping goes unanswered for that long, as link.TimedOut.
	Timeout time.Duration
	// CloseAfter is the pause between the last message and the close. Godot loses a message that the close follows at once.
	CloseAfter time.Duration
	// Bell, if set, is rung when there is something to poll.
	Bell *clock.Bell
}

// Client is one connection to a server. It never waits for the network, and one goroutine owns it.
type Client struct {
	config   ClientConfig
	receiver link.Receiver
	in, out  chan []byte // a nil message in out ends the connection
	ctx      context.Context
	cancel   context.CancelCauseFunc
	done     chan struct{}
}

var errTimedOut = errors.New(link.TimedOut)

// Dial connects to a ws:// or wss:// address. A failure arrives like any other end, at the receiver's Closed.
func Dial(address string, receiver link.Receiver, config ClientConfig) *Client {
	c := &Client{
		config: config, receiver: receiver, in: make(chan []byte, inboxMessages), out: make(chan []byte, outboxMessages), done: make(chan struct{}),
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	go func() {
		defer close(c.done)
		c.cancel(c.run(address))
		config.Bell.Ring()
	}()
	return c
}

// limit starts the time that the server has to answer, and returns what stops it.
func (c *Client) limit() (answered func() bool) {
	if c.config.Timeout == 0 {
		return func() bool { return true }
	}
	return time.AfterFunc(c.config.Timeout, func() { c.cancel(errTimedOut) }).Stop
}

func (c *Client) run(address string) error {
	answered := c.limit()
	options := &websocket.DialOptions{Subprotocols: c.config.Subprotocols, HTTPClient: c.config.HTTP}
	conn, response, err := websocket.Dial(c.ctx, address, options) //nolint:bodyclose // the library's job
	answered()
	if err != nil && response != nil && response.StatusCode == http.StatusServiceUnavailable {
		cause, _ := io.ReadAll(response.Body) // the library has kept its first kilobyte
		return fmt.Errorf("the server is unavailable: %s", bytes.TrimSpace(cause))
	}
	if err != nil {
		return trust.Plainly(err)
	}
	conn.SetReadLimit(int64(c.config.MessageBytes))
	read := clock.Start(clock.Real, func() { c.cancel(c.read(conn)) })
	if c.config.Timeout > 0 {
		go c.ping(conn)
	}
	// After a failed write, the reader still has to reach whatever the server said last.
	if c.write(conn) == nil {
		clock.Sleep(c.ctx, clock.Real, c.config.CloseAfter)
		_ = conn.Close(websocket.StatusNormalClosure, "")
	}
	<-read
	return conn.CloseNow()
}

func (c *Client) ping(conn *websocket.Conn) {
	for clock.Sleep(c.ctx, clock.Real, c.config.Timeout/pingsPerTimeout) {
		answered := c.limit()
		_ = conn.Ping(c.ctx) // the reader reports a failure
		answered()
	}
}

func (c *Client) read(conn *websocket.Conn) error {
	for {
		_, message, err := conn.Read(c.ctx)
		if closed, is := errors.AsType[websocket.CloseError](err); is && closed.Reason != "" {
			return errors.New(closed.Reason)
		}
		if err != nil {
			return err
		}
		select {
		case c.in <- message:
			c.config.Bell.Ring()
		case <-c.ctx.Done():
		}
	}
}

func (c *Client) write(conn *websocket.Conn) error {
	for {
		select {
		case message := <-c.out:
			if message == nil {
				return nil
			}
			if err := conn.Write(c.ctx, websocket.MessageBinary, message); err != nil {
				return err
			}
		case <-c.ctx.Done():
			return c.ctx.Err()
		}
	}
}

// Send is as in link.Conn.
func (c *Client) Send(_ uint8, mode link.Mode, message []byte) {
	select {
	case c.out <- bytes.Clone(message):
	default:
		if mode == link.Reliable {
			c.cancel(errors.New("the server does not read"))
		}
	}
}

// Poll hands the receiver what has arrived, and returns how many messages that was. Once the connection has ended, each
// call tells the receiver so.
func (c *Client) Poll(time.Duration) int {
	ended := context.Cause(c.ctx) // looked at first, so that all that came before the end is in the inbox
	n := len(c.in)
	for range n {
		c.receiver.Receive(<-c.in)
	}
	if ended != nil {
		c.receiver.Closed(ended.Error())
	}
	return n
}

// Close sends what is queued, and then ends the connection.
func (c *Client) Close(string) { c.Send(0, link.Reliable, nil) }

// Cut ends the connection at once.
func (c *Client) Cut() { c.cancel(nil) }

// Done is closed once the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.done }
