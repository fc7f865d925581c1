//go:build unix

package launcher_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestAMessageThatWaitsOrHangsCanBeShownAndSkipped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ stuck, input string }{
		"exits with 75":        {"exit 75", ""},
		"hangs":                {"sleep 600", ""},
		"in a logical message": {"exit 75", "-LMM -QTY 3"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := kafkatest.Shared(t)
			in, out, saved, group := b.Topic(t, 1), b.Topic(t, 1), b.Topic(t, 1), b.Name(t)
			b.Produce(t, kafkatest.Records(in, "stuck", "a", "b")...)
			input, err := commands.ParseConsumer("-SRV "+b.Addr()+" -TP "+in+" -GID "+group+" -AOR earliest "+c.input, commands.Options{})
			must(t, err)
			output, err := commands.ParseProducer("-SRV "+b.Addr()+" -TP "+out+" -TID "+group, commands.Options{})
			must(t, err)
			script := `if grep -q stuck; then ` + c.stuck + `; fi; printf done`
			program, err := launcher.Program(input, output, launcher.ProgramOptions{}, "sh", "-c", script)
			must(t, err)
			l, err := launcher.New(launcher.Options{Log: slog.New(slog.DiscardHandler)}, launcher.Watch{Name: "w", Map: program, ShutdownTimeout: time.Second})
			must(t, err)
			ctx, stop := context.WithCancel(kafkatest.Context(t))
			var running sync.WaitGroup
			running.Go(func() { _ = l.Run(ctx) })
			defer running.Wait()
			defer stop()

			var held *launcher.BlockedMessage
			kafkatest.Retry(t, "the message", func() (err error) { held, err = l.Blocked("w", in+":0-0"); return err })
			equal(t, "the message shown", []string{string(held.Message.Value)}, words("stuck"))
			if skipped, err := held.SkipTo(ctx, saved); !skipped {
				t.Fatalf("it was not skipped: %v", err)
			}
			kafkatest.Eventually(t, "the last offset", func() bool { return b.Committed(t, group, in)[0] == 3 })
			equal(t, "the saved messages", kafkatest.Values(b.ReadAll(t, saved)), words("stuck"))
			if got := kafkatest.Values(b.ReadAll(t, out)); len(got) == 0 || c.input == "" && len(got) != 2 {
				t.Errorf("the outputs are %q", got)
			}
			if _, err := held.Discard(ctx); err == nil || !strings.Contains(err.Error(), "it was skipped to "+saved) {
				t.Errorf("a second skip is told: %v", err)
			}
		})
	}
}
