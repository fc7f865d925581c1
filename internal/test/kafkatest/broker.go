package kafkatest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Broker is a broker or a cluster, as a test sees it. Its methods use kgo and
// go around any proxy, so faults reach only the clients that are given Addr.
type Broker struct {
	addr    string
	direct  string
	options []kgo.Opt
}

// At returns the Broker at addr. The options go to each of its clients: TLS or SASL, say.
func At(addr string, options ...kgo.Opt) *Broker {
	return &Broker{addr: addr, direct: addr, options: options}
}

// Addr returns the value for -SRV.
func (b *Broker) Addr() string { return b.addr }

// Direct returns the same broker without its proxy.
func (b *Broker) Direct() *Broker { return At(b.direct, b.options...) }

// Proxied returns the same broker behind a new fault proxy, which closes with the test.
func (b *Broker) Proxied(t testing.TB) (*Broker, *Proxy) {
	t.Helper()
	proxy, err := startProxy(b.direct)
	must(t, err)
	t.Cleanup(proxy.Close)
	return &Broker{addr: proxy.Addr(), direct: b.direct, options: b.options}, proxy
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Name returns a new name for a group, a transactional id or a topic that does not exist yet.
func (b *Broker) Name(t testing.TB) string {
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "")
	// It ends in a letter, so that it never looks like a name and a number.
	return fmt.Sprintf("%.32s-%sx", name, strings.ToLower(rand.Text()[:8]))
}

// Client returns a kgo client that closes with the test. It writes a record
// to the Partition that the record names, unless given another partitioner.
func (b *Broker) Client(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client := b.connect(t, options...)
	t.Cleanup(client.Close)
	return client
}

// Admin returns an admin client that closes with the test.
func (b *Broker) Admin(t testing.TB) *kadm.Client {
	t.Helper()
	return kadm.NewClient(b.Client(t))
}

func (b *Broker) connect(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	all := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(b.direct, ",")...),
		kgo.ClientID("judge"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerLinger(0),
		kgo.UnknownTopicRetries(-1),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return time.Duration(min(tries, 10)) * 20 * time.Millisecond }),
		kgo.RequestRetries(200),
		kgo.FetchMaxWait(250 * time.Millisecond),
		kgo.DisableClientMetrics(),
	}
	client, err := kgo.NewClient(append(append(all, b.options...), options...)...)
	must(t, err)
	return client
}

// retry calls try with a client of its own, until it succeeds.
func (b *Broker) retry(t testing.TB, what string, try func(context.Context, *kgo.Client) error) {
	t.Helper()
	client := b.connect(t)
	defer client.Close()
	ctx := Context(t)
	Retry(t, what, func() error { return try(ctx, client) })
}

// Topic creates a topic with a new name, and waits until every partition has
// a leader that serves it. Each setting is "name=value".
func (b *Broker) Topic(t testing.TB, partitions int, settings ...string) string {
	t.Helper()
	name := b.Name(t)
	b.CreateTopic(t, name, partitions, settings...)
	return name
}

// CreateTopic is Topic with a name of the caller's choice.
func (b *Broker) CreateTopic(t testing.TB, name string, partitions int, settings ...string) {
	t.Helper()
	configs := map[string]*string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		configs[key] = &value
	}
	b.retry(t, "topic "+name, func(ctx context.Context, client *kgo.Client) error {
		_, err := kadm.NewClient(client).CreateTopic(ctx, int32(partitions), -1, configs, name)
		var refusal *kerr.Error
		switch {
		case errors.Is(err, kerr.TopicAlreadyExists): // by an earlier try
		case errors.Is(err, kerr.InvalidReplicationFactor): // until ZooKeeper has heard from a broker that was frozen
			return err
		case errors.As(err, &refusal) && !refusal.Retriable:
			t.Fatalf("creating topic %s: %v", name, err)
		case err != nil:
			return err
		}
		ends, err := listEnds(ctx, client, name, false)
		if err == nil && len(ends) != partitions {
			err = fmt.Errorf("it has %d partitions", len(ends))
		}
		return err
	})
}

// DeleteTopic returns when the broker no longer lists the topic.
func (b *Broker) DeleteTopic(t testing.TB, topic string) {
	t.Helper()
	admin := b.Admin(t)
	_, err := admin.DeleteTopic(Context(t), topic)
	must(t, err)
	Eventually(t, "the topic to go", func() bool {
		topics, err := admin.ListTopics(Context(t))
		return err == nil && !topics.Has(topic)
	})
}

// GrowTopic raises a topic's partitions to count, and waits until they can be read.
func (b *Broker) GrowTopic(t testing.TB, topic string, count int) {
	t.Helper()
	_, err := b.Admin(t).UpdatePartitions(Context(t), count, topic)
	must(t, err)
	Eventually(t, "the new partitions", func() bool { return len(b.Ends(t, topic)) == count })
}

// Produce writes records, each to the Topic and Partition that it names, and fills in their offsets.
func (b *Broker) Produce(t testing.TB, records ...*kgo.Record) {
	t.Helper()
	client := b.connect(t)
	defer client.Close()
	must(t, client.ProduceSync(Context(t), records...).FirstErr())
}

// Records returns a record for each value, all for partition 0 of a topic.
func Records(topic string, values ...string) []*kgo.Record {
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Value: []byte(value)}
	}
	return records
}

// Values returns the records' values.
func Values(records []*kgo.Record) []string {
	values := make([]string, len(records))
	for i, record := range records {
		values[i] = string(record.Value)
	}
	return values
}

// Committed returns a group's stored offsets for a topic, by partition. It
// waits for a transaction that holds some of them to end.
func (b *Broker) Committed(t testing.TB, group, topic string) map[int32]int64 {
	t.Helper()
	offsets := map[int32]int64{}
	b.retry(t, "the offsets of group "+group, func(ctx context.Context, client *kgo.Client) error {
		stored, err := kadm.NewClient(client).FetchOffsets(kadm.RequireStable(ctx), group)
		if errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		}
		if err := errors.Join(err, stored.Error()); err != nil {
			return err
		}
		for partition, offset := range stored[topic] {
			if offset.At >= 0 {
				offsets[partition] = offset.At
			}
		}
		return nil
	})
	return offsets
}

// Members returns the size of a group once it is stable or empty, and -1 while it rebalances.
func (b *Broker) Members(t testing.TB, group string) (count int) {
	t.Helper()
	b.retry(t, "the members of group "+group, func(ctx context.Context, client *kgo.Client) error {
		groups, err := kadm.NewClient(client).DescribeGroups(ctx, group)
		described := groups[group]
		if count = len(described.Members); count > 0 && described.State != "Stable" {
			count = -1
		}
		if err == nil && count == 0 {
			count = consumerMembers(ctx, client, group)
		}
		if errors.Is(described.Err, kerr.GroupIDNotFound) {
			return nil
		}
		return errors.Join(err, described.Err)
	})
	return count
}

// consumerMembers is Members for a group on the consumer protocol (KIP-848), which an old broker has none of.
func consumerMembers(ctx context.Context, client *kgo.Client, group string) int {
	groups, _ := kadm.NewClient(client).DescribeConsumerGroups(ctx, group)
	if described := groups[group]; len(described.Members) == 0 || described.State == "Stable" {
		return len(described.Members)
	}
	return -1
}
