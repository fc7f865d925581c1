package launcher_test

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// unreset is a watch that was given no -AOR.
func (r *rig) unreset(run mapFunc) launcher.Watch {
	settings := r.input("")
	settings.ResetGiven = false
	return launcher.Watch{Name: "test", Map: launcher.Func(settings, run, r.output(""))}
}

func TestAWatchStopsAtMessagesThatWereDeletedUnread(t *testing.T) {
	t.Parallel()
	for _, offsets := range []string{"group", "file"} {
		t.Run(offsets, func(t *testing.T) {
			r := newRig(t, 1)
			strict, lenient := r.unreset(copyEvent), r.watch("", "", copyEvent)
			if offsets == "file" {
				strict.OffsetFile = filepath.Join(t.TempDir(), "offsets.json")
				lenient.OffsetFile = strict.OffsetFile
			}
			r.put(0, "a")
			l := start(t, strict)
			l.awaitMessages(1)
			l.stop()
			r.put(0, "b", "c", "d")
			r.DeleteBefore(t, r.in, 0, 3)

			l = start(t, strict)
			equal(t, "the exit code", fault.ExitCode(l.wait()), 12)
			contains(t, l.awaitState(launcher.StateStopped).Reason, "not read: up to 2, at offsets 1 to 2 of "+r.in+":0")
			start(t, lenient).awaitMessages(1)
			equal(t, "the output", r.values(r.out), words("a d"))
		})
	}
}

func TestADeletedTransactionMarkerIsNoLoss(t *testing.T) {
	r := newRig(t, 1)
	r.Begin(t, kafkatest.Records(r.in, "a")...).Commit(t)
	l := start(t, r.unreset(copyEvent))
	r.awaitCommitted(0, 2)
	l.stop()
	r.DeleteBefore(t, r.in, 0, 2)
	r.put(0, "b")
	start(t, r.unreset(copyEvent)).awaitMessages(1)
}

func TestAWatchThatRetentionOvertakesFinishesWhatItHolds(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	r.put(0, "a", "b", "c")
	fetches := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Skip: 1, Times: faultproxy.Always, Request: faultproxy.Hold})
	open := make(gate)
	l := start(t, r.unreset(func(ctx context.Context, e *launcher.Event) error {
		return cmp.Or(open.pass(ctx), copyEvent(ctx, e))
	}))
	<-fetches.Hit()
	r.put(0, "d", "e")
	r.DeleteBefore(t, r.in, 0, 4)
	fetches.Remove()
	contains(t, l.awaitState(launcher.StateOutage).Reason, "not read")
	close(open)
	err := l.wait()
	contains(t, fmt.Sprint(err), "up to 1, at offsets 3 to 3 of")
	equal(t, "the exit code", fault.ExitCode(err), 12)
	equal(t, "the output", r.values(r.out), words("a b c"))
}
