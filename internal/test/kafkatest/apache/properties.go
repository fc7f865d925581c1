package apache

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

var baseProperties = map[string]string{
	"inter.broker.listener.name": "PLAINTEXT",

	// Small internal topics and buffers, for a quick start in little memory.
	"offsets.topic.num.partitions":         "3",
	"transaction.state.log.num.partitions": "3",
	"log.cleaner.dedupe.buffer.size":       "8388608",
	"log.index.size.max.bytes":             "1048576",
	"group.coordinator.threads":            "1",

	// Short waits, so that tests see rebalances, compaction and expiry within seconds.
	"group.initial.rebalance.delay.ms":                            "0",
	"group.min.session.timeout.ms":                                "1000",
	"log.cleaner.backoff.ms":                                      "250",
	"log.initial.task.delay.ms":                                   "500",
	"log.retention.check.interval.ms":                             "1000",
	"log.segment.delete.delay.ms":                                 "1000",
	"producer.id.expiration.check.interval.ms":                    "500",
	"transaction.abort.timed.out.transaction.cleanup.interval.ms": "500",

	// Tests write old timestamps, which Kafka's default of seven days would delete at once.
	"log.retention.ms": "-1",
}

func replication(copies, inSync int) map[string]string {
	return map[string]string{
		"default.replication.factor":               strconv.Itoa(copies),
		"offsets.topic.replication.factor":         strconv.Itoa(copies),
		"transaction.state.log.replication.factor": strconv.Itoa(copies),
		"min.insync.replicas":                      strconv.Itoa(inSync),
		"transaction.state.log.min.isr":            strconv.Itoa(inSync),
	}
}

// configure writes server.properties. Later layers win, and Config.Properties wins over all.
func (n *Node) configure(layers ...map[string]string) error {
	properties := maps.Clone(baseProperties)
	properties["log.dirs"] = n.path("data")
	maps.Copy(properties, n.listenerProperties())
	authorizer := "kafka.security.authorizer.AclAuthorizer"
	if n.program == kraftServer {
		properties["controller.listener.names"] = "CONTROLLER"
		authorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
	}
	if n.config.ACLs {
		properties["authorizer.class.name"] = authorizer
		properties["allow.everyone.if.no.acl.found"] = "true"
	}
	for _, layer := range layers {
		maps.Copy(properties, layer)
	}
	maps.Copy(properties, n.config.Properties)
	return n.writeProperties(properties)
}

func (n *Node) writeProperties(properties map[string]string) error {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		text = fmt.Appendf(text, "%s=%s\n", key, escape.Replace(properties[key]))
	}
	return os.WriteFile(n.path("server.properties"), text, 0o600)
}

func (n *Node) listenerProperties() map[string]string {
	var listeners []string
	protocols := []string{"CONTROLLER:PLAINTEXT", "PLAINTEXT:PLAINTEXT"}
	for name, addr := range n.listeners {
		listeners = append(listeners, name+"://"+addr)
		if name != "CONTROLLER" && name != "PLAINTEXT" {
			protocols = append(protocols, name+":"+n.config.Listeners[name])
		}
	}
	return map[string]string{
		"listeners":                      strings.Join(listeners, ","),
		"listener.security.protocol.map": strings.Join(protocols, ","),
	}
}
