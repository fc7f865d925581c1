package judge

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/chaos/message"
)

// Feeder fills the input topic with plain messages, and among them
// transactions that commit and abort in turn. It keeps no record of them:
// the input is whatever the topic holds in the end.
type Feeder struct {
	Judge *Judge
	Topic string
	Pace  message.Pace

	stored atomic.Int64
}

const (
	plainWriter, transactionalWriter = 0, 1
	// writeTime bounds the last write, and one that meets a frozen broker.
	writeTime = 15 * time.Second
	// transactionalShare is how many plain messages come to one in a transaction.
	transactionalShare = 10
)

// Stored returns how many plain messages have been acknowledged.
func (f *Feeder) Stored() int64 { return f.stored.Load() }

// Run feeds until ctx ends, and returns when nothing more can arrive.
func (f *Feeder) Run(ctx context.Context) error {
	done := make(chan error)
	go func() { done <- f.feedTransactions(ctx) }()
	return errors.Join(f.feedPlain(ctx, plainWriter), <-done)
}

func (f *Feeder) feedPlain(ctx context.Context, writer int) error {
	client, err := f.Judge.client(kgo.MaxBufferedRecords(1 << 20))
	if err != nil {
		return err
	}
	defer client.Close()
	for sent := int64(0); ctx.Err() == nil; {
		count := f.Pace.Next(ctx, sent)
		for _, r := range f.records(message.First(writer)+message.ID(sent), count) {
			client.Produce(context.WithoutCancel(ctx), r, func(_ *kgo.Record, err error) {
				if err == nil {
					f.stored.Add(1)
				}
			})
		}
		sent += count
	}
	last, cancel := context.WithTimeout(context.Background(), 8*writeTime)
	defer cancel()
	return client.Flush(last)
}

func (f *Feeder) feedTransactions(ctx context.Context) error {
	pace := message.Pace{Start: f.Pace.Start, PerSecond: f.Pace.PerSecond / transactionalShare}
	var sent int64
	for ctx.Err() == nil {
		client, err := f.Judge.client(kgo.TransactionalID("feeder"), kgo.TransactionTimeout(5*time.Second))
		if err != nil {
			return err
		}
		// After a failure, the next client's first request ends what this one left open.
		for end := kgo.TryAbort; err == nil && ctx.Err() == nil; end = !end {
			count := pace.Next(ctx, sent)
			err = transact(client, f.records(message.First(transactionalWriter)+message.ID(sent), count), end)
			sent += count
		}
		client.Close()
	}
	return nil
}

func transact(client *kgo.Client, records []*kgo.Record, end kgo.TransactionEndTry) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTime)
	defer cancel()
	if err := client.BeginTransaction(); err != nil {
		return err
	}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}
	return client.EndTransaction(ctx, end)
}

func (f *Feeder) records(first message.ID, count int64) []*kgo.Record {
	records := make([]*kgo.Record, count)
	for i := range records {
		id := first + message.ID(i)
		records[i] = &kgo.Record{Topic: f.Topic, Key: id.Key(), Value: id.Value()}
	}
	return records
}
