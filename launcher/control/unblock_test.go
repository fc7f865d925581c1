package control_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestMessagesAndActionsNeedATokenToBeSet(t *testing.T) {
	t.Parallel()
	s := serve(t, posed{}, "")
	s.SetReload(func() error { t.Error("it reloaded"); return nil })
	for _, line := range []string{"GET /message", "POST /retry", "POST /skip?discard=true", "POST /reload"} {
		if code, text := s.send(line, nil, ""); code != http.StatusForbidden || !strings.Contains(text, "KAFKA_ADAPTER_TOKEN") {
			t.Errorf("%s: %d %s", line, code, text)
		}
	}
}

func TestAnOperatorUnblocksAWatchFromThePage(t *testing.T) {
	broker := kafkatest.Real(t)
	t.Parallel()
	const markup = `bad <img src=x onerror="window.ran=1">`
	topic, saved := broker.Topic(t, 1), broker.Topic(t, 1)
	broker.Produce(t, kafkatest.Records(topic, "a", markup, "bad too", "b")...)
	s := serve(t, launch(t, watchOn(t, "billing", broker, topic, "")), token)
	s.SetReload(func() error { return errors.New("line 3 is wrong") })
	b := browse(t, s)
	b.enter("#token", token+"\r")

	b.click(".blocked-messages .show")
	b.await(".blocked-messages pre", markup)
	if evaluate[bool](b, `"ran" in window || document.querySelector("main img") !== null`) {
		t.Error("a message became markup")
	}
	b.click(".blocked-messages .retry")
	b.await(".blocked-messages p", "Tried again")
	b.checkLayouts("actions")

	t.Log("A double click pauses, and the pause does not hide the block.")
	b.click(".toggle")
	b.await(".watch header .pill", "blocked, paused")
	b.do(chromedp.DoubleClick(chromedp.CSS(".toggle"))) // which is the second click alone
	b.await(".watch header .pill", "blocked, paused")
	b.click(".toggle")
	b.await(".toggle", "Pause")
	if resumes := strings.Count(s.log.String(), "asked to resume"); resumes != 1 {
		t.Errorf("it was resumed %d times", resumes)
	}

	t.Log("It asks first, and does nothing without an answer.")
	evaluate[bool](b, `window.prompt = () => null, window.confirm = () => false, true`)
	b.click(".blocked-messages .skip")
	b.click(".blocked-messages .discard")
	evaluate[bool](b, `window.prompt = () => "`+saved+`", window.confirm = () => true, true`)
	b.click(".blocked-messages .skip")
	b.await(".blocked-messages code", topic+":0-2")
	b.click(".blocked-messages .discard")
	b.await(".watch header .pill", "running")
	b.click(".failures summary")
	b.await(".failures li .pill", "now over")
	if got := kafkatest.Values(broker.ReadAll(t, saved)); len(got) != 1 || got[0] != markup {
		t.Errorf("it saved %q", got)
	}

	b.click("#reload")
	b.await("#reloaded", "line 3 is wrong")
}

func TestThePageIsAmberForAWatchThatRunsUnwell(t *testing.T) {
	kafkatest.NeedReal(t)
	t.Parallel()
	watch := func(name, reason string) launcher.WatchStatus {
		return launcher.WatchStatus{
			Name: name, State: launcher.StateRunning, Reason: reason, Since: time.Now(), Ready: true, Failures: []launcher.Failure{},
			RunTimes: launcher.Histogram{Buckets: []launcher.Bucket{{UpToSeconds: 1}}}, Partitions: []launcher.PartitionStatus{},
		}
	}
	missing, failing, late := watch("missing", "waiting for its input"), watch("failing", ""), watch("late", "")
	failing.Counters.Failures, failing.Failures = 30, []launcher.Failure{{Time: time.Now().Add(time.Hour), Outcome: "retry"}}
	for i := range int32(20) {
		late.Partitions = append(late.Partitions, launcher.PartitionStatus{Topic: "clicks-v2", Partition: i, Lag: 1, LagSeconds: 3600})
	}
	b := browse(t, serve(t, posed{status: launcher.Status{Watches: []launcher.WatchStatus{missing, failing, late}}}, ""))
	for _, name := range []string{"missing", "failing", "late"} {
		b.await("#watch-"+name+` header .pill[data-tone="warn"]`, "running")
	}
	b.await("#watch-failing .failures summary", "1 of 30")
	b.await("#summary", "events a second")
	b.click("#watch-late .partitions summary")
	b.enter("#watch-late input", "2")
	b.await("#watch-late .pager", "1–1 of 1")
	b.enter("#watch-late input", "\bclicks-v2:13-0")
	b.await("#watch-late tbody th", "13")
}
