package kafkatest

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

// ForState is Shared for a test in which transactions on a compacted topic abort. Unlike Kafka, the
// fake lets a record of an open transaction replace a committed one, so this one does not compact.
func ForState(t testing.TB) *Broker {
	t.Helper()
	if IsReal() {
		return Shared(t)
	}
	broker, _ := Fake(t, kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": "3600000"}))
	return broker
}
