// Package mockshop stands in for a payment service. It takes no money, and forgets its orders when it stops.
package mockshop

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

const gemsInPack, mostOrders, longestOrder = 50, 100_000, 64

// Shop is a running one.
type Shop struct {
	// URL is where a game's server asks whether an order is paid.
	URL    string
	server *http.Server

	mu sync.Mutex
	// sold has the gems of each order that is paid.
	sold map[string]int
}

// Start has a shop listen on loopback.
func Start() (*Shop, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Shop{URL: "http://" + listener.Addr().String(), sold: map[string]int{}}
	s.server = &http.Server{Handler: http.HandlerFunc(s.verify), ReadHeaderTimeout: time.Second}
	go func() { _ = s.server.Serve(listener) }() // which ends only with Close
	return s, nil
}

// Close stops it.
func (s *Shop) Close() error { return s.server.Close() }

// Pay is the shop's checkout. It takes ?order=, and charges for each order once.
func (s *Shop) Pay(w http.ResponseWriter, r *http.Request) {
	order := r.URL.Query().Get("order")
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case order == "" || len(order) > longestOrder:
		http.Error(w, "that is no order", http.StatusBadRequest)
	case len(s.sold) >= mostOrders:
		http.Error(w, "sold out", http.StatusServiceUnavailable)
	default:
		s.sold[strings.Clone(order)] = gemsInPack // or it would keep the whole URL
	}
}

func (s *Shop) verify(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(w, `{"gems": %d}`, s.sold[r.URL.Query().Get("order")])
}
