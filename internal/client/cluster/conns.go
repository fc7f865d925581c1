package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

const (
	maxIdleConns = 4
	// maxIdleTime is below the idle limits of brokers and of the usual load balancers.
	maxIdleTime = 3 * time.Minute
	// advertisedGrace is how long we dial advertised addresses of which none has ever answered.
	advertisedGrace = 4 * time.Second
)

type idleConn struct {
	conn  *wire.Conn
	since time.Time
}

// Borrow returns a connection for the caller alone, so that a request that
// waits (a fetch, a JoinGroup) holds up no other. Hand it back with Return.
func (c *Cluster) Borrow(ctx context.Context, addr string) (*wire.Conn, error) {
	if conn := c.takeIdle(addr); conn != nil {
		return conn, nil
	}
	started := time.Now()
	conn, err := wire.Dial(ctx, &c.config.Config, addr)
	if err != nil && ctx.Err() == nil {
		c.Trace().Warn("cannot connect", "broker", addr, "error", err)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.reached[addr] = true
		return conn, nil
	}
	return nil, c.explainAdvertised(err, started)
}

// BorrowBroker is Borrow for the broker with the given id.
func (c *Cluster) BorrowBroker(ctx context.Context, id int32) (*wire.Conn, error) {
	c.mu.Lock()
	addr, known := c.brokers[id]
	c.mu.Unlock()
	if !known {
		return nil, fmt.Errorf("broker %d: %w", id, wire.Code(int16(kafka.BrokerNotAvailable)))
	}
	return c.Borrow(ctx, addr)
}

// explainAdvertised tells a wrong advertised.listeners, which no wait will
// cure, from a broker that is away.
func (c *Cluster) explainAdvertised(err error, started time.Time) error {
	if len(c.brokers) == 0 || !wire.IsLink(err) {
		return err
	}
	for _, addr := range c.brokers {
		if c.reached[addr] {
			return err
		}
	}
	if c.failingSince.IsZero() {
		c.failingSince = started
	}
	err = fault.Hint(fmt.Errorf("the cluster advertises an address that cannot be reached: %w", err),
		"make that address reachable from here, or correct the broker's advertised.listeners")
	if time.Since(c.failingSince) > advertisedGrace {
		return wire.Final(err)
	}
	return err
}

func (c *Cluster) takeIdle(addr string) *wire.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	conns := c.idle[addr]
	if len(conns) == 0 {
		return nil
	}
	newest := conns[len(conns)-1]
	if time.Since(newest.since) > maxIdleTime {
		c.dropIdle(addr)
		return nil
	}
	c.idle[addr] = conns[:len(conns)-1]
	return newest.conn
}

// Return takes back a borrowed connection on which no reply is outstanding.
func (c *Cluster) Return(conn *wire.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	addr := conn.Addr()
	if c.closed || conn.Closed() || len(c.idle[addr]) >= maxIdleConns {
		conn.Close()
		return
	}
	c.idle[addr] = append(c.idle[addr], idleConn{conn: conn, since: time.Now()})
}

// Discard closes a connection that failed, and the idle ones to the same
// broker, which whatever broke it has most likely broken too.
func (c *Cluster) Discard(conn *wire.Conn) {
	conn.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropIdle(conn.Addr())
}

// use runs ask on a borrowed connection and hands that back.
func (c *Cluster) use(ctx context.Context, conn *wire.Conn, ask Request) error {
	err := ask(ctx, conn)
	if conn.Closed() && ctx.Err() == nil {
		c.Discard(conn)
	} else {
		c.Return(conn)
	}
	return err
}

func (c *Cluster) dropIdle(addr string) {
	for _, idle := range c.idle[addr] {
		idle.conn.Close()
	}
	delete(c.idle, addr)
}

// Close closes the idle connections, and the borrowed ones as they come back.
func (c *Cluster) Close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.CloseIdle()
}

// CloseIdle closes the connections that nobody has borrowed. The next request dials again.
func (c *Cluster) CloseIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for addr := range c.idle {
		c.dropIdle(addr)
	}
}
