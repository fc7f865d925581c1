package launcher_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/header"
	"kafka-adapter/launcher"
)

// join is a map with one output for a whole logical message.
func join(_ context.Context, e *launcher.Event) error {
	return e.Put(0, header.Message{Value: []byte(value(e))})
}

func TestLogicalMessagesClose(t *testing.T) {
	t.Parallel()
	for input, want := range map[string]string{
		"-LMM":            "aa+bb+cc+dddddd+ee",
		"-LMC 2":          "aa+bb cc+dddddd ee",
		"-LMS 5":          "aa+bb cc dddddd ee",
		"-LMC 3 -LSN 0.2": "aa+bb+cc dddddd+ee",
	} {
		for _, order := range []launcher.Order{launcher.ByPartition, launcher.Unordered} {
			t.Run(input+" "+string(order), func(t *testing.T) {
				r := newRig(t, 1)
				r.put(0, words("aa bb cc dddddd ee")...)
				w := r.watch(input, "", join)
				w.Order, w.Workers = order, 4
				status := start(t, w).awaitMessages(5)
				equal(t, "outputs", r.values(r.out), words(want))
				equal(t, "events", status.Counters.Events, uint64(len(words(want))))
			})
		}
	}
}

func TestAHalfFullLogicalMessageWaitsAndIsNotCommitted(t *testing.T) {
	r := newRig(t, 1)
	r.put(0, "a", "b", "c", "d")
	first := start(t, r.watch("-LMC 3 -LSN 3600", "", join))
	first.awaitMessages(3)
	first.stop()
	equal(t, "offsets", r.Committed(t, r.group, r.in), map[int32]int64{0: 3})

	second := start(t, r.watch("-LMC 3 -LSN 3600", "", join))
	r.put(0, "e")
	r.put(0, "f")
	second.awaitMessages(3)
	equal(t, "outputs", r.values(r.out), words("a+b+c d+e+f"))
}

func TestAFailedLogicalMessageIsSplitDownToTheGuiltyOne(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 1)
		r.put(0, words("a b c d e X f g h")...)
		runs := new(journal)
		w := r.watch("-LMC 8 -LSN 0.1 -ETP $FAILED", output, failOn("X", runs))
		w.Retry.Attempts = 2
		start(t, w).awaitMessages(9)
		equal(t, "runs", runs.all(), words("a+b+c+d+e+X+f+g a+b+c+d+e+X+f+g a+b+c+d e+X+f+g e+X e X X f+g h"))
		equal(t, "outputs", r.values(r.out), words("a b c d e f g h"))
		equal(t, "error topic", r.values(r.failed), words("X"))
	})
}

func TestALogicalMessageWhoseOutputIsRefusedIsSplit(t *testing.T) {
	r := newRig(t, 1)
	r.out = r.Topic(t, 1, narrow)
	r.fill(0, 50, 1, 1)
	start(t, r.watch("-LMC 10 -ETP $FAILED", "-TID $GROUP", inflate(23))).awaitMessages(50)
	equal(t, "error topic", r.values(r.failed), words("23"))
	r.checkExactlyOnce(50)
}

func TestALogicalMessageLargerThanTheReadAheadStillRuns(t *testing.T) {
	r := newRig(t, 1)
	r.put(0, slices.Repeat([]string{strings.Repeat("x", 500_000)}, 60)...)
	start(t, r.watch("-LMS 100000000 -LSN 0.5", "", func(context.Context, *launcher.Event) error { return nil })).awaitMessages(60)
	equal(t, "offsets", r.Committed(t, r.group, r.in), map[int32]int64{0: 60})
}
