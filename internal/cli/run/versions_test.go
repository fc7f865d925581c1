package run_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// scatterKeys writes each key several times to any partition, with timestamps
// that tie and go back. It returns the values that must win.
func scatterKeys(b *bench, topic string, partitions int32, tombstones bool) map[string]int {
	const keys, messages = 200, 1200
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now().Truncate(time.Second)
	var records []*kgo.Record
	last := make([]map[string]int, partitions)
	for p := range last {
		last[p] = map[string]int{}
	}
	for n := range messages {
		key := fmt.Sprint("k", random.IntN(keys))
		r := &kgo.Record{Topic: topic, Key: []byte(key), Partition: random.Int32N(partitions), Timestamp: now.Add(-time.Duration(random.IntN(5)) * time.Second)}
		if !tombstones || random.IntN(4) > 0 {
			r.Value = fmt.Appendf(nil, `{"id":%q,"n":%d}`, key, n)
		}
		records = append(records, r)
		last[r.Partition][key] = n
	}
	winners := map[string]int{}
	for _, ofPartition := range last {
		for key, n := range ofPartition {
			if rival, found := winners[key]; !found || !records[n].Timestamp.Before(records[rival].Timestamp) {
				winners[key] = n
			}
		}
	}
	maps.DeleteFunc(winners, func(_ string, n int) bool { return records[n].Value == nil })
	client := b.broker.Client(b, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(1024))
	if err := client.ProduceSync(kafkatest.Context(b), records...).FirstErr(); err != nil {
		b.Fatal(err)
	}
	return winners
}

func TestAmongATablesPartitionsTheLaterTimestampWins(t *testing.T) {
	for _, keys := range []string{"index: $key", "index: $key, follow: true", "index: id", "index: id, follow: true"} {
		t.Run(keys, func(t *testing.T) {
			b := newBench(t)
			topic := b.broker.Topic(t, 4)
			want := scatterKeys(b, topic, 4, strings.Contains(keys, "$key"))
			// Small fetches make the partitions take turns.
			b.mustRun(`
inputs:
  - {name: trigger, format: text}
  - {name: t, kafka: "%srv% -TP `+topic+` -AP max.partition.fetch.bytes=1024", format: json, `+keys+`}
outputs: [{file: "-", format: json, rule: 'fromPairs(map(values(t), [#.id, #.n]))'}]`, "-IE1", "go")
			var got map[string]int
			if err := json.Unmarshal([]byte(b.stdout.String()), &got); err != nil || !maps.Equal(got, want) {
				t.Errorf("got %v, %v\nwant %v", got, err, want)
			}
		})
	}
}

func TestATableIsReadWholeUnlessItsCardAsksForStoredOffsets(t *testing.T) {
	b := newBench(t)
	b.produce("a")
	b.mustRun(`{inputs: [{name: m, kafka: "%from%"}], outputs: [{kafka: "%to%", rule: m.value}]}`)
	b.produce("b")
	b.write("group.properties", "group.id="+b.group)
	b.write("latest.properties", "auto.offset.reset=latest")
	for commands, want := range map[string]string{
		"-APF group.properties":             "a+b\n",
		"-APF latest.properties":            "a+b\n",
		"-GID %group%":                      "a+b\n",
		"-GID %group% -OCS never":           "b\n",
		"-APF group.properties -OCS never":  "a+b\n",
		"-APF group.properties -OCS Never":  "a+b\n",
		"-APF latest.properties -OCS never": "a+b\n",
		"-AP group.id=%group% -OCS never":   "b\n",
	} {
		before := len(b.stdout.String())
		b.mustRun(`
inputs:  [{name: trigger, format: text}, {name: all, kafka: "%srv% -TP %in% `+commands+`", format: text}]
outputs: [{file: "-", format: text, rule: 'join(all, "+")'}]`, "-IE1", "go")
		if got := b.stdout.String()[before:]; got != want {
			t.Errorf("%s: got %q, want %q", commands, got, want)
		}
	}
	b.wantOffset(1)
}
