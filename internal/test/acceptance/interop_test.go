package acceptance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// codecs holds each at the index that a batch's attributes give it.
var codecs = []string{"none", "gzip", "snappy", "lz4", "zstd"}

var kgoCodecs = []kgo.CompressionCodec{
	kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
}

var headerVersions = []int{1, 2, 3}

// invoices are messages that every codec shrinks. One spans several blocks of snappy and of lz4.
func invoices(topic string) (messages []message) {
	for n, repeats := range []int{40, 9000, 50, 60} {
		messages = append(messages, message{
			Topic: topic, Offset: int64(n), Timestamp: 1700000000000 + int64(n),
			Key:     fmt.Appendf(nil, "invoice-%d", n),
			Value:   []byte(strings.Repeat(fmt.Sprintf("<line n='%d'>Müller AG</line>", n), repeats)),
			Headers: []kgo.RecordHeader{{Key: "type", Value: []byte("xml")}, {Key: "type", Value: []byte("invoice")}},
		})
	}
	return messages
}

// putInvoices returns a topic that a PUT has filled, and what must be in it.
func putInvoices(t *testing.T, b *kafkatest.Broker, codec string, version int) (topic string, want []message) {
	t.Helper()
	topic = b.Topic(t, 1)
	want = invoices(topic)
	commands := fmt.Sprintf("-CT %s -HDR %d", codec, version)
	if version == 1 { // the others name the topic in each frame
		commands += " -TP " + topic
	}
	start(t, b, "put", "raw", commands).send(frames(version, want...)).succeeds()
	records := storedWith(t, b, topic, codec)
	for i := range want {
		if version < 3 {
			want[i].Headers = nil
		}
		if version < 2 {
			want[i].Timestamp = records[i].Timestamp.UnixMilli()
		}
	}
	return topic, want
}

// storedWith checks that the invoices are in the log under a codec, so that the test shows what it claims to.
func storedWith(t *testing.T, b *kafkatest.Broker, topic, codec string) []*kgo.Record {
	t.Helper()
	records := b.ReadAll(t, topic)
	equal(t, "messages in the log", len(records), len(invoices(topic)))
	equal(t, "the codec in the log", codecs[records[1].Attrs.CompressionType()], codec)
	return records
}

// getInvoices checks that a GET frames what another client wrote, in every version.
func getInvoices(t *testing.T, b *kafkatest.Broker, codec string, want []message) {
	t.Helper()
	topic := want[0].Topic
	storedWith(t, b, topic, codec)
	for _, version := range headerVersions {
		got := start(t, b, "get", "raw", fmt.Sprintf("-TP %s -HDR %d"+everything, topic, version)).succeeds()
		equal(t, fmt.Sprintf("%s under -HDR %d", codec, version), got, frames(version, want...))
	}
}

func TestExchangeWithKgo(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	for i, codec := range codecs {
		t.Run(codec, func(t *testing.T) {
			for _, version := range headerVersions {
				topic, want := putInvoices(t, b, codec, version)
				equal(t, "what kgo reads", stored(t, b, topic), want)
			}
			topic := b.Topic(t, 1)
			var records []*kgo.Record
			for _, m := range invoices(topic) {
				records = append(records, &kgo.Record{Topic: topic, Key: m.Key, Value: m.Value, Headers: m.Headers})
			}
			client := b.Client(t, kgo.ProducerBatchCompression(kgoCodecs[i]))
			must(t, client.ProduceSync(kafkatest.Context(t), records...).FirstErr())
			getInvoices(t, b, codec, fromRecords(records))
		})
	}
}

