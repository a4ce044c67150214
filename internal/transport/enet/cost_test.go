package enet

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/deemster/deemster/internal/testkit/netsim"
	"github.com/deemster/deemster/internal/transport/link"
)

// tray is a perfect socket that allocates nothing once it is warm, which netsim's does.
type tray struct {
	addr    netip.AddrPort
	all     map[netip.AddrPort]*tray
	bytes   []byte
	letters []letter
}

type letter struct {
	from       netip.AddrPort
	start, end int
}

func (t *tray) Send(addr netip.AddrPort, datagram []byte) {
	to := t.all[addr]
	to.letters = append(to.letters, letter{t.addr, len(to.bytes), len(to.bytes) + len(datagram)})
	to.bytes = append(to.bytes, datagram...)
}

func (t *tray) Receive(take func(netip.AddrPort, []byte)) int {
	count := len(t.letters)
	for _, l := range t.letters {
		take(l.from, t.bytes[l.start:l.end])
	}
	t.letters, t.bytes = t.letters[:0], t.bytes[:0]
	return count
}

func (*tray) Flush()       {}
func (*tray) Close() error { return nil }

// crowd is a host and its clients on trays.
type crowd struct {
	door
	host     *Host
	clients  []*Client
	now      time.Duration
	received int
}

func newCrowd(size int) *crowd {
	c, all := &crowd{}, map[netip.AddrPort]*tray{}
	socket := func(addr netip.AddrPort) *tray {
		all[addr] = &tray{addr: addr, all: all}
		return all[addr]
	}
	count, config := func([]byte) { c.received++ }, testConfig()
	c.welcome = func(s *side) error {
		s.handle = count
		return nil
	}
	config.Limits.HalfOpen = size
	c.host = NewHost(socket(serverAddr), &c.door, config)
	for n := range size {
		c.clients = append(c.clients, Dial(socket(port(n)), serverAddr, 0, &side{handle: count}, config))
	}
	for c.host.Open() < size {
		c.step()
	}
	return c
}

func (c *crowd) step() {
	c.now += tick
	c.host.Poll(c.now)
	c.host.Flush(c.now)
	for _, client := range c.clients {
		client.Poll(c.now)
		client.Flush(c.now)
	}
}

func TestSteadyTrafficAllocatesNothing(t *testing.T) {
	c, message := newCrowd(4), make([]byte, 5000)
	var ends []link.Conn
	for i, s := range c.sides {
		ends = append(ends, s.Conn, c.clients[i])
	}
	second := func() {
		for range 20 {
			for _, end := range ends {
				for _, mode := range modes {
					end.Send(0, mode, message[:20])
					end.Send(0, mode, message[:end.Fit()])
					end.Send(0, mode, message)
				}
			}
			c.step()
		}
		for range 40 { // Long enough for pings.
			c.step()
		}
	}
	second()
	c.received = 0
	if allocs := testing.AllocsPerRun(10, second); allocs != 0 || c.received != 11*20*len(ends)*9 {
		t.Errorf("%v allocations for %d messages", allocs, c.received)
	}
}

func TestFullMessagesMakeRunsOfEqualDatagrams(t *testing.T) {
	r := newRig(t, testConfig())
	r.join(port(1))
	r.join(port(2))
	r.run(time.Second)
	var got []int
	r.net.Set(netsim.Conditions{Filter: func(d netsim.Datagram) bool {
		if d.From == serverAddr {
			got = append(got, int(d.To.Port()), len(d.Data))
		}
		return true
	}})
	for range 60 {
		for _, c := range r.clients {
			c.Send(0, link.Reliable, []byte("wants an ack"))
		}
		r.step()
		got = nil
		for _, mode := range []link.Mode{link.Ordered, link.Unordered, link.Ordered} {
			for _, s := range r.sides {
				s.Send(0, mode, make([]byte, s.Fit()))
			}
		}
		r.sides[1].Send(0, link.Ordered, make([]byte, 100))
		r.step()
		if len(got) != 16 || !slices.Equal(got[:7], []int{6001, 1200, 6001, 1200, 6001, 1200, 6001}) ||
			!slices.Equal(got[8:15], []int{6002, 1200, 6002, 1200, 6002, 1200, 6002}) {
			t.Fatalf("ports and sizes: %v", got)
		}
	}
}

func TestSparePagesAreGivenBack(t *testing.T) {
	r := newRig(t, testConfig())
	server, _ := r.join(clientAddr)
	server.Send(0, link.Reliable, make([]byte, 1<<20))
	r.run(3 * trimInterval)
	if kept := len(r.host.pool.free); kept > 2 {
		t.Errorf("kept %d pages", kept)
	}
}

// BenchmarkTick is 200 clients that get 10 KB and send an input. It includes the clients' own work.
func BenchmarkTick(b *testing.B) {
	c, message := newCrowd(200), make([]byte, 1188)
	b.ReportAllocs()
	for b.Loop() {
		for i, s := range c.sides {
			s.Send(0, link.Reliable, message[:500])
			for range 8 {
				s.Send(0, link.Ordered, message)
			}
			c.clients[i].Send(0, link.Unordered, message[:30])
		}
		c.step()
	}
}

// BenchmarkIdleFlush is a flush of 1,000 connections with nothing due.
func BenchmarkIdleFlush(b *testing.B) {
	c := newCrowd(1000)
	for b.Loop() {
		c.host.Flush(c.now)
	}
}
