package cluster_test

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// aliasOf returns another address for a broker, as a load balancer has.
func aliasOf(t *testing.T, broker *stub) string {
	t.Helper()
	listener := listen(t, "127.0.0.1:0")
	go accept(listener, broker.serve)
	return listener.Addr().String()
}

func TestALeaderThatIsAwayBehindAnAliasIsAwaited(t *testing.T) {
	t.Parallel()
	for name, count := range map[string]int{"the only broker": 1, "one of two": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			brokers := stubs(t, count)
			leader, c := brokers[0], connect(t, aliasOf(t, brokers[count-1]))
			tell(brokers, 1, 0)
			orders(t, c)
			leader.change(func() { leader.down = true })
			// The outage must outlast the 4 s after which a wrong address is given up.
			for since := time.Now(); time.Since(since) < 4500*time.Millisecond; time.Sleep(250 * time.Millisecond) {
				if _, err := c.BorrowBroker(t.Context(), 0); !wire.Retriable(err) || strings.Contains(fault.HintOf(err), "advertised") {
					t.Fatalf("after %v: got %v, want another try and no blame", time.Since(since), err)
				}
			}
			leader.change(func() { leader.down = false })
			conn, err := c.BorrowBroker(t.Context(), 0)
			if err != nil {
				t.Fatal(err)
			}
			c.Return(conn)
		})
	}
}

func TestAWrongAdvertisedAddressEndsTheRetries(t *testing.T) {
	t.Parallel()
	brokers := stubs(t, 2)
	seed, wrong := brokers[0], brokers[1]
	seed.change(func() { seed.brokers = []*stub{wrong} })
	wrong.change(func() { wrong.down = true })
	tell(brokers, 1, 0)
	c := connect(t, seed.addr())
	orders(t, c)
	err := c.Retry(t.Context(), func(ctx context.Context) error {
		_, err := c.BorrowBroker(ctx, 0)
		return err
	})
	if !strings.Contains(fault.HintOf(err), "advertised.listeners") || strings.Contains(err.Error(), "out of time") {
		t.Errorf("got %v, want advertised.listeners blamed before the time is up", err)
	}
}

// It replaces the process's resolver, so it does not run in parallel.
func TestEveryAddressOfANameIsTried(t *testing.T) {
	system := net.DefaultResolver
	defer func() { net.DefaultResolver = system }()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answerDNS(server, net.IP{127, 0, 0, 2}, net.IP{127, 0, 0, 1})
		return client, nil
	}}
	for name, serve := range map[string]func(net.Conn){
		"the first hangs up":  func(net.Conn) {},
		"the first is silent": func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) },
	} {
		t.Run(name, func(t *testing.T) {
			_, port, _ := net.SplitHostPort(stubs(t, 1)[0].addr())
			first, err := net.Listen("tcp", "127.0.0.2:"+port)
			if err != nil {
				t.Skip("no second loopback address:", err)
			}
			t.Cleanup(func() { _ = first.Close() })
			go accept(first, serve)
			if _, err := connect(t, "kafka.test:"+port).ID(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}

// answerDNS answers one query on a stream (RFC 1035): with the addresses if it is of type A, and else with none.
func answerDNS(conn net.Conn, addresses ...net.IP) {
	defer func() { _ = conn.Close() }()
	query := make([]byte, 512)
	if _, err := conn.Read(query); err != nil {
		return
	}
	const header = 2 + 12
	end := header + strings.IndexByte(string(query[header:]), 0) + 5
	reply := query[:end]
	if binary.BigEndian.Uint16(reply[end-4:]) != 1 {
		addresses = nil
	}
	copy(reply[4:], []byte{0x85, 0x80, 0, 1, 0, byte(len(addresses)), 0, 0, 0, 0})
	for _, address := range addresses {
		reply = append(append(reply, 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4), address...)
	}
	binary.BigEndian.PutUint16(reply, uint16(len(reply)-2))
	_, _ = conn.Write(reply)
}