func TestExchangeWithKcat(t *testing.T) {
	t.Parallel()
	b := kafkatest.Real(t)
	for _, codec := range codecs {
		t.Run(codec, func(t *testing.T) {
			for _, version := range headerVersions {
				topic, want := putInvoices(t, b, codec, version)
				got := b.Kcat(t, nil, "-C", "-t", topic, "-c", strconv.Itoa(len(want)), "-X", "check.crcs=true", "-f", "%o %T %k %h %s\n")
				equal(t, "what kcat reads", string(got), asKcatPrints(want))
			}
			topic := b.Topic(t, 1)
			want := invoices(topic)
			var input []byte
			for _, m := range want {
				input = fmt.Appendf(input, "%s|%s\n", m.Key, m.Value)
			}
			b.Kcat(t, input, "-P", "-t", topic, "-K", "|", "-H", "type=xml", "-H", "type=invoice", "-X", "compression.codec="+codec)
			for i, m := range stored(t, b, topic) {
				want[i].Timestamp = m.Timestamp // kcat cannot set it
			}
			getInvoices(t, b, codec, want)
		})
	}
}

func asKcatPrints(messages []message) string {
	var text []byte
	for _, m := range messages {
		var headers []string
		for _, h := range m.Headers {
			headers = append(headers, h.Key+"="+string(h.Value))
		}
		text = fmt.Appendf(text, "%d %d %s %s %s\n", m.Offset, m.Timestamp, m.Key, strings.Join(headers, ","), m.Value)
	}
	return string(text)
}

func TestExchangeWithJava(t *testing.T) {
	t.Parallel()
	b := kafkatest.Real(t)
	ours, theirs := map[string][]message{}, map[string]string{}
	for _, codec := range codecs {
		for _, version := range headerVersions {
			topic, want := putInvoices(t, b, codec, version)
			ours[topic] = want
		}
		theirs[codec] = b.Topic(t, 1)
	}
	keyed := b.Topic(t, 15)

	judge := startJava(t, b)
	for topic := range ours {
		judge.send("read " + topic + "\n")
	}
	for codec, topic := range theirs {
		for _, m := range invoices(topic) {
			judge.write(codec, m)
		}
	}
	for _, key := range sampleKeys() {
		judge.write("none", message{Topic: keyed, Key: key, Timestamp: 1})
	}
	read := judge.finish()

	t.Run("Java reads every codec and header version", func(t *testing.T) { equal(t, "what Java read", read, ours) })
	t.Run("GET reads every codec", func(t *testing.T) {
		for codec, topic := range theirs {
			getInvoices(t, b, codec, invoices(topic))
		}
	})
	t.Run("keys land where Java puts them", func(t *testing.T) { keysLandAsIn(t, b, keyed) })
}

// The member that joins first leads the group, and so computes the other's share.
func TestGetSharesAGroupWithAJavaMember(t *testing.T) {
	t.Parallel()
	b := kafkatest.Real(t)
	for _, c := range []struct {
		javaLeads        bool
		assignor, ourOwn string
	}{{true, "RangeAssignor", ""}, {false, "RoundRobinAssignor", " -AP partition.assignment.strategy=roundrobin"}} {
		t.Run(c.assignor, func(t *testing.T) {
			topic, group := b.Topic(t, 4), b.Name(t)
			var reader *process
			var judge java
			joins := []func(){
				func() { reader = start(t, b, "get", "json", "-QTY S -AOR earliest -TP "+topic+" -GID "+group+c.ourOwn) },
				func() { judge = startJava(t, b); judge.send("join " + group + " " + topic + " " + c.assignor + "\n") },
			}
			if c.javaLeads {
				slices.Reverse(joins)
			}
			for i, join := range joins {
				join()
				kafkatest.Eventually(t, "a member to join", func() bool { return b.Members(t, group) == i+1 })
			}
			spread(t, b, topic, 4, numbered(0, 40))
			reader.awaitLines(20)
			judge.awaitLines(20)

			// Java takes over from the offsets that the GET leaves.
			ours := parseJSON(t, reader.interrupt())
			spread(t, b, topic, 4, numbered(40, 40))
			judge.awaitLines(60)
			equal(t, "the GET's share", len(ours), 20)
			onceInOrder(t, "both members", append(ours, judge.finish()[topic]...), numbered(0, 80))
		})
	}
}

// spread has kgo deal values out over partitions.
func spread(t *testing.T, b *kafkatest.Broker, topic string, partitions int, values []string) {
	t.Helper()
	records := kafkatest.Records(topic, values...)
	for i, record := range records {
		record.Partition = int32(i % partitions)
	}
	b.Produce(t, records...)
}
