package cluster

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// eventHubsRequestLimit is the size past which Azure Event Hubs hangs up, with no error to learn from.
const eventHubsRequestLimit = 1_046_528

// RequestLimit returns the size in bytes that the service is known to hold requests
// to, or 0. It is known once any metadata has been read.
func (c *Cluster) RequestLimit() int { return int(c.requestLimit.Load()) }

// isEventHubs goes by the brokers' names or, since a gateway may change those, by
// a version of Metadata that is older than that of any Kafka we can write to.
func isEventHubs(reply *kmsg.MetadataResponse) bool {
	const eventHubsMetadata = 5
	return reply.Version <= eventHubsMetadata || slices.ContainsFunc(reply.Brokers, func(broker kmsg.MetadataResponseBroker) bool {
		return strings.HasSuffix(broker.Host, ".servicebus.windows.net")
	})
}
