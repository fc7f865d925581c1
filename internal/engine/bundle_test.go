package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/cardtest"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

const (
	poison     = "poison"
	mostOfLine = 3 // records
)

// eagerOutput is like Kafka without a transaction: a record is stored as it is written, and stays if the commit fails.
// It is also the map and the error topic. Each word of a message becomes a record.
type eagerOutput struct {
	random  *rand.Rand
	stored  map[work.Partition][]string
	batch   *work.Batch
	stopped error
	// failedBundles counts the commits that failed inside a bundle.
	failedBundles int
}

func (o *eagerOutput) Burst(_ context.Context, u *work.Unit, messages []header.Message) error {
	m := &messages[0]
	if m.Offset%100 == 0 {
		time.Sleep(4 * time.Second) // so that the time without bundles ends now and then
	}
	for word := range strings.FieldsSeq(string(m.Value)) {
		if err := u.Write(o, work.Partition{}, []byte(word)); err != nil {
			return err
		}
	}
	return nil
}

func (o *eagerOutput) SetAside(u *work.Unit, messages []header.Message, _ error, _ int) error {
	return u.Write(o, work.Partition{}, fmt.Append(nil, "aside-", messages[0].Offset))
}

func (o *eagerOutput) Output() work.Output { return o }
func (*eagerOutput) Key() string           { return "eager" }
func (*eagerOutput) TakesBundles()         {}
func (*eagerOutput) Stage() work.Stage     { return work.Sent }

func (o *eagerOutput) Begin(_ context.Context, b *work.Batch) (work.Tx, error) {
	o.batch, o.stopped = b, nil
	return o, nil
}

func (o *eagerOutput) Write(_ context.Context, r *work.Record) error {
	switch {
	case o.stopped != nil:
		return nil
	case string(r.Data) == poison:
		o.stopped = fault.New(fault.BadOutput, "refused")
		o.batch.Refuse(r.Unit, o.stopped)
	case o.random.IntN(1500) == 0:
		o.stopped = errOutage
	default:
		o.stored[r.Origin] = append(o.stored[r.Origin], string(r.Data))
		o.batch.Stored(func(yield func(int, int) bool) { yield(r.Unit, r.Number) })
	}
	if o.stopped != nil && r.Number >= mostOfLine {
		o.failedBundles++
	}
	return nil
}

func (o *eagerOutput) Prepare(context.Context) error            { return o.stopped }
func (*eagerOutput) Publish(context.Context) error              { return nil }
func (*eagerOutput) Abort(_ context.Context, cause error) error { return cause }
func (*eagerOutput) Settle(_ bool, outcome error) error         { return outcome }

// appendLines fills a partition, and returns the records that must come of it.
func appendLines(log *cardtest.Log, p work.Partition, count int, random *rand.Rand) (want []string) {
	for offset := range count {
		var words []string
		for n := range random.IntN(mostOfLine) {
			words = append(words, fmt.Sprint(offset, "-", n))
		}
		want = append(want, words...)
		if random.IntN(1500) == 0 {
			words = append(words, poison)
			want = append(want, fmt.Sprint("aside-", offset))
		}
		log.Append(p, nil, []byte(strings.Join(words, " ")))
	}
	return want
}

func TestACommitThatFailsInsideABundleBlamesOneEventAndDoublesNothing(t *testing.T) {
	const count = 2000
	failedBundles := 0
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			out := &eagerOutput{random: rand.New(rand.NewPCG(seed, 0)), stored: map[work.Partition][]string{}}
			var log cardtest.Log
			want := map[work.Partition][]string{}
			for index := range int32(2) {
				p := work.Partition{Topic: "in", Index: index}
				want[p] = appendLines(&log, p, count, out.random)
			}
			tally, stop := new(engine.Tally), make(chan struct{})
			en := engine.New(t.Context(), engine.Config{
				Map: out, Errors: out, Attempts: 1, CommitInterval: time.Second, Pace: new(engine.Pace), Tally: tally,
			}, log.Open())
			time.AfterFunc(time.Hour, func() { close(stop) })
			if err := en.Run(stop); err != nil {
				t.Error(err)
			}
			en.Close()
			if diff := cmp.Diff(want, out.stored); diff != "" {
				t.Errorf("seed %d (-want +got):\n%s", seed, diff)
			}
			if counts := tally.Counts(); counts.Messages != 2*count || counts.Events != 2*count {
				t.Errorf("seed %d: the counters are %+v", seed, counts)
			}
			failedBundles += out.failedBundles
		})
	}
	if failedBundles < 10 {
		t.Errorf("only %d commits failed inside a bundle", failedBundles)
	}
}
