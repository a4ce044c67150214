//go:build unix

// Bots are cheap players for the benchmark, on the native protocol: bots [-delay D] PORT COUNT SEED SECONDS.
// Each has a socket of its own to 127.0.0.1, steers once a tick, and acknowledges as a real client does. The
// first is a real client, and the program fails if that misses more than 2% of the ticks. SIGUSR1 prints the
// totals of what they have received.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

const (
	tickRate = 30
	// The bots' frames are spread over this many moments of a tick, and each reads twice a tick.
	phases = 8
	// At most this many join at once.
	joining = 8
)

type totals struct {
	Ready   int `json:"ready"`
	Payload int `json:"payload"`
	Wire    int `json:"wire"`
	Packets int `json:"packets"`
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bots:", err)
		os.Exit(1)
	}
}

func run() error {
	delay := flag.Duration("delay", 0, "hold back what the bots send for this long, which adds to the round trip")
	flag.Parse()
	var port uint16
	var count, seconds int
	var seed uint64
	if _, err := fmt.Sscan(strings.Join(flag.Args(), " "), &port, &count, &seed, &seconds); err != nil {
		return errors.New("usage: bots [-delay D] PORT COUNT SEED SECONDS")
	}
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	server := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)

	var sums totals
	var bots []*bot
	ticker := time.NewTicker(time.Second / (tickRate * phases))
	defer ticker.Stop()
	for start, phase := time.Now(), 0; time.Since(start).Seconds() < float64(seconds); phase = (phase + 1) % phases {
		if len(bots) < count && len(bots)-sums.Ready < joining {
			b, err := newBot(server, *delay, &sums, rand.New(rand.NewPCG(seed, uint64(len(bots)))), len(bots) == 0)
			if err != nil {
				return err
			}
			bots = append(bots, b)
		}
		for i, b := range bots {
			if (i-phase)%(phases/2) == 0 {
				if err := b.frame(time.Since(start), i%phases == phase, sums.Ready == count); err != nil {
					return err
				}
			}
		}
		select {
		case <-asked:
			if err := json.NewEncoder(os.Stdout).Encode(sums); err != nil {
				return err
			}
		case <-ticker.C:
		}
	}
	return nil
}
