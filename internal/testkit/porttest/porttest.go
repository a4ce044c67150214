// Package porttest gives a test a port that stays its own while nothing listens there, as before a start or during a restart.
// One that the system has chosen could go to any other socket in that time.
package porttest

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"syscall"
	"testing"
)

// The ports are below those that the system hands out. A test holds one, against the tests of every process, by
// listening on the port that is count higher.
const first, count = 10_000, 11_000

// Address is [Reserve] for the length of a test.
func Address(t testing.TB) string {
	t.Helper()
	address, hold, err := Reserve()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { hold.Close() })
	return address
}

// Reserve returns an address on loopback that is free for TCP and UDP. It is the caller's until hold is closed.
func Reserve() (address string, hold io.Closer, err error) {
	const tries = 100
	for range tries {
		port := first + rand.IntN(count)
		hold, err = net.Listen("tcp", onLoopback(port+count))
		if err != nil {
			continue
		}
		if isFree(onLoopback(port)) {
			return onLoopback(port), hold, nil
		}
		hold.Close()
	}
	return "", nil, errors.Join(errors.New("no port is free"), err)
}

func onLoopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

func isFree(address string) bool {
	// A process that started meanwhile would keep the sockets open for a moment.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	stream, err := net.Listen("tcp", address)
	if err != nil {
		return false
	}
	defer stream.Close()
	datagrams, err := net.ListenPacket("udp", address)
	return err == nil && datagrams.Close() == nil
}
