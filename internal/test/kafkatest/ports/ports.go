// Package ports hands out loopback ports for servers that stop and come back.
//
// The ports lie below the range from which the system numbers outgoing
// connections and listeners on port 0, so neither takes one while its server is away.
package ports

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

const first, count = 10000, 22000

// Each process counts on from a place of its own, and so never repeats a port.
var (
	start = rand.Int64N(count)
	taken atomic.Int64
)

// Listen listens on a free port.
func Listen() (listener net.Listener, err error) {
	for range 100 {
		port := first + (start+taken.Add(1))%count
		if listener, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			return listener, nil
		}
	}
	return nil, fmt.Errorf("no free port on loopback: %w", err)
}

// Free returns a host and port on which nothing listens, for a child process to take.
func Free() (string, error) {
	listener, err := Listen()
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
