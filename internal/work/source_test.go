package work_test

import (
	"slices"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/cardtest"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/work"
)

func TestTheSourceInMemoryConforms(t *testing.T) {
	var log cardtest.Log
	for range cardtest.Messages {
		log.Append(work.Partition{Topic: "orders"}, nil, []byte("order"))
	}
	cardtest.RunSource(t, func() work.Source { return log.Open() })
}

func TestAClaimConformsAsASource(t *testing.T) {
	broker := kafkatest.Shared(t)
	topic := broker.Topic(t, 1)
	broker.Produce(t, kafkatest.Records(topic, slices.Repeat([]string{"order"}, cardtest.Messages)...)...)
	settings, err := commands.ParseConsumer("-SRV "+broker.Addr()+" -TP "+topic+" -GID "+broker.Name(t)+" -AOR earliest", commands.Options{})
	if err != nil {
		t.Fatal(err)
	}
	pool := write.NewPool(nil)
	defer pool.Close()
	topics, err := feed.New(pool, settings, feed.Options{Watch: true})
	if err != nil {
		t.Fatal(err)
	}
	defer topics.Close()
	cardtest.RunSource(t, func() work.Source {
		claim, err := topics.Claim(kafkatest.Context(t))
		if err != nil {
			t.Fatal(err)
		}
		return claim.Source(func() {})
	})
}
