package write

import (
	"context"
	"fmt"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
)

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
	return pp.pool.Outlast(ctx, pp.cluster, err, func() error { return t.Encode(ctx, draft, m) })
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
