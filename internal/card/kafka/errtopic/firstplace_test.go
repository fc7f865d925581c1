package errtopic_test

import (
	"testing"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/errtopic"
)

// failAndReplay returns m as it is read after it has been set aside and replayed.
func failAndReplay(t *testing.T, m header.Message, to string) header.Message {
	t.Helper()
	failed := errtopic.Message(&m, errtopic.Failure{Reason: "unknown customer"})
	replayed, ok, err := errtopic.Replay(&failed, to)
	if !ok || err != nil {
		t.Fatal(ok, err)
	}
	replayed.Partition, replayed.Offset = 2, m.Offset+100
	return replayed
}

func TestTheFirstPlaceLastsThroughReplaysOfReplays(t *testing.T) {
	m := order
	for _, to := range []string{"", "", "orders-retry", ""} {
		m = failAndReplay(t, m, to)
		if got := errtopic.FirstPlace(&m); got != "orders:2-41" || len(m.Headers) != len(order.Headers)+2 {
			t.Fatalf("the first place is %s, and the headers are %q", got, m.Headers)
		}
	}
}

func TestACopyOfAReplayedMessageHasAPlaceOfItsOwn(t *testing.T) {
	copied := failAndReplay(t, order, "")
	copied.Topic, copied.Offset = "invoices", 7
	for _, m := range []header.Message{copied, failAndReplay(t, copied, "")} {
		if got := errtopic.FirstPlace(&m); got != "invoices:2-7" {
			t.Errorf("the first place is %s", got)
		}
	}
}
