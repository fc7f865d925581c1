package control_test

import (
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestThePageServesAnOperator(t *testing.T) {
	broker := kafkatest.Real(t)
	t.Parallel()
	const markup = `bad <img src=x onerror="window.ran=1"><script>window.ran=1</script> &amp; `
	good, bad := broker.Topic(t, 3), broker.Topic(t, 2)
	broker.Produce(t, kafkatest.Records(good, "a", "b", "c")...)
	broker.Produce(t, kafkatest.Records(bad, "a", markup+strings.Repeat("W", 400), "c")...)
	s := serve(t, launch(t, watchOn(t, "shipping", broker, good, ""), watchOn(t, "billing", broker, bad, "")), token)
	b := browse(t, s)

	t.Log("It asks for the token.")
	b.enter("#token", "wrong\r")
	b.await("#wrong-token", "not the token")
	b.checkLayouts("token")
	b.enter("#token", token+"\r")

	t.Log("The unwell watch comes first, with its message as text.")
	b.await("#summary h2", "billing is blocked")
	b.await("#summary li", bad+":0-1: "+markup)
	b.await("#watch-billing .cause", markup)
	b.await("#watch-billing .lag b", "2")
	b.await("#watch-shipping [data-counter=events] dd", "3")
	b.click("#watch-billing .failures summary")
	b.await("#watch-billing .failures li p", markup)
	b.click("#watch-billing .partitions summary")
	b.await("#watch-billing tbody.blocked", markup)
	b.checkNoMarkup()
	kafkatest.Eventually(t, "a chart", func() bool {
		return evaluate[bool](b, `document.querySelector("#watch-billing .lag .line").getTotalLength() > 0`)
	})
	b.checkLayouts("blocked")

	t.Log("The buttons reach the launcher.")
	b.click("#watch-shipping .toggle")
	b.await("#watch-shipping header .pill", "paused")
	if !s.watch(0).Paused || s.watch(1).Paused {
		t.Error("the button did not pause shipping alone")
	}
	b.click("#resume-all")
	b.await("#watch-shipping header .pill", "running")

	t.Log("It says when the launcher has gone.")
	s.Close()
	b.await("#silence", "not answering")
	b.checkLayouts("silence")
}

// posed is a launcher whose status a test has made up.
type posed struct {
	status launcher.Status
}

func (p posed) Status() launcher.Status { return p.status }
func (posed) Pause(string) error        { return nil }
func (posed) Resume(string) error       { return nil }

func TestCatchUpIsInTheMetricsAndOnThePage(t *testing.T) {
	t.Parallel()
	s := serve(t, posed{status: launcher.Status{Watches: []launcher.WatchStatus{{
		Name: "w", State: launcher.StateRunning, Since: time.Now(), Ready: true, Failures: []launcher.Failure{},
		RunTimes:   launcher.Histogram{Buckets: []launcher.Bucket{{UpToSeconds: 1}}},
		Partitions: []launcher.PartitionStatus{{Topic: "cpu-a", End: 2500, Lag: 2500, LagSeconds: 900}, {Topic: "cpu-b"}},
		CatchUp: &launcher.CatchUpStatus{
			Set: "cpu", Active: "cpu-b", Switches: 3, Since: time.Now(), FreshLagSeconds: 0.25, Backlog: 2500, BacklogPeak: 10000, NeededChecks: 3,
		},
	}}}}, "")
	s.awaitMetrics(map[string]float64{
		`catch_up_active{set="cpu",topic="cpu-b",watch="w"}`: 1, `catch_up_switches_total{watch="w"}`: 3,
		`catch_up_fresh_lag_seconds{watch="w"}`: 0.25, `catch_up_backlog_messages{watch="w"}`: 2500,
	})
	if !kafkatest.IsReal() {
		return
	}
	b := browse(t, s)
	b.await("#summary h2", "w is behind")
	b.await(".catch-up", "cpu-b, which is 250 ms behind")
	b.await(".catch-up", "75% of the backlog done, 2,500 of 10,000 to go · 3 switches")
	b.checkLayouts("catch-up")
}

func TestThePageTakesAThousandPartitions(t *testing.T) {
	kafkatest.NeedReal(t)
	t.Parallel()
	watch := launcher.WatchStatus{
		Name: strings.Repeat("long", 25), State: launcher.StateBlocked, Since: time.Now(), Ready: true, Failures: []launcher.Failure{},
		Counters: launcher.Counters{Events: 9_876_543_210_987},
		RunTimes: launcher.Histogram{Buckets: []launcher.Bucket{{UpToSeconds: 1}}},
	}
	for i := range int64(1000) {
		watch.Partitions = append(watch.Partitions, launcher.PartitionStatus{
			Topic: "emea.logistics.shipments.v2", Partition: int32(i), Position: 98_765_432_100, End: 98_765_432_100 + i*i, Lag: i * i, LagSeconds: float64(i),
		})
	}
	watch.Partitions[500].Blocked = &launcher.Blockage{Offset: 98_765_432_100, Reason: "no such customer", Since: time.Now()}
	b := browse(t, serve(t, posed{status: launcher.Status{Watches: []launcher.WatchStatus{watch}}}, ""))

	b.click(".partitions summary")
	b.await(".partitions tbody th", "500")
	b.await(".partitions tbody:nth-of-type(2) th", "999")
	b.checkLayouts("thousand")
	b.click(".pager button:last-child")
	b.await(".pager", "13–24 of 1,000")
	b.enter(".partitions input", ":731")
	b.await(".partitions tbody th", "731")
	if elements := evaluate[int](b, `document.querySelectorAll("main *").length`); elements > 500 {
		t.Errorf("the page has %d elements", elements)
	}
}
