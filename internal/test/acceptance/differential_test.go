package acceptance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

const generatedPartitions = 2

// DIFFERENTIAL_LOGS asks for more logs than the usual few. Log n always has seed n.
func TestGetAndKgoAgreeOnGeneratedLogs(t *testing.T) {
	t.Parallel()
	logs := kafkatest.Rounds(3, 6)
	if text := os.Getenv("DIFFERENTIAL_LOGS"); text != "" {
		var err error
		logs, err = strconv.Atoi(text)
		must(t, err)
	}
	for seed := range logs {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			g := generator{t: t, broker: kafkatest.Shared(t), random: rand.New(rand.NewPCG(uint64(seed), 0))}
			g.fill(seed%2 == 1, seed%3 == 2)
			for range 8 {
				g.compare()
			}
		})
	}
}

// generator writes a random log with several producers, and reads it in random ways.
type generator struct {
	t      *testing.T
	broker *kafkatest.Broker
	random *rand.Rand
	topic  string
	keyed  bool // a compacted topic refuses null keys
}

// producer is one of kgo's. A transactional one keeps its id from one transaction to the next.
type producer struct {
	*kgo.Client
	transactional, open bool
}

func (g *generator) fill(compacted, appendTime bool) {
	settings := append([]string{"message.timestamp.type=CreateTime"}, compactable...)
	if appendTime && !compacted { // compact needs its own timestamps
		settings[0] = "message.timestamp.type=LogAppendTime"
	}
	g.topic, g.keyed = g.broker.Topic(g.t, generatedPartitions, settings...), compacted
	producers := []*producer{
		g.producer(false, kgo.DisableIdempotentWrite()), g.producer(false), g.producer(false),
		g.producer(true), g.producer(true), g.producer(true),
	}
	for range 60 {
		if choice := g.random.IntN(len(producers) + 1); choice < len(producers) {
			g.step(producers[choice])
		} else {
			g.ourPut()
		}
	}
	for _, p := range producers {
		if p.open && (compacted || g.random.IntN(4) > 0) { // the cleaner stops at an open transaction
			g.end(p)
		}
	}
	if compacted {
		compact(g.t, g.broker, g.topic)
	}
}

func (g *generator) producer(transactional bool, options ...kgo.Opt) *producer {
	options = append(options, kgo.ProducerBatchCompression(pick(g.random, kgoCodecs...)))
	if transactional {
		options = append(options, kgo.TransactionalID(g.broker.Name(g.t)), kgo.TransactionTimeout(10*time.Minute))
	}
	return &producer{Client: g.broker.Client(g.t, options...), transactional: transactional}
}

func (g *generator) step(p *producer) {
	if p.open && g.random.IntN(2) == 0 {
		g.end(p)
		return
	}
	if p.transactional && !p.open {
		must(g.t, p.BeginTransaction())
		p.open = true
	}
	records := make([]*kgo.Record, 1+g.random.IntN(30))
	for i := range records {
		records[i] = g.record()
	}
	must(g.t, p.ProduceSync(kafkatest.Context(g.t), records...).FirstErr())
}

func (g *generator) end(p *producer) {
	must(g.t, p.EndTransaction(kafkatest.Context(g.t), pick(g.random, kgo.TryCommit, kgo.TryAbort)))
	p.open = false
}

func (g *generator) ourPut() {
	commands := fmt.Sprintf("-TP %s -CT %s -KEY %s", g.topic, pick(g.random, codecs...), g.key())
	commands += pick(g.random, "", " -ACK 1", " -TID "+g.broker.Name(g.t))
	put(g.t, g.broker, commands, numbered(g.random.IntN(1000), 1+g.random.IntN(50))...)
}

func (g *generator) key() []byte { return fmt.Appendf(nil, "key-%d", g.random.IntN(150)) }

func (g *generator) record() *kgo.Record {
	r := &kgo.Record{
		Topic: g.topic, Partition: g.random.Int32N(generatedPartitions), Key: g.key(), Value: g.data(),
		Timestamp: time.Now().Add(-time.Duration(g.random.IntN(5000)) * time.Millisecond),
	}
	if !g.keyed && g.random.IntN(3) == 0 {
		r.Key = g.data()
	}
	for range pick(g.random, 0, 0, 1, 4) {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: pick(g.random, "", "type", "größe"), Value: g.data()})
	}
	return r
}

// data is null, or has a length on either side of a varint's steps.
func (g *generator) data() []byte {
	size := pick(g.random, -1, 0, 1, 5, 20, 63, 64, 200, 200, 8192)
	if size < 0 {
		return nil
	}
	data, spread := make([]byte, size), pick(g.random, 1, 128, 256)
	for i := range data {
		data[i] = byte(g.random.IntN(spread))
	}
	return data
}

func (g *generator) compare() {
	reading := kafkatest.Reading{Uncommitted: g.random.IntN(3) == 0, From: map[int32]int64{}}
	ends := g.broker.Ends(g.t, g.topic)
	var commands strings.Builder
	for partition := range int32(generatedPartitions) {
		reading.From[partition] = pick(g.random, 0, g.random.Int64N(ends[partition]+1), g.random.Int64N(ends[partition]+1))
		fmt.Fprintf(&commands, "-TP %s:%d-%d ", g.topic, partition, reading.From[partition])
	}
	commands.WriteString(pick(g.random, "", "-FMAB 1", "-FMAB 30000") + everything)
	commands.WriteString(" -AOR earliest") // kfake's cleaner moves the start of the log
	if reading.Uncommitted {
		commands.WriteString(" -IL read_uncommitted")
	}
	want := fromRecords(g.broker.Read(g.t, g.topic, reading))
	sameMessages(g.t, commands.String(), byPartition(get(g.t, g.broker, commands.String())), want)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
