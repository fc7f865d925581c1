package launcher_test

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/test/kafkatest"
)

// brokerWithOrders starts a broker for an example, with values in the topic "orders".
func brokerWithOrders(values ...string) (servers string, stop func()) {
	broker, err := devbroker.Start(devbroker.Config{Topics: map[string]int32{"orders": 1}})
	if err != nil {
		panic(err)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Addr()))
	if err != nil {
		panic(err)
	}
	defer client.Close()
	if err := client.ProduceSync(context.Background(), kafkatest.Records("orders", values...)...).FirstErr(); err != nil {
		panic(err)
	}
	return broker.Addr(), broker.Close
}
