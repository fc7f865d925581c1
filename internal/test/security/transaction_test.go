package security

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/secured"
)

func TestAnOutputWithTLSJoinsNoTransactionWithout(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	// Two brokers with one cluster id stand for two listeners of one cluster.
	open, _ := kafkatest.Fake(t, kfake.ClusterID("one"))
	topic := open.Topic(t, 1)
	encrypted := fakeServer(t, kfake.ClusterID("one"), kfake.SeedTopics(1, topic), kfake.TLS(root.Issue(t, "broker", secured.Loopback).Server(nil)))
	for _, transaction := range []string{" -TID billing", ""} {
		cards := fmt.Sprintf("outputs:\n  - {kafka: %q, rule: '1'}\n  - {kafka: %q, rule: '2'}\n",
			"-SRV "+open.Addr()+" -TID billing -TP "+topic, encrypted+" -SP SSL"+trusting(t, root)+transaction+" -TP "+topic)
		start(t, "", "run", secured.File(t, "two.map.yaml", cards)).wait(t, 56, "would be sent unencrypted")
	}
	if sent := open.ReadAll(t, topic); len(sent) > 0 {
		t.Errorf("%d messages were sent without TLS", len(sent))
	}
}
