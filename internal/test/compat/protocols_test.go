package compat

import (
	"testing"

	"kafka-adapter/internal/test/chaos/member"
	"kafka-adapter/internal/test/kafkatest"
)

// These are the steps of docs/groups.md. Each is one round of restarts, while messages arrive.
func TestAGroupMovesToAnotherProtocolByRollingRestarts(t *testing.T) {
	broker := kafkatest.Real(t)
	if !member.Supported {
		t.Skip("needs SIGTERM")
	}
	type round struct{ properties, groupType, assignor string }
	for name, rounds := range map[string][]round{
		"cooperative": {
			{"partition.assignment.strategy=cooperative-sticky,range", "classic", "cooperative-sticky"},
			{"partition.assignment.strategy=cooperative-sticky", "classic", "cooperative-sticky"},
		},
		"consumer and back": {{"group.protocol=consumer", "consumer", ""}, {"", "classic", "range"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if rounds[0].groupType == "consumer" {
				kafkatest.NeedConsumerProtocol(t)
			}
			f := newFleet(t, broker)
			stopFeeding := f.feed()
			for seat := range f.launchers {
				f.start(seat)
			}
			f.awaitWorkOfAll()
			admin := broker.Admin(t)
			for _, r := range rounds {
				f.properties = r.properties
				for seat, launcher := range f.launchers {
					f.stop(launcher)
					f.start(seat)
					f.awaitWorkOfAll()
				}
				kafkatest.Eventually(t, "a "+r.groupType+" group "+r.assignor, func() bool {
					listed, _ := admin.ListGroupsByType(t.Context(), []string{r.groupType})
					described, _ := admin.DescribeGroups(t.Context(), f.group)
					typed := listed[f.group].Group == f.group || !kafkatest.HasKafka(t, "4.0") // older brokers list no types
					return typed && described[f.group].Protocol == r.assignor
				})
			}
			stopFeeding()
			f.checkExactlyOnce()
		})
	}
}
