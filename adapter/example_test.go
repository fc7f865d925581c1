package adapter_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"kafka-adapter/adapter"
	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/devbroker"
)

// exampleBroker stands for your cluster, which the examples call %brokers%.
func exampleBroker() (option adapter.Option, stop func()) {
	broker, err := devbroker.Start(devbroker.Config{})
	check(err)
	return adapter.WithResources(commands.Resources{"brokers": broker.Addr()}), broker.Close
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	brokers, stop := exampleBroker()
	defer stop()
	ctx, session := context.Background(), adapter.New(brokers)

	check(session.Put("-SRV %brokers% -TP orders", []byte("order 1001")))
	check(session.Commit(ctx))

	order, err := session.Get(ctx, "-SRV %brokers% -TP orders -GID billing")
	check(err)
	fmt.Printf("%s\n", order)
	check(session.Commit(ctx)) // only now has the group read it
	check(session.Close())
	// Output: order 1001
}

// With -TID the invoices and the orders' offsets commit together, so each order
// has one invoice however often the program is killed.
func Example_exactlyOnce() {
	brokers, stop := exampleBroker()
	defer stop()
	ctx, session := context.Background(), adapter.New(brokers)
	check(session.PutMessages("-SRV %brokers% -TP orders", header.Message{Key: []byte("c-7"), Value: []byte("order 1001")}))
	check(session.Commit(ctx))

	const (
		orders   = "-SRV %brokers% -TP orders -GID billing -QTY 500 -LSN 0"
		invoices = "-SRV %brokers% -TP invoices -TID billing"
	)
	check(session.Connect(ctx, invoices))
	for {
		messages, err := session.GetMessages(ctx, orders)
		check(err)
		if len(messages) == 0 {
			break
		}
		for _, order := range messages {
			invoice := header.Message{Key: order.Key, Value: bytes.Replace(order.Value, []byte("order"), []byte("invoice"), 1)}
			check(session.PutMessages(invoices, invoice))
		}
		check(session.Commit(ctx))
	}

	written, err := session.GetMessages(ctx, "-SRV %brokers% -TP invoices -AOR earliest")
	check(err)
	fmt.Printf("%s: %s\n", written[0].Key, written[0].Value)
	check(session.Close())
	// Output: c-7: invoice 1001
}

func ExampleSession_Rollback() {
	brokers, stop := exampleBroker()
	defer stop()
	ctx, session := context.Background(), adapter.New(brokers)
	check(session.Put("-SRV %brokers% -TP orders", []byte("order 1001")))
	check(session.Commit(ctx))

	for range 2 {
		order, err := session.Get(ctx, "-SRV %brokers% -TP orders -GID billing -LSN 0")
		check(err)
		fmt.Printf("%s\n", order)
		session.Rollback()
	}
	check(session.Close())
	// Output:
	// order 1001
	// order 1001
}
