package conn

import (
	"context"
	"fmt"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/wait"
)

// Decoder returns what converts a consumer's messages, or nil if they stay bytes or settings is nil.
func (p *Pool) Decoder(settings *commands.Consumer) (*schema.Decoder, error) {
	if settings == nil {
		return nil, nil
	}
	return p.Schemas.Decoder(settings.Schemas)
}

// Outlast tries again while the schema registry is unreachable, for as long as the same settings would wait for a
// broker.
func (p *Pool) Outlast(ctx context.Context, c *cluster.Cluster, err error, attempt func() error) error {
	began := time.Now()
	for failures := 1; fault.Classify(err) == fault.Wait && time.Since(began) < c.Config().APITimeout; failures++ {
		if failures == 1 {
			p.Log.Warn(fmt.Sprintf("trying again for up to %v: %v", c.Config().APITimeout, err))
		}
		if !wait.Sleep(ctx, c.Backoff(failures, nil)) {
			return ctx.Err()
		}
		err = attempt()
	}
	return err
}
