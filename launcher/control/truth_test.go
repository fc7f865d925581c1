package control_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
	"kafka-adapter/launcher/control"
)

func posedWatch(name string) launcher.WatchStatus {
	return launcher.WatchStatus{
		Name: name, State: launcher.StateRunning, Since: time.Now(), CountersSince: time.Now(), Ready: true, Failures: []launcher.Failure{},
		RunTimes: launcher.Histogram{Buckets: []launcher.Bucket{{UpToSeconds: 1}}}, Partitions: []launcher.PartitionStatus{},
	}
}

// wavering is a posed launcher that pauses all its watches at once, or fails to.
type wavering struct {
	watches         []launcher.WatchStatus
	paused, failing atomic.Bool
}

func (w *wavering) Pause(string) error  { return w.set(true) }
func (w *wavering) Resume(string) error { return w.set(false) }

func (w *wavering) set(paused bool) error {
	if w.failing.Load() {
		return errors.New("not now")
	}
	w.paused.Store(paused)
	return nil
}

func (w *wavering) Status() launcher.Status {
	watches := slices.Clone(w.watches)
	for i := range watches {
		watches[i].Paused = w.paused.Load()
	}
	return launcher.Status{Watches: watches}
}

func TestThePageTellsTheTruth(t *testing.T) {
	kafkatest.NeedReal(t)
	t.Parallel()
	const long = "emea-logistics-shipments-to-the-warehouse-in-"
	missing, failing, late, blocked := posedWatch("missing"), posedWatch("failing"), posedWatch("late"), posedWatch("blocked")
	missing.Reason, blocked.State = "waiting for its input", launcher.StateBlocked
	failing.Counters.Failures, failing.CountersSince = 30, time.Date(2020, 6, 15, 12, 0, 0, 0, time.UTC)
	for i := range int32(20) {
		late.Partitions = append(late.Partitions, launcher.PartitionStatus{Topic: "clicks-v2", Partition: i, Lag: 1, LagSeconds: 3600})
		failing.Failures = append(failing.Failures, launcher.Failure{Time: time.Now().Add(time.Hour), Topic: "orders", Offset: int64(i % 8), Outcome: "retry"})
		blocked.Partitions = append(blocked.Partitions, launcher.PartitionStatus{Topic: "orders", Partition: i, Blocked: &launcher.Blockage{Since: time.Now(), Reason: "no such customer"}})
	}
	blocked.Partitions[0].Blocked.Reason = strings.Repeat("a long reason\n", 70)
	l := &wavering{watches: []launcher.WatchStatus{missing, failing, late, blocked, posedWatch(long + "north"), posedWatch(long + "süd")}}
	s := serve(t, l, "")
	b := browse(t, s)

	t.Log("A watch that runs unwell is amber, and what is left out is counted.")
	for _, name := range []string{"missing", "failing", "late"} {
		b.await("#watch-"+name+` header .pill[data-tone="warn"]`, "running")
	}
	b.await("#watch-failing .failures summary", "8 messages · 30 failed tries")
	b.await("#watch-failing .counted", "2020")
	b.await("#watch-blocked .more", "5 of 20")
	b.await("#watch-blocked .advice", "Reload")
	b.await("#summary", "bursts a second")

	t.Log("Find takes a number, and a message's place.")
	b.click("#watch-late .partitions summary")
	b.enter("#watch-late input", "2")
	b.await("#watch-late .pager", "1–1 of 1")
	b.enter("#watch-late input", "\bclicks-v2:13-0")
	b.await("#watch-late tbody th", "13")

	t.Log("Focus goes on from Pause all, and a banner goes when it is no longer true.")
	b.answer(true, "")
	b.click("#pause-all")
	b.await("#resume-all:focus", "Resume all")
	l.failing.Store(true)
	b.click("#resume-all")
	b.await("#refused", "did not confirm the resume")
	l.paused.Store(false)
	b.awaitGone("#refused")

	t.Log("A refused reload stays, whoever asked for it.")
	s.SetReload(func() error { return errors.New("<b>launcher.yaml</b>:3: no such key") })
	if s.Reload() == nil {
		t.Error("the refusal was not passed on")
	}
	b.await("#refused-reload", "<b>launcher.yaml</b>:3: no such key")
	b.checkLayouts("unwell")

	t.Log("On a phone, a link scrolls to its watch, and no name is cut.")
	b.do(chromedp.EmulateViewport(360, 800), chromedp.Navigate("about:blank"), chromedp.Navigate("http://"+s.Addr()+"/#watch-"+long+"süd"))
	b.await("#refused-reload", "no such key")
	if top := evaluate[float64](b, `document.querySelector(".watch:last-child").getBoundingClientRect().top`); top < 0 || top > 700 {
		t.Errorf("the watch is %v pixels from the top", top)
	}
	if evaluate[bool](b, `[...document.querySelectorAll("#summary a, .watch h2")].some(e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)`) {
		t.Error("a name is cut")
	}
	s.SetReload(func() error { return nil })
	must(t, s.Reload())
	b.awaitGone("#refused-reload")

	t.Log("A restart is mentioned.")
	b.awaitGone("#restarted")
	s.Close()
	kafkatest.Retry(t, "the same port", func() error {
		again, err := control.Listen(l, control.Settings{Listen: s.Addr()}, s.logger())
		if err == nil {
			t.Cleanup(again.Close)
		}
		return err
	})
	b.await("#restarted", "counters began again")
	b.await("#stale-token", "a new one at each start")
}

func TestAFrozenBrokerShowsBeforeAnyRequestTimesOut(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	s := serve(t, launch(t, watchOn(t, "w", broker, broker.Topic(t, 1), "-AP request.timeout.ms=600000 -AP session.timeout.ms=300000")), "")
	await := func(wanted func(reason string) bool) {
		t.Helper()
		kafkatest.Retry(t, "the reason", func() error {
			if w := s.watch(0); w.State != launcher.StateRunning || !wanted(w.Reason) {
				return fmt.Errorf("it is %s: %s", w.State, w.Reason)
			}
			return nil
		})
	}
	await(func(reason string) bool { return reason == "" })
	frozen := proxy.Silence()
	defer frozen.Remove()
	await(func(reason string) bool { return strings.Contains(reason, "has not answered for") })
	frozen.Remove()
	await(func(reason string) bool { return reason == "" })
}
