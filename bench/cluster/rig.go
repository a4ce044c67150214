//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deemster/deemster/bench/internal/child"
	"github.com/deemster/deemster/bench/internal/errand"
	"github.com/deemster/deemster/internal/testkit/porttest"
	"github.com/deemster/deemster/internal/testkit/storetest"
	"github.com/deemster/deemster/internal/testkit/tcpproxy"
)

const (
	machinesOfEach = 3
	tickRate       = 30
)

// report is what a child tells: where it listens, that it has drained, or its counts.
type report struct {
	Address, Route string
	Drained        bool
	Messages       *messages
}

// messages counts what servers have sent to a NATS node, and what it has delivered to them.
type messages struct{ Sent, Delivered int64 }

// A machine is the place of a server or of a NATS node, with one process after another.
type machine struct {
	label string
	// server is nil for a node, and node for a server.
	server *serverSetup
	node   *nodeSetup

	process *child.Process[report] // nil while there is none
	lives   int
	// up says that the process listens, and ending that it has been told to end.
	up, ending bool
	drained    bool
	messages   *messages
	// The machine is cut off from these.
	noNATS, noStore bool
}

// A wire is all that one machine sends to another. To is nil for PostgreSQL.
type wire struct {
	*tcpproxy.Proxy
	from, to *machine
}

// A rig is the cluster.
type rig struct {
	servers, nodes []*machine
	wires          []wire
	ports          []io.Closer
	nowhere        *tcpproxy.Proxy
	shop           *errand.Shop
	// database is PostgreSQL's address with no proxy.
	database, folder string
}

// startRig starts the processes, and does not wait for them. Close the rig even after an error.
func startRig(o options) (r *rig, err error) {
	r = &rig{shop: errand.OpenShop()}
	r.folder, err = os.MkdirTemp("", "deemster-cluster-")
	if err != nil {
		return r, err
	}
	r.nowhere, err = tcpproxy.Listen("tcp", "")
	if err != nil {
		return r, err
	}
	for i := range machinesOfEach {
		address, hold, err := porttest.Reserve() // since each process of a machine takes the same port
		if err != nil {
			return r, err
		}
		r.ports = append(r.ports, hold)
		label := fmt.Sprint("nats", i+1)
		r.nodes = append(r.nodes, &machine{label: label, node: &nodeSetup{Name: label, Folder: filepath.Join(r.folder, label), Nowhere: r.nowhere.Host()}})
		r.servers = append(r.servers, &machine{label: fmt.Sprint("server", i+1), server: &serverSetup{
			Listen: address, Shop: r.shop.URL, Plant: o.plant, Lease: o.lease, TickRate: tickRate, Logs: o.logs,
		}})
	}
	for _, m := range r.nodes {
		m.node.Routes, err = r.wireToNodes(m)
		if err != nil {
			return r, err
		}
		if err := m.start(); err != nil {
			return r, err
		}
	}
	r.database, err = storetest.NewDatabase()
	if err != nil {
		return r, err
	}
	for _, m := range r.servers {
		hosts, err := r.wireToNodes(m)
		if err != nil {
			return r, err
		}
		proxy, err := storetest.StartProxy(r.database)
		if err != nil {
			return r, err
		}
		r.wires = append(r.wires, wire{proxy.Proxy, m, nil})
		m.server.NATS, m.server.Store = "nats://"+strings.Join(hosts, ",nats://"), proxy.Address
	}
	return r, nil
}

// wireToNodes makes proxies that lead nowhere until their nodes say where they listen.
func (r *rig) wireToNodes(from *machine) (hosts []string, err error) {
	for _, to := range r.nodes {
		if to != from {
			proxy, err := tcpproxy.Listen("tcp", "")
			if err != nil {
				return nil, err
			}
			r.wires, hosts = append(r.wires, wire{proxy, from, to}), append(hosts, proxy.Host())
		}
	}
	return hosts, nil
}

func (r *rig) machines() []*machine { return slices.Concat(r.nodes, r.servers) }

func allUp(machines []*machine) bool {
	return !slices.ContainsFunc(machines, func(m *machine) bool { return !m.up })
}

func (r *rig) close() {
	for _, m := range r.machines() {
		m.kill()
	}
	for _, w := range r.wires {
		w.Close()
	}
	for _, hold := range r.ports {
		hold.Close()
	}
	if r.nowhere != nil {
		r.nowhere.Close()
	}
	r.shop.Close()
	_ = os.RemoveAll(r.folder)
}

func (m *machine) start() (err error) {
	m.lives++
	m.ending, m.drained = false, false
	if m.node != nil {
		m.process, err = child.Start[report]("nats", m.node)
		return err
	}
	m.server.Name = fmt.Sprint(m.label, ".", m.lives)
	m.process, err = child.Start[report]("server", m.server)
	return err
}

func (m *machine) kill() {
	if m.process != nil {
		m.process.Stop()
	}
	m.process, m.up = nil, false
}

// rewire stalls the wires of the machines that are cut off, and no others.
func (r *rig) rewire() {
	for _, w := range r.wires {
		if w.to == nil && w.from.noStore || w.to != nil && (w.from.noNATS || w.to.noNATS) {
			w.Stall()
		} else {
			w.Restore()
		}
	}
}

// attend reads the children's reports.
func (r *rig) attend() (err error) {
	for _, m := range r.machines() {
		if m.process == nil {
			continue
		}
		select {
		case told, alive := <-m.process.Reports:
			if alive {
				r.heard(m, told)
				continue
			}
			m.process, m.up = nil, false
			if !m.ending || !m.drained {
				err = errors.Join(err, fmt.Errorf("%s has failed", m.label))
			}
		default:
		}
	}
	return err
}

func (r *rig) heard(m *machine, told report) {
	m.drained, m.messages = told.Drained, told.Messages
	if told.Address == "" {
		return
	}
	m.up = true
	for _, w := range r.wires {
		if w.to == m && w.from.node != nil {
			w.Redirect(told.Route)
		} else if w.to == m {
			w.Redirect(told.Address)
		}
	}
}

// serverNamed is nil if that process has been replaced.
func (r *rig) serverNamed(name string) *machine {
	for _, m := range r.servers {
		if m.server.Name == name {
			return m
		}
	}
	return nil
}
