package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/chaos/faults"
)

const eagerProtocol, cooperativeProtocol, consumerProtocol = "eager", "cooperative", "consumer"

// protocols gives the property that has a reader rebalance in each way.
var protocols = map[string]string{
	eagerProtocol:       "",
	cooperativeProtocol: "partition.assignment.strategy=cooperative-sticky",
	consumerProtocol:    "group.protocol=consumer",
}

var protocolNames = strings.Join(slices.Sorted(maps.Keys(protocols)), ", ")

// brokerProperties returns how the run's brokers differ from those of other tests.
func brokerProperties() map[string]string {
	session := fmt.Sprint(faults.SessionTimeout.Milliseconds())
	return map[string]string{
		// A broker that is back soon gets its partitions back, which moves leaders and coordinators once more.
		"leader.imbalance.check.interval.seconds": "5",
		// The workload state has some outputs refused for their timestamps.
		"log.message.timestamp.after.max.ms": "3600000",
		// Under the consumer protocol the broker sets the timeouts that faults must outlast.
		"group.consumer.session.timeout.ms": session, "group.consumer.min.session.timeout.ms": session,
		"group.consumer.heartbeat.interval.ms": "500", "group.consumer.min.heartbeat.interval.ms": "500",
	}
}

// converted reports whether a workload's group is on the consumer protocol now.
func (r *run) converted(w *workload) bool {
	if w.mover != nil {
		return w.mover.converted()
	}
	return r.protocol == consumerProtocol && !w.owned
}

// requests returns keys as they are under the run's protocol. KIP-848 has one request for all of membership.
// A group that moves keeps the classic requests, since its classic members have the harder part.
func (r *run) requests(w *workload, keys []kmsg.Key) []kmsg.Key {
	keys = slices.Clone(keys)
	for i, key := range keys {
		if w.mover == nil && r.converted(w) && (key == kmsg.JoinGroup || key == kmsg.SyncGroup || key == kmsg.Heartbeat) {
			keys[i] = kmsg.ConsumerGroupHeartbeat
		}
	}
	return keys
}
