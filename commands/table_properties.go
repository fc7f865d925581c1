package commands

import (
	"errors"
	"math"
	"strings"
	"time"
)

// kibibytesKey is the one spelling of a property that has a unit of its own.
const kibibytesKey = "queue.buffering.max.kbytes"

// clientProperties are the properties, security aside, that have no command.
var clientProperties = []*setting{
	{
		property: "socket.connection.setup.timeout.ms", initial: "8000", summary: "How long connecting may take.",
		apply: millis(1, func(d *draft) *time.Duration { return &d.connection.ConnectTimeout }),
	},
	{
		property: "request.timeout.ms", aliases: []string{"socket.timeout.ms"}, initial: "30000",
		summary: "How long a broker may take to answer.",
		apply:   millis(1, func(d *draft) *time.Duration { return &d.connection.RequestTimeout }),
	},
	{
		property: "default.api.timeout.ms", initial: "60000", summary: "How long a failing look-up or commit is retried.",
		apply: millis(1, func(d *draft) *time.Duration { return &d.connection.APITimeout }),
	},
	{
		property: "retry.backoff.ms", initial: "100", summary: "The first pause before a retry.",
		apply: millis(0, func(d *draft) *time.Duration { return &d.connection.RetryBackoff }),
	},
	{
		property: "retry.backoff.max.ms", initial: "1000", summary: "The longest pause before a retry.",
		apply: millis(0, func(d *draft) *time.Duration { return &d.connection.RetryBackoffMax }),
	},
	{
		property: "metadata.max.age.ms", initial: "5000", summary: "How soon new partitions and topics are noticed.",
		apply: millis(0, func(d *draft) *time.Duration { return &d.connection.MetadataMaxAge }),
	},
	{
		property: "send.buffer.bytes", aliases: []string{"socket.send.buffer.bytes"}, absent: "the system's",
		summary: "The socket's send buffer.",
		apply:   socketBuffer(func(d *draft) *int { return &d.connection.SendBuffer }),
	},
	{
		property: "receive.buffer.bytes", aliases: []string{"socket.receive.buffer.bytes"}, absent: "the system's",
		summary: "The socket's receive buffer.",
		apply:   socketBuffer(func(d *draft) *int { return &d.connection.ReceiveBuffer }),
	},

	{
		property: "auto.commit.interval.ms", side: ConsumerSide, initial: "5000", summary: "The timer of -OCS auto.",
		apply: millis(1, func(d *draft) *time.Duration { return &d.consumer.AutoCommitInterval }),
	},
	{
		property: "group.instance.id", side: ConsumerSide, summary: "Makes this a static member, which keeps its partitions over a restart.",
		apply: identifier(func(d *draft) *string { return &d.consumer.InstanceID }),
	},
	{
		property: "group.protocol", side: ConsumerSide, initial: "classic",
		summary: "classic or consumer (KIP-848). With consumer, the broker assigns the partitions.",
		apply:   setGroupProtocol,
	},
	{
		property: "group.remote.assignor", side: ConsumerSide, absent: "the broker's first",
		summary: "The broker's assignor under group.protocol=consumer, such as uniform or range.",
		apply:   identifier(func(d *draft) *string { return &d.consumer.RemoteAssignor }),
	},
	{
		property: "partition.assignment.strategy", side: ConsumerSide, initial: "range,roundrobin",
		summary: "range, roundrobin, cooperative-sticky or their Java classes, in order of preference.",
		apply:   setAssignors,
	},
	{
		property: "session.timeout.ms", side: ConsumerSide, initial: "10000", summary: "How long a silent member stays in its group.",
		apply: millis(1, func(d *draft) *time.Duration { return &d.consumer.SessionTimeout }),
	},
	{
		property: "heartbeat.interval.ms", side: ConsumerSide, initial: "1000", summary: "The time between heartbeats.",
		apply: millis(1, func(d *draft) *time.Duration { return &d.consumer.Heartbeat }),
	},
	{
		property: "max.poll.interval.ms", side: ConsumerSide, initial: "300000", summary: "How long a rebalance waits for running work.",
		apply: millis(1, func(d *draft) *time.Duration { return &d.consumer.RebalanceTimeout }),
	},
	{
		property: "max.partition.fetch.bytes", aliases: []string{"fetch.message.max.bytes"}, side: ConsumerSide, absent: "as -FMAB",
		summary: "The most that one fetch asks of one partition.",
		apply:   number(1, math.MaxInt32, func(d *draft) *int32 { return &d.consumer.PartitionMaxBytes }),
	},
	{
		property: "fetch.max.wait.ms", aliases: []string{"fetch.wait.max.ms"}, side: ConsumerSide, initial: "500",
		summary: "How long a broker waits to gather -FMIB bytes.",
		apply:   millis(0, func(d *draft) *time.Duration { return &d.consumer.FetchMaxWait }),
	},
	{
		property: "client.rack", side: ConsumerSide, summary: "Lets brokers offer a nearby replica to read from.",
		apply: identifier(func(d *draft) *string { return &d.consumer.Rack }),
	},

	{
		property: "delivery.timeout.ms", aliases: []string{"message.timeout.ms"}, side: ProducerSide, initial: "120000",
		summary: "How long a send may take, with its retries. 0 means about 24 days.",
		apply:   setDeliveryTimeout,
	},
	{
		property: "transaction.timeout.ms", side: ProducerSide, absent: "fitted to the work",
		summary: "When the broker aborts an open transaction.",
		apply:   millis(1, func(d *draft) *time.Duration { return &d.producer.Delivery.TransactionTimeout }),
	},
	{
		property: "max.block.ms", side: ProducerSide, initial: "60000", summary: "How long a send waits for a topic or for room under -BM.",
		apply: millis(0, func(d *draft) *time.Duration { return &d.producer.Delivery.MaxBlock }),
	},
	{
		property: "max.request.size", aliases: []string{"message.max.bytes"}, side: ProducerSide, absent: "the broker's limit",
		summary: "The largest request, and so the largest message.",
		apply:   number(1, math.MaxInt32, func(d *draft) *int { return &d.producer.Delivery.MaxRequestSize }),
	},
	{
		property: inFlightKey, aliases: []string{"max.in.flight"}, side: ProducerSide, initial: "5",
		summary: "Requests that may await an answer from one broker. At most 5 with idempotence.",
		apply:   number(1, math.MaxInt32, func(d *draft) *int { return &d.producer.Delivery.MaxInFlight }),
	},
	{
		property: "partitioner.class", aliases: []string{"partitioner"}, side: ProducerSide, initial: "default",
		summary: "default (murmur2 on the key), roundrobin, or their Java classes.",
		apply:   setPartitioner,
	},
	{
		property: "allow.auto.create.topics", side: ProducerSide, initial: "true",
		summary: "Whether writing may create a missing topic. Reading never does.",
		apply:   boolean(func(d *draft) *bool { return &d.producer.Delivery.CreateTopics }),
	},
}

