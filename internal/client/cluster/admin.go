package cluster

import (
	"context"
	"net"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"kafka-adapter/internal/client/wire"
)

// Admin returns kafka-go's client on our connections. Its requests are sent
// once, to any broker, so it is not for those that need a leader or a coordinator.
func (c *Cluster) Admin() *kafka.Client {
	return &kafka.Client{Addr: kafka.TCP(c.config.Seeds...), Transport: c, Timeout: c.config.APITimeout}
}

// RoundTrip implements kafka.RoundTripper.
func (c *Cluster) RoundTrip(ctx context.Context, _ net.Addr, request kafka.Request) (response kafka.Response, err error) {
	err = c.OnAnyBroker(ctx, func(ctx context.Context, conn *wire.Conn) (err error) {
		response, err = wire.Ask[protocol.Message](ctx, conn, request)
		return err
	})
	return response, err
}
