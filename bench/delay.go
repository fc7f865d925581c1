package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/commands"
	"kafka-adapter/launcher"
)

const (
	delayWarmUp  = 1000
	delaySamples = 5000
)

// consumer calls arrived for each message of a topic, until ctx ends.
type consumer func(ctx context.Context, topic string, arrived func(value []byte)) error

// delays compares the time from a message's write to its map starting, at 1,000 a second.
func (r *rig) delays() {
	if !r.only.MatchString("Delay") {
		return
	}
	var ours, theirs [][]time.Duration
	for range r.runs {
		ours, theirs = append(ours, r.sampleDelays(r.watch)), append(theirs, r.sampleDelays(r.poll))
	}
	percentile := func(runs [][]time.Duration, percent int) float64 {
		return median(runs, func(sorted []time.Duration) float64 { return sorted[len(sorted)*percent/100].Seconds() * 1000 })
	}
	r.notes = append(r.notes, fmt.Sprintf("Delay from write to map at 1,000 a second: median %.2f ms and 99th percentile %.2f ms; for a bare kgo consumer, %.2f ms and %.2f ms.",
		percentile(ours, 50), percentile(ours, 99), percentile(theirs, 50), percentile(theirs, 99)))
}

func (r *rig) sampleDelays(consume consumer) []time.Duration {
	topic, start := r.topic(1), time.Now()
	defer r.drop(topic)
	ctx, cancel := context.WithTimeout(r.ctx, time.Minute)
	defer cancel()
	var delays []time.Duration
	ended := make(chan error, 1)
	go func() {
		ended <- consume(ctx, topic, func(value []byte) {
			if delays = append(delays, time.Since(start)-time.Duration(binary.BigEndian.Uint64(value))); len(delays) == delayWarmUp+delaySamples {
				cancel()
			}
		})
	}()

	producer := r.newClient(kgo.ProducerLinger(0), kgo.DefaultProduceTopic(topic))
	defer producer.Close()
	for i := range delayWarmUp + delaySamples {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Millisecond)))
		producer.Produce(r.ctx, &kgo.Record{Value: binary.BigEndian.AppendUint64(nil, uint64(time.Since(start)))}, nil)
	}
	check(<-ended)
	if len(delays) != delayWarmUp+delaySamples {
		check(fmt.Errorf("%d of %d messages arrived", len(delays), delayWarmUp+delaySamples))
	}
	return slices.Sorted(slices.Values(delays[delayWarmUp:]))
}

func (r *rig) watch(ctx context.Context, topic string, arrived func([]byte)) error {
	input, err := commands.ParseConsumer(fmt.Sprintf("-SRV %s -TP %s -GID %[2]s -AOR earliest", r.node.Addr(), topic), commands.Options{})
	if err != nil {
		return err
	}
	note := launcher.Func(input, func(_ context.Context, event *launcher.Event) error {
		arrived(event.Messages[0].Value)
		return nil
	})
	l, err := launcher.New(launcher.Options{Log: slog.New(slog.DiscardHandler)}, launcher.Watch{Name: "delay", Map: note})
	if err != nil {
		return err
	}
	return l.Run(ctx)
}

func (r *rig) poll(ctx context.Context, topic string, arrived func([]byte)) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.node.Addr()), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(record *kgo.Record) { arrived(record.Value) })
	}
	return nil
}