const inFlightKey = "max.in.flight.requests.per.connection"

// javaClass returns the lower-case name of a class of Kafka's own without its
// package. Other packages stay, so that a custom class never passes for Kafka's.
func javaClass(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if strings.HasPrefix(name, "org.apache.kafka.") {
		return name[strings.LastIndexByte(name, '.')+1:]
	}
	return name
}

func setPartitioner(d *draft, value string) error {
	switch javaClass(value) {
	case "default", "defaultpartitioner", "murmur2", "murmur2_random":
		d.producer.Delivery.RoundRobin = false
	case "roundrobin", "round-robin", "roundrobinpartitioner":
		d.producer.Delivery.RoundRobin = true
	default:
		return errors.New("only Java's default and round-robin partitioners are supported")
	}
	return nil
}

func setDeliveryTimeout(d *draft, value string) error {
	timeout := &d.producer.Delivery.Timeout
	err := millis(0, func(*draft) *time.Duration { return timeout })(d, value)
	if *timeout == 0 { // librdkafka's "for ever"
		*timeout = longestTimeout
	}
	return err
}

// socketBuffer takes Java's -1 and librdkafka's 0 for the system's size.
func socketBuffer(field func(*draft) *int) applier {
	return func(d *draft, value string) error {
		size, err := parseNumber(value, -1, math.MaxInt32)
		*field(d) = int(max(size, 0))
		return err
	}
}
