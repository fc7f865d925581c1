package lookup_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/lookup"
	"kafka-adapter/internal/work"
)

// quietTopic stands in for a topic of one key, "a". Nothing new ever reaches its reader.
type quietTopic struct {
	outdated  int // how many readings end with card.ErrOutdated
	behind    atomic.Bool
	compacted atomic.Bool // the key and its tombstone are gone
}

func (*quietTopic) Traits() card.Traits                                    { return card.Traits{Patience: time.Minute} }
func (*quietTopic) Check(context.Context, *card.Env) error                 { return nil }
func (q *quietTopic) Follow(context.Context, *card.Env) (card.Tail, error) { return q, nil }
func (*quietTopic) Ends(context.Context) (work.Offsets, error)             { return work.Offsets{}, nil }
func (q *quietTopic) Reached(work.Offsets) bool                            { return !q.behind.Load() }
func (*quietTopic) Obstacle(work.Offsets) error                            { return nil }
func (*quietTopic) Close()                                                 {}

func (q *quietTopic) CatchUp(_ context.Context, visit func(*header.Message) error) error {
	if q.outdated > 0 {
		q.outdated--
		return card.ErrOutdated
	}
	if q.compacted.Load() {
		return nil
	}
	return visit(&header.Message{Key: []byte("a"), Value: []byte("1")})
}

func (*quietTopic) Read(ctx context.Context, _ func(*header.Message) error) error {
	<-ctx.Done()
	return ctx.Err()
}

func follow(t *testing.T, topic *quietTopic) (*lookup.Tables, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.map.yaml")
	text := `
inputs:
  - {name: order, file: "-", format: text}
  - {name: customers, kafka: -SRV localhost -TP customers, format: json, index: $key, follow: true}
outputs:
  - {file: "-", format: json, rule: "customers[order.value]"}`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	m, err := mapping.Load(path, mapping.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	m.Inputs[1].Card = topic
	tables, err := lookup.Open(t.Context(), &card.Env{Log: slog.New(slog.DiscardHandler)}, m.Inputs[1:])
	t.Cleanup(func() { _ = tables.Close() })
	return tables, err
}

func countKeys(t *testing.T, tables *lookup.Tables) int {
	t.Helper()
	burst := &card.Burst{Context: t.Context(), Fetched: time.Now()}
	time.Sleep(time.Millisecond) // a check must begin later than that, also on a fake clock
	count := tables.View(burst).Value(0).Entries().Len()
	if burst.Spoiled != nil {
		t.Fatal(burst.Spoiled)
	}
	return count
}

func TestATableThatWasLongBehindIsReadAgain(t *testing.T) {
	for behind, want := range map[time.Duration]int{time.Minute: 1, time.Hour: 0} {
		synctest.Test(t, func(t *testing.T) {
			topic := &quietTopic{}
			tables, err := follow(t, topic)
			if err != nil {
				t.Fatal(err)
			}
			topic.compacted.Store(true) // only a new reading shows it
			time.Sleep(time.Hour)
			topic.behind.Store(true)
			time.Sleep(behind)
			topic.behind.Store(false)
			if got := countKeys(t, tables); got != want {
				t.Errorf("after %v behind, the table has %d keys, want %d", behind, got, want)
			}
		})
	}
}

func TestAnOutdatedFirstReadingIsRepeated(t *testing.T) {
	tables, err := follow(t, &quietTopic{outdated: 2})
	if err != nil {
		t.Fatal(err)
	}
	if got := countKeys(t, tables); got != 1 {
		t.Errorf("the table has %d keys, want 1", got)
	}
	if _, err := follow(t, &quietTopic{outdated: 1000}); !errors.Is(err, card.ErrOutdated) {
		t.Errorf("a table that is always outdated gave %v", err)
	}
}
