package launcher_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestAMessageWhoseOutputIsRefusedCanBeSkipped(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	in, out, saved, group := b.Topic(t, 1), b.Topic(t, 1, "max.message.bytes=1000"), b.Topic(t, 1), b.Name(t)
	b.Produce(t, kafkatest.Records(in, "a", "large", "b", "large", "c")...)
	input, err := commands.ParseConsumer("-SRV "+b.Addr()+" -TP "+in+" -GID "+group+" -AOR earliest", commands.Options{})
	must(t, err)
	output, err := commands.ParseProducer("-SRV "+b.Addr()+" -TP "+out+" -TID "+group, commands.Options{})
	must(t, err)
	inflate := func(_ context.Context, e *launcher.Event) error {
		value := slices.Clone(e.Messages[0].Value)
		for len(value) > 1 && len(value) < 5000 {
			value = append(value, rand.Text()...)
		}
		return e.Put(0, header.Message{Value: value})
	}
	l, err := launcher.New(launcher.Options{Log: slog.New(slog.DiscardHandler)},
		launcher.Watch{Name: "w", Map: launcher.Func(input, inflate, output), Retry: launcher.Retry{Backoff: time.Hour}})
	must(t, err)
	ctx, stop := context.WithCancel(kafkatest.Context(t))
	var running sync.WaitGroup
	running.Go(func() { _ = l.Run(ctx) })
	defer running.Wait()
	defer stop()

	for _, place := range []string{in + ":0-1", in + ":0-3"} {
		var blocked *launcher.BlockedMessage
		kafkatest.Retry(t, place, func() (err error) { blocked, err = l.Blocked("w", place); return err })
		skip := blocked.Discard
		if blocked.Message.Offset == 1 {
			skip = func(ctx context.Context) (bool, error) { return blocked.SkipTo(ctx, saved) }
		}
		if skipped, err := skip(ctx); !skipped {
			t.Fatalf("%s was not skipped: %v", place, err)
		}
	}
	kafkatest.Eventually(t, "the last offset", func() bool { return b.Committed(t, group, in)[0] == 5 })
	got := slices.Concat(kafkatest.Values(b.ReadAll(t, out)), kafkatest.Values(b.ReadAll(t, saved)))
	if !slices.Equal(got, []string{"a", "b", "c", "large"}) || l.Status().Watches[0].State != launcher.StateRunning {
		t.Errorf("the topics hold %q, and the watch is %s", got, l.Status().Watches[0].State)
	}
}
