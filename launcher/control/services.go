package control

import "github.com/prometheus/client_golang/prometheus"

func (m watchMetrics) services() {
	requests := m.describe("service_requests_total", "Requests to an HTTP service, by their outcome.", "service", "outcome")
	for _, s := range m.watch.Services {
		counts := map[string]uint64{"done": s.Done, "throttled": s.Throttled, "failed": s.Failed, "bad": s.Bad, "refused": s.Refused, "cached": s.Cached}
		for outcome, count := range counts {
			metric, err := prometheus.NewConstMetric(requests, prometheus.CounterValue, float64(count), s.Name, outcome)
			if err != nil {
				metric = prometheus.NewInvalidMetric(requests, err)
			}
			m.out <- metric
		}
	}
}
