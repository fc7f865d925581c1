package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/judge"
	"kafka-adapter/internal/test/chaos/message"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestTheLaunchWorkloadPassesItsCheckerWithoutFaults(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := kafkatest.Context(t)
	broker, _ := kafkatest.Fake(t)
	j, err := judge.New(broker.Addr())
	must(err)
	defer j.Close()
	w := &workload{kind: kind{name: "launch", outputs: []string{"launch", errorTopic, auditTopic}}, findings: check.Findings{}}
	_, err = broker.Admin(t).CreateTopics(ctx, int32(j.Size(inputTopic)), 1, nil, append(w.outputs, inputTopic)...)
	must(err)
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Addr()), kgo.DefaultProduceTopic(inputTopic))
	must(err)
	defer client.Close()
	var orders []*kgo.Record
	for id := message.First(0); len(orders) < 1000; id++ {
		orders = append(orders, &kgo.Record{Key: id.Key(), Value: id.Value()})
	}
	must(client.ProduceSync(ctx, orders...).FirstErr())

	path := filepath.Join(t.TempDir(), "launch.map.yaml")
	must(os.WriteFile(path, []byte(launchMap(seat{workload: w, connection: "-SRV " + broker.Addr()})), 0o600))
	m, err := launcher.LoadMap(path, "", nil)
	must(err)
	l, err := launcher.New(launcher.Options{UntilIdle: 300 * time.Millisecond}, launcher.Watch{Name: "chaos", Map: m, Workers: 8, Order: launcher.ByKey, Retry: launcher.Retry{Attempts: 1}})
	must(err)
	must(l.Run(ctx))

	topics := map[string][]check.Record{}
	for _, topic := range append(w.outputs, inputTopic) {
		ends, err := j.Settled(ctx, topic)
		must(err)
		topics[topic], err = j.Read(ctx, topic, ends, kgo.ReadCommitted())
		must(err)
	}
	r := &run{input: check.NewSharedTopic(topics[inputTopic], nil)}
	must(r.verifyLaunch(w, topics))
	if len(w.findings) > 0 || len(topics[auditTopic]) != len(orders) || len(topics[errorTopic]) == 0 {
		t.Errorf("%s\n%v", w.tally.remark, w.findings)
	}
}
