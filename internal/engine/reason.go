package engine

import (
	"strings"

	"kafka-adapter/internal/fault"
)

const maxReason = 1000

// Reason words an error for a status or a log. A map's error may quote a whole message.
func Reason(err error) string {
	reason := fault.Describe(err)
	if len(reason) > maxReason {
		// Keep the end of the text too, because that is where the hint is.
		reason = reason[:maxReason*3/4] + "..." + reason[len(reason)-maxReason/4:]
	}
	return strings.ToValidUTF8(reason, "?")
}

// reason words an event's failure without the place that a map file puts
// before it, since a status gives the place beside the reason.
func (e *event) reason(err error) string {
	m := &e.message[0]
	return strings.TrimPrefix(Reason(err), fault.Place(m.Topic, m.Partition, m.Offset)+": ")
}
