package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"kafka-adapter/internal/fault"
)

// explainGreeting explains a failure of the first request on a connection.
func (c *Conn) explainGreeting(err error) error {
	var garbled *garbledError
	if errors.As(err, &garbled) {
		err := fmt.Errorf("%s is not a Kafka broker: it answered %q", c.addr, garbled.start)
		return fault.Hint(err, "check the port in -SRV, and -SP if the broker expects TLS")
	}
	return fault.Hint(err, "check that this is a Kafka port, and that -SP matches its listener")
}

// explainTLS explains a failed TLS handshake.
func (c *Conn) explainTLS(ctx context.Context, err error) error {
	var op *net.OpError
	if ctx.Err() != nil || errors.Is(err, io.EOF) || errors.As(err, &op) {
		return fault.Hint(c.fail(ctx, err), "check that this listener uses TLS, as -SP says")
	}
	return fmt.Errorf("%s: %w", c.addr, err)
}
