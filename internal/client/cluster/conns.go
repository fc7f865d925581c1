package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/wire"
)

const (
	maxIdleConns = 4
	// maxIdleTime is below the idle limits of brokers and of the usual load balancers.
	maxIdleTime = 3 * time.Minute
)

type idleConn struct {
	conn  *wire.Conn
	since time.Time
}

// Borrow returns a connection for the caller alone, so that a request that
// waits (a fetch, a JoinGroup) holds up no other. Hand it back with Return.
func (c *Cluster) Borrow(ctx context.Context, addr string) (*wire.Conn, error) {
	started := time.Now()
	conn, err := c.connect(ctx, addr)
	if wire.IsLink(err) {
		err = c.explainAdvertised(ctx, err, started)
	}
	return conn, err
}

// connect is Borrow without the search for a failure's cause.
func (c *Cluster) connect(ctx context.Context, addr string) (*wire.Conn, error) {
	if conn := c.takeIdle(addr); conn != nil {
		return conn, nil
	}
	conn, err := wire.Dial(ctx, &c.config.Config, addr)
	if err != nil && ctx.Err() == nil {
		c.Trace().Warn("cannot connect", "broker", addr, "error", err)
	}
	if !wire.IsLink(err) {
		c.mu.Lock()
		c.reached[addr] = true
		c.mu.Unlock()
	}
	return conn, err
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
func (c *Cluster) use(ctx context.Context, conn *wire.Conn, ask wire.Request) error {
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
