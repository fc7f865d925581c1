package control

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"kafka-adapter/internal/controlapi"
	"kafka-adapter/launcher"
)

var states = []launcher.State{
	launcher.StateStarting, launcher.StateRunning, launcher.StateBlocked, launcher.StatePaused,
	launcher.StateOutage, launcher.StateStopping, launcher.StateStopped,
}

func metricsHandler(l Launcher) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{l}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// collector reads the launcher's status at each scrape, so metrics cost an event nothing.
type collector struct{ launcher Launcher }

// Describe declares nothing, which a registry allows, so that each metric is written down once.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, w := range c.launcher.Status().Watches {
		m := watchMetrics{out: out, watch: &w}
		m.counters()
		m.runTimes()
		m.state()
		m.lag()
		m.catchUp()
		m.tables()
		m.services()
		m.folder()
		m.schedule()
	}
}

type watchMetrics struct {
	out   chan<- prometheus.Metric
	watch *launcher.WatchStatus
}

func (m watchMetrics) counters() {
	c := m.watch.Counters
	m.counter("events_total", "Bursts committed, with those that went to the error topic.", c.Events)
	m.counter("messages_total", "Messages in the committed bursts.", c.Messages)
	m.counter("failures_total", "Failed runs of the map, and refused outputs.", c.Failures)
	m.counter("retries_total", "Runs that repeated a failed one.", c.Retries)
	m.counter("duplicates_total", "Messages and records that unique has passed over.", c.Duplicates)
	m.counter("error_topic_writes_total", "Messages committed to the error topic.", c.ErrorTopicWrites)
	m.counter("rebalances_total", "Assignments of partitions after the first.", c.Rebalances)
}

func (m watchMetrics) runTimes() {
	times, buckets := m.watch.RunTimes, map[float64]uint64{}
	for _, bucket := range times.Buckets {
		buckets[bucket.UpToSeconds] = bucket.Count
	}
	m.out <- prometheus.MustNewConstHistogram(m.describe("run_seconds", "How long the map's runs took."), times.Count, times.SumSeconds, buckets)
}

func (m watchMetrics) state() {
	inState := m.describe("state", "1 for the state that the watch is in, and 0 for the others.", "state")
	for _, state := range states {
		m.gauge(inState, flag(state == m.watch.State), string(state))
	}
	m.gauge(m.describe("ready", "1 while the watch is running, paused or blocked."), flag(m.watch.Ready))
	m.gauge(m.describe("paused", "1 from pause to resume, whatever the state."), flag(m.watch.Paused))

	blocked := 0.0
	for _, p := range m.watch.Partitions {
		blocked += flag(p.Blocked != nil && !p.Blocked.Outage)
	}
	m.gauge(m.describe("partitions", "Partitions that this launcher has."), float64(len(m.watch.Partitions)))
	m.gauge(m.describe("blocked_partitions", "Partitions that cannot get past a bad message."), blocked)
}

func (m watchMetrics) lag() {
	if total := controlapi.LagOf(m.watch); total != nil {
		m.gauge(m.describe("lag_messages", "Offsets not yet committed, in all of this launcher's partitions."), float64(total.Messages))
		m.gauge(m.describe("lag_seconds", "Age of the oldest message not yet committed."), total.Seconds)
	}
	messages := m.describe("partition_lag_messages", "Offsets not yet committed in one partition.", "topic", "partition")
	seconds := m.describe("partition_lag_seconds", "Age of the oldest message not yet committed in one partition.", "topic", "partition")
	for _, p := range m.watch.Partitions {
		number := strconv.Itoa(int(p.Partition))
		m.gauge(messages, float64(p.Lag), p.Topic, number)
		m.gauge(seconds, p.LagSeconds, p.Topic, number)
	}
}

func (m watchMetrics) catchUp() {
	c := m.watch.CatchUp
	if c == nil {
		return
	}
	m.counter("catch_up_switches_total", "Switches that the catch-up set has ever had.", uint64(c.Switches))
	m.gauge(m.describe("catch_up_active", "1 for the topic that producers write to.", "set", "topic"), 1, c.Set, c.Active)
	m.gauge(m.describe("catch_up_fresh_lag_seconds", "Age of the active topic's oldest message not yet committed."), c.FreshLagSeconds)
	m.gauge(m.describe("catch_up_backlog_messages", "Offsets not yet committed in the set's other topics."), float64(c.Backlog))
}

func (m watchMetrics) folder() {
	f := m.watch.Folder
	if f == nil {
		return
	}
	m.counter("files_done_total", "Files that were committed, and then moved or deleted.", f.Done)
	m.counter("files_empty_total", "Files that were done, and had no record.", f.Empty)
	m.counter("files_failed_total", "Files that were moved to the failed folder.", f.Failed)
	m.gauge(m.describe("standby", "1 while another process takes the folder's files."), flag(f.Standby))
	if controlapi.LagOf(m.watch) != nil {
		m.gauge(m.describe("files_waiting", "Files in the folder that are not yet committed."), float64(f.Waiting))
		m.gauge(m.describe("files_waiting_seconds", "How long the oldest of them has waited."), f.WaitingSeconds)
	}
}

func (m watchMetrics) tables() {
	for _, t := range m.watch.Tables {
		m.gauge(m.describe("table_stale", "1 while a look-up table cannot be kept current.", "table"), flag(t.Stale), t.Name)
		m.gauge(m.describe("table_age_seconds", "Time since a look-up table was last known to be current.", "table"), t.AgeSeconds, t.Name)
		m.gauge(m.describe("table_bad_records", "Records of a look-up table that could not be read.", "table"), float64(t.BadRecords), t.Name)
	}
}

func (m watchMetrics) services() {
	requests := m.describe("service_requests_total", "Requests to an HTTP service, by their outcome.", "service", "outcome")
	for _, s := range m.watch.Services {
		counts := map[string]uint64{"done": s.Done, "throttled": s.Throttled, "failed": s.Failed, "bad": s.Bad, "refused": s.Refused, "cached": s.Cached}
		for outcome, count := range counts {
			m.send(requests, prometheus.CounterValue, float64(count), s.Name, outcome)
		}
	}
}

func (m watchMetrics) schedule() {
	s := m.watch.Schedule
	if s == nil {
		return
	}
	seconds := func(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
	m.gauge(m.describe("schedule_next_timestamp_seconds", "The schedule's next time."), seconds(s.Next))
	if !s.Last.IsZero() {
		m.gauge(m.describe("schedule_last_timestamp_seconds", "The schedule's last time whose outputs committed."), seconds(s.Last))
	}
}

func (m watchMetrics) describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("kafka_adapter_"+name, help, labels, prometheus.Labels{"watch": m.watch.Name})
}

func (m watchMetrics) counter(name, help string, value uint64) {
	m.send(m.describe(name, help), prometheus.CounterValue, float64(value))
}

func (m watchMetrics) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	m.send(desc, prometheus.GaugeValue, value, labels...)
}

// send cannot afford MustNewConstMetric: a registry collects in a goroutine, where a panic would end the watches.
func (m watchMetrics) send(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(desc, kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	m.out <- metric
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
