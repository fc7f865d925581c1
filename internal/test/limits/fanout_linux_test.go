package limits

import (
	"maps"
	"slices"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

func TestManyPartitionsThatFanOutShareOneBoundOnMemory(t *testing.T) {
	const partitions = 100
	d := newDesk(t)
	d.in = d.broker.Topic(t, partitions)
	records := kafkatest.Records(d.in, slices.Repeat([]string{"x"}, partitions)...)
	for i, record := range records {
		record.Partition = int32(i)
	}
	d.broker.Produce(t, records...)
	d.write("m.yaml", `
inputs:  [{kafka: "-SRV %env:SERVER% -TP %env:IN% -GID %env:IN% -AOR earliest"}]
outputs: [{file: /dev/null, split: true, rule: 'map(1..3000, repeat("x", 1000))'}]`)
	d.write("l.yaml", "watches: [{name: w, map: m.yaml}]")
	if code, text := d.metered("GOMAXPROCS=2 kafka-adapter launch --until-idle 100ms l.yaml", 200); code != 0 {
		t.Fatalf("code %d: %s", code, text)
	}
	if committed := d.broker.Committed(t, d.in, d.in); slices.Min(slices.Collect(maps.Values(committed))) != 1 {
		t.Errorf("the offsets are %v", committed)
	}
}
