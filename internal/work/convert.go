package work

import (
	"context"
	"fmt"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
)

// Decoder returns what converts a consumer's messages, or nil if they stay bytes or settings is nil.
func (p *Pool) Decoder(settings *commands.Consumer) (*schema.Decoder, error) {
	if settings == nil {
		return nil, nil
	}
	return p.schemas.Decoder(settings.Schemas)
}

// Nested says which parts of a message are JSON under these settings.
func Nested(s commands.Schemas) header.Nested {
	return header.Nested{Key: s.Key.Mode != "", Value: s.Value.Mode != "", Unsure: s.OnFailure == "bytes"}
}

// Encode converts m in place as -VHM and -KHM say, if they are given. It comes
// before Unit.Put, which takes bytes as they are. A registry's outage is an error at once.
func (t *Target) Encode(ctx context.Context, draft *schema.Draft, m *header.Message) error {
	if t.encoder == nil {
		return nil
	}
	var addressed header.Message
	if err := t.address(m, &addressed); err != nil {
		return err
	}
	if err := t.encoder.Encode(ctx, draft, addressed.Topic, &addressed); err != nil {
		return err
	}
	m.Key, m.Value, m.Headers = addressed.Key, addressed.Value, addressed.Headers
	return nil
}

// EncodePatiently is Encode for a caller that has no retries of its own.
func (t *Target) EncodePatiently(ctx context.Context, draft *schema.Draft, m *header.Message) error {
	err := t.Encode(ctx, draft, m)
	if err == nil {
		return nil
	}
	pp := t.route.producers
	return pp.pool.outlast(ctx, pp.cluster, err, func() error { return t.Encode(ctx, draft, m) })
}

// outlast tries again while a registry is away, for as long as it would wait for a broker.
func (p *Pool) outlast(ctx context.Context, c *cluster.Cluster, err error, attempt func() error) error {
	began := time.Now()
	for failures := 1; fault.Classify(err) == fault.Wait && time.Since(began) < c.Config().APITimeout; failures++ {
		if failures == 1 {
			p.log.Warn(fmt.Sprintf("trying again for up to %v: %v", c.Config().APITimeout, err))
		}
		if !cluster.Sleep(ctx, c.Backoff(failures, nil)) {
			return ctx.Err()
		}
		err = attempt()
	}
	return err
}

// encodingReader converts the messages of a PUT as they are read.
type encodingReader struct {
	MessageReader
	ctx    context.Context
	target *Target
	draft  schema.Draft
}

func (r *encodingReader) Read(m *header.Message) error {
	if err := r.MessageReader.Read(m); err != nil {
		return err
	}
	err := r.target.EncodePatiently(r.ctx, &r.draft, m)
	if fault.IsData(err) {
		return fmt.Errorf("%s: %w", r.Position(), err)
	}
	return err
}
