package catchup

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/produce"
)

// Create makes the control topic, unless it is there. The watch does so when
// it starts, so that producers are already listening when a switch comes.
func (s *Set) Create(ctx context.Context) error {
	return s.cluster.CreateCompacted(ctx, s.control.Topic)
}

// Switch makes topic the active one. It is one record, so it happens whole or not at all.
func (s *Set) Switch(ctx context.Context, topic string) error {
	record := Record{Version: version, Active: topic, Switches: s.Current().Switches + 1, Since: time.Now().UTC().Truncate(time.Millisecond)}
	value, err := json.Marshal(record)
	if err != nil {
		return err
	}
	timeout := s.cluster.Config().APITimeout
	producer := produce.New(s.cluster, produce.Config{
		Acks: -1, Idempotent: true, Retries: -1, Timeout: timeout, MaxBlock: timeout, Memory: 1 << 20, MaxInFlight: 1,
	})
	defer producer.Close()
	if err := producer.Begin(ctx, func(produce.Result) {}); err != nil {
		return err
	}
	err = producer.Send(ctx, &header.Message{Topic: s.control.Topic, Key: []byte(s.name), Value: value}, 0)
	if err = cmp.Or(producer.Flush(ctx), err); err == nil {
		s.adopt(record) // or the next check might come before the record is read back
	}
	return err
}
