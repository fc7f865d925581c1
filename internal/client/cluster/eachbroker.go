package cluster

import (
	"context"

	"kafka-adapter/internal/client/wire"
)

// OnEachBroker runs ask on every broker in turn, for what each knows only a part of.
// After a failure it starts again, with the brokers that the cluster has by then.
func (c *Cluster) OnEachBroker(ctx context.Context, ask wire.Request) error {
	return c.Retry(ctx, func(ctx context.Context) error {
		if _, err := c.describe(ctx, []string{}, false); err != nil {
			return err
		}
		for _, addr := range c.advertised() {
			conn, err := c.Borrow(ctx, addr)
			if err == nil {
				err = c.use(ctx, conn, ask)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
