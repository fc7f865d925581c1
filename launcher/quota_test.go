package launcher_test

import (
	"context"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestAnEventThatAQuotaKeepsPastTheTransactionTimeoutCommits(t *testing.T) {
	t.Parallel()
	r := rigOn(t, kafkatest.Real(t), 1)
	const rate, outputs = 100_000, 2500 // ten seconds' worth passes at once, and the rest takes fifteen
	clientID := r.Quota(t, "producer_byte_rate", rate)
	r.put(0, strings.Repeat("x", 1000))
	l := start(t, r.watch("", "-TID $GROUP -BS 50000 -CID "+clientID, func(ctx context.Context, e *launcher.Event) (err error) {
		for i := 0; i < outputs && err == nil; i++ {
			err = copyEvent(ctx, e)
		}
		return err
	}))
	l.await("throttling to show", func(s launcher.WatchStatus) bool {
		return s.State == launcher.StateRunning && strings.HasPrefix(s.Reason, "throttled")
	})
	l.await("a second attempt", func(launcher.WatchStatus) bool { return r.Ends(t, r.out)[0] > outputs })
	l.awaitMessages(1)
	equal(t, "outputs", len(r.values(r.out)), outputs)
}
