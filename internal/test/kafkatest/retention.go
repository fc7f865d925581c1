package kafkatest

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

// DeleteBefore deletes a partition's messages below an offset, as retention does.
func (b *Broker) DeleteBefore(t testing.TB, topic string, partition int32, offset int64) {
	t.Helper()
	cut := kadm.Offsets{}
	cut.AddOffset(topic, partition, offset, -1)
	deleted, err := b.Admin(t).DeleteRecords(Context(t), cut)
	must(t, err)
	must(t, deleted.Error())
}
