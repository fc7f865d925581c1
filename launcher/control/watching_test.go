package control_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestLagIsZeroOnADrainedTransactionalTopic(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic := broker.Topic(t, 1)
	broker.Begin(t, kafkatest.Records(topic, "a", "b")...).Commit(t)
	broker.Begin(t, kafkatest.Records(topic, "c")...).Abort(t)
	s := serve(t, launch(t, watchOn(t, "w", broker, topic, "-IL read_committed")), "")

	awaitDrainedAt := func(end int64, events float64) {
		kafkatest.Eventually(t, "the last marker to be passed", func() bool {
			partitions := s.watch(0).Partitions
			return len(partitions) == 1 && partitions[0].Position == end
		})
		s.awaitMetrics(map[string]float64{
			`events_total{watch="w"}`: events, `lag_messages{watch="w"}`: 0, `lag_seconds{watch="w"}`: 0,
			`partition_lag_messages{partition="0",topic="` + topic + `",watch="w"}`: 0,
		})
	}
	awaitDrainedAt(5, 2)

	// Here the marker comes alone, after its message has long been there.
	open := broker.Begin(t, kafkatest.Records(topic, "d")...)
	awaitDrainedAt(5, 2)
	open.Commit(t)
	awaitDrainedAt(7, 3)
}

func TestReadinessFollowsTheBroker(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	s := serve(t, launch(t, watchOn(t, "w", broker, broker.Topic(t, 1), "")), token)
	await := func(code int) {
		kafkatest.Eventually(t, "/readyz to change", func() bool { return s.code("GET /readyz") == code })
	}
	await(http.StatusOK)

	proxy.Refuse()
	await(http.StatusServiceUnavailable)
	s.awaitMetrics(map[string]float64{`ready{watch="w"}`: 0, `state{state="outage",watch="w"}`: 1, `state{state="running",watch="w"}`: 0})
	if code := s.code("GET /healthz"); code != http.StatusOK {
		t.Errorf("/healthz answers %d, which would have a waiting launcher killed", code)
	}
	if _, text := s.send("GET /readyz", nil, ""); text != "not ready\n" {
		t.Errorf("/readyz tells a stranger %q", text)
	}

	must(t, proxy.Accept())
	await(http.StatusOK)
}

func TestLagIsUnknownBeforeTheBrokerIsReached(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	topic := broker.Topic(t, 1)
	proxy.Refuse()
	s := serve(t, launch(t, watchOn(t, "w", broker, topic, "")), "")
	if lag, found := s.metrics()[`lag_messages{watch="w"}`]; found || s.code("GET /readyz") == http.StatusOK {
		t.Errorf("it is ready, or reports a lag of %v", lag)
	}
}

func TestAMemberWithoutPartitionsIsReady(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, group := broker.Topic(t, 1), broker.Name(t)
	var sites []*site
	for range 2 {
		sites = append(sites, serve(t, launch(t, watchOn(t, "w", broker, topic, "-GID "+group)), ""))
	}
	kafkatest.Eventually(t, "both to be ready, with one partition between them", func() bool {
		return sites[0].code("GET /readyz") == http.StatusOK && sites[1].code("GET /readyz") == http.StatusOK &&
			len(sites[0].watch(0).Partitions)+len(sites[1].watch(0).Partitions) == 1
	})
}

func TestMetricsTellWhatHappened(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic := broker.Topic(t, 1)
	records := kafkatest.Records(topic, "a", "bad", "c")
	records[1].Timestamp = time.Now().Add(-time.Hour)
	broker.Produce(t, records...)
	s := serve(t, launch(t, watchOn(t, "tidy", broker, topic, "-ETP "+broker.Topic(t, 1)), watchOn(t, "stuck", broker, topic, "")), "")

	s.awaitMetrics(map[string]float64{
		`events_total{watch="tidy"}`: 3, `messages_total{watch="tidy"}`: 3, `failures_total{watch="tidy"}`: 2,
		`retries_total{watch="tidy"}`: 1, `error_topic_writes_total{watch="tidy"}`: 1, `rebalances_total{watch="tidy"}`: 0,
		`run_seconds_count{watch="tidy"}`: 4, `run_seconds_bucket{watch="tidy",le="60"}`: 4,
		`lag_messages{watch="tidy"}`: 0, `blocked_partitions{watch="tidy"}`: 0, `partitions{watch="tidy"}`: 1,

		`events_total{watch="stuck"}`: 1, `lag_messages{watch="stuck"}`: 2, `blocked_partitions{watch="stuck"}`: 1,
		`state{state="blocked",watch="stuck"}`: 1, `ready{watch="stuck"}`: 1,
	})
	if age := s.metrics()[`lag_seconds{watch="stuck"}`]; age < 3600 || age > 4200 {
		t.Errorf("a message of an hour ago is %v s old", age)
	}
	problems, err := promlint.New(strings.NewReader(s.ok("GET /metrics"))).Lint()
	must(t, err)
	for _, problem := range problems {
		t.Errorf("%s: %s", problem.Metric, problem.Text)
	}
}

func TestPauseHoldsOneWatchUntilResume(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, group := broker.Topic(t, 1), broker.Name(t)
	s := serve(t, launch(t, watchOn(t, "März", broker, topic, "-GID "+group), watchOn(t, "other", broker, topic, "")), token)

	s.ok("POST /pause?watch=M%C3%A4rz")
	broker.Produce(t, &kgo.Record{Topic: topic})
	s.awaitMetrics(map[string]float64{`events_total{watch="other"}`: 1, `lag_messages{watch="März"}`: 1, `paused{watch="März"}`: 1})
	if w := s.watch(0); w.State != launcher.StatePaused || w.RunTimes.Count != 0 {
		t.Fatalf("the paused watch: %+v", w)
	}
	kafkatest.Eventually(t, "the lag to reach the history", func() bool {
		var history map[string][]struct{ Lag struct{ Messages int } }
		must(t, json.Unmarshal([]byte(s.ok("GET /history")), &history))
		samples := history["März"]
		return len(samples) > 0 && samples[len(samples)-1].Lag.Messages == 1
	})

	s.ok("POST /resume")
	kafkatest.Eventually(t, "the commit", func() bool { return broker.Committed(t, group, topic)[0] == 1 })
}
