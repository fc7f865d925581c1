package kafkatest

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Quota returns a new client id that has the given quota, such as producer_byte_rate.
// Only Apache Kafka enforces it, and lets the first ten seconds' worth through at once.
func (b *Broker) Quota(t testing.TB, name string, value float64) (clientID string) {
	t.Helper()
	clientID = b.Name(t)
	altered, err := b.Admin(t).AlterClientQuotas(Context(t), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &clientID}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: name, Value: value}},
	}})
	must(t, err)
	must(t, altered[0].Err)
	// A broker applies its metadata in order, so it knows the quota once it knows a later topic.
	b.Topic(t, 1)
	return clientID
}
