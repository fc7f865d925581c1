// Package wire is one connection to one broker: TLS, SASL, version
// negotiation, and requests whose replies come back in order.
package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/client/buffer"
	"kafka-adapter/security"
)

// Config is what all connections to one cluster share.
type Config struct {
	ClientID       string
	Credentials    *security.Credentials // nil for plaintext
	ConnectTimeout time.Duration         // TCP, TLS and SASL together
	RequestTimeout time.Duration
	SendBuffer     int // socket buffer sizes; 0 leaves them to the system
	ReceiveBuffer  int
	Trace          *slog.Logger
	Throttles      *Throttles // nil if nobody asks
	Silences       *Silences  // likewise
}

// Conn is a connection with one owner. The owner may pipeline, by calling Send
// from one goroutine and Receive from another. Any failure or cancellation
// closes the connection, so a late reply can never be taken for a later one.
type Conn struct {
	addr     string
	config   *Config
	tcp      net.Conn // closed directly, since closing TLS can block
	stream   net.Conn // tcp, or TLS on top of it
	reader   *bufio.Reader
	versions map[int16]versionRange

	lastID     int32
	unanswered sync.WaitGroup
	reauthAt   time.Time // zero when the session never expires

	closed     atomic.Bool
	mutedUntil atomic.Int64 // Unix nanoseconds; the broker reads nothing while it throttles us
}

// Addr returns the host:port that was dialled.
func (c *Conn) Addr() string { return c.addr }

// Close ends the connection and whatever waits on it. Any goroutine may call it.
func (c *Conn) Close() {
	if !c.closed.Swap(true) {
		_ = c.tcp.Close() // nothing is buffered on our side
	}
}

// Closed reports whether the connection has failed or was closed.
func (c *Conn) Closed() bool { return c.closed.Load() }

func (c *Conn) deadline(extra time.Duration) time.Time {
	start := time.Now()
	if muted := time.Unix(0, c.mutedUntil.Load()); muted.After(start) {
		start = muted
	}
	return start.Add(c.config.RequestTimeout + extra)
}

// write sends one whole request, size included.
func (c *Conn) write(ctx context.Context, parts ...[]byte) error {
	defer context.AfterFunc(ctx, c.Close)()
	if err := c.stream.SetWriteDeadline(c.deadline(0)); err != nil {
		return c.fail(ctx, err)
	}
	request := net.Buffers(parts)
	if _, err := request.WriteTo(c.stream); err != nil {
		return c.fail(ctx, err)
	}
	return nil
}

// read returns the next reply, with its size and correlation id in front.
func (c *Conn) read(ctx context.Context, id int32, wait time.Duration, limit int) (*buffer.Buffer, error) {
	defer context.AfterFunc(ctx, c.Close)()
	deadline := c.deadline(wait)
	if err := c.stream.SetReadDeadline(deadline); err != nil {
		return nil, c.fail(ctx, err)
	}
	c.config.Silences.await(c, deadline.Add(-c.config.RequestTimeout))
	start, err := c.reader.Peek(replyPrefix)
	c.config.Silences.settle(c, err == nil)
	if err != nil && !errors.Is(err, io.EOF) || len(start) == 0 {
		return nil, c.fail(ctx, err)
	}
	size, valid := checkPrefix(start, id, limit)
	if !valid {
		return nil, c.fail(ctx, &garbledError{start: string(start)})
	}
	reply, err := readSized(c.reader, size)
	if err != nil {
		return nil, c.fail(ctx, err)
	}
	return reply, nil
}

// readSized reads size bytes. The size is only the broker's claim, so room for
// a large reply is set aside once a sixteenth of it has come.
func readSized(from io.Reader, size int) (*buffer.Buffer, error) {
	const takenOnTrust = 1 << 20
	var head []byte
	if size > takenOnTrust {
		first, err := readSized(from, size/16)
		if err != nil {
			return nil, err
		}
		defer first.Release()
		head = first.Bytes
	}
	reply := buffer.Get(size)
	reply.Bytes = reply.Bytes[:size]
	if _, err := io.ReadFull(from, reply.Bytes[copy(reply.Bytes, head):]); err != nil {
		reply.Release()
		return nil, err
	}
	return reply, nil
}

// replyPrefix is the length of a reply's size and correlation id.
const replyPrefix = 8

// checkPrefix vets a reply's first bytes before any memory is set aside for it.
func checkPrefix(start []byte, id int32, limit int) (size int, valid bool) {
	if len(start) < replyPrefix {
		return 0, false
	}
	size = 4 + int(binary.BigEndian.Uint32(start))
	return size, size >= replyPrefix && size <= limit && int32(binary.BigEndian.Uint32(start[4:])) == id
}

// garbledError is a reply that does not start as the answer to our request.
type garbledError struct{ start string }

func (e *garbledError) Error() string {
	return fmt.Sprintf("the reply starts with %q, which is not a Kafka reply within the size limit", e.start)
}

func (c *Conn) fail(ctx context.Context, err error) error {
	c.Close()
	return linkError(ctx, c.addr, err)
}
