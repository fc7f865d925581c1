package commands

import (
	"errors"
	"slices"
	"strings"
)

// assignorNames gives each assignor's name in the protocol, by its Java class or its name without dashes.
var assignorNames = map[string]string{"range": "range", "roundrobin": "roundrobin", "cooperativesticky": "cooperative-sticky"}

func setAssignors(d *draft, value string) error {
	const supported = "only the range, roundrobin and cooperative-sticky assignors are supported"
	var assignors []string
	dropped := false
	for _, class := range splitList(value) {
		name, known := assignorNames[strings.ReplaceAll(strings.TrimSuffix(javaClass(class), "assignor"), "-", "")]
		switch {
		case !known:
			dropped = true
		case !slices.Contains(assignors, name):
			assignors = append(assignors, name)
		}
	}
	if len(assignors) == 0 {
		return errors.New(supported)
	}
	if dropped {
		d.warn("partition.assignment.strategy: %s, so the others are not offered to the group", supported)
	}
	d.consumer.Assignors = assignors
	return nil
}

// setGroupProtocol only warns of another value, since a file that is shared with Kafka Streams may say "streams".
func setGroupProtocol(d *draft, value string) error {
	d.consumer.GroupProtocol = GroupProtocol(strings.ToLower(strings.TrimSpace(value)))
	if d.consumer.GroupProtocol != ProtocolClassic && d.consumer.GroupProtocol != ProtocolConsumer {
		d.consumer.GroupProtocol = ProtocolClassic
		d.warn("group.protocol is neither classic nor consumer, so the classic protocol is used")
	}
	return nil
}

// checkGroupProtocol warns of one protocol's settings under the other. Java refuses them,
// but we need the classic ones where the broker lacks the consumer protocol.
func (d *draft) checkGroupProtocol() error {
	const remote, strategy, session = "group.remote.assignor", "partition.assignment.strategy", "session.timeout.ms"
	if d.consumer.GroupProtocol != ProtocolConsumer {
		if d.given(remote) {
			d.warn("%v has no effect without group.protocol=consumer", d.entry(remote))
		}
		return nil
	}
	if d.given(strategy) {
		d.warn("%v counts only on a broker that lacks group.protocol=consumer; elsewhere %s chooses the assignor", d.entry(strategy), remote)
	}
	if d.given(session) {
		d.warn("%v only says when a member that is cut off stops work; under group.protocol=consumer, the broker's group.consumer.session.timeout.ms says when others take over", d.entry(session))
	}
	return nil
}
