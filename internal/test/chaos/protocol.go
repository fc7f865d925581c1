package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/chaos/faults"
)

const eagerProtocol, consumerProtocol = "eager", "consumer"

// protocols gives the property that has a reader rebalance in each way.
var protocols = map[string]string{
	eagerProtocol:    "",
	"cooperative":    "partition.assignment.strategy=cooperative-sticky",
	consumerProtocol: "group.protocol=consumer",
}

var protocolNames = strings.Join(slices.Sorted(maps.Keys(protocols)), ", ")

// brokerProperties returns how the run's brokers differ from those of other tests.
func brokerProperties() map[string]string {
	session := fmt.Sprint(faults.SessionTimeout.Milliseconds())
	return map[string]string{
		// A broker that is back soon gets its partitions back, which moves leaders and coordinators once more.
		"leader.imbalance.check.interval.seconds": "5",
		// Under the consumer protocol the broker sets the timeouts that faults must outlast.
		"group.consumer.session.timeout.ms": session, "group.consumer.min.session.timeout.ms": session,
		"group.consumer.heartbeat.interval.ms": "500", "group.consumer.min.heartbeat.interval.ms": "500",
	}
}

// requests returns keys as they are under the run's protocol. KIP-848 has one request for all of membership.
func (r *run) requests(keys []kmsg.Key) []kmsg.Key {
	keys = slices.Clone(keys)
	for i, key := range keys {
		if r.protocol == consumerProtocol && (key == kmsg.JoinGroup || key == kmsg.SyncGroup || key == kmsg.Heartbeat) {
			keys[i] = kmsg.ConsumerGroupHeartbeat
		}
	}
	return keys
}
