package launcher_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/launcher"
)

// A Go function as the map, exactly once, with an error topic for what it refuses.
func Example() {
	servers, stop := brokerWithOrders("bolts", "", "hinges")
	defer stop()

	input, err := commands.ParseConsumer("-SRV "+servers+" -TP orders -GID shout -ETP orders-failed", commands.Options{})
	if err != nil {
		panic(err)
	}
	output, err := commands.ParseProducer("-SRV "+servers+" -TP loud-orders -TID shout", commands.Options{})
	if err != nil {
		panic(err)
	}
	shout := func(_ context.Context, event *launcher.Event) error {
		order := event.Messages[0]
		if len(order.Value) == 0 {
			return errors.New("the order is empty")
		}
		return event.Put(0, header.Message{Key: order.Key, Value: bytes.ToUpper(order.Value)})
	}

	l, err := launcher.New(
		launcher.Options{UntilIdle: 100 * time.Millisecond, Log: slog.New(slog.DiscardHandler)},
		launcher.Watch{Name: "shout", Map: launcher.Func(input, shout, output), Retry: launcher.Retry{Attempts: 1}},
	)
	if err != nil {
		panic(err)
	}
	if err := l.Run(context.Background()); err != nil {
		panic(err)
	}

	status := l.Status().Watches[0]
	fmt.Println(status.Counters.Events, "events,", status.Counters.ErrorTopicWrites, "in the error topic")
	fmt.Println(status.Failures[0].Reason)
	// Output:
	// 3 events, 1 in the error topic
	// the order is empty
}

// With no program and no output, a watch prints the messages.
func ExampleProgram() {
	servers, stop := brokerWithOrders("bolts", "hinges")
	defer stop()

	input, err := commands.ParseConsumer("-SRV "+servers+" -TP orders -GID print", commands.Options{})
	if err != nil {
		panic(err)
	}
	lines, err := launcher.Program(input, nil, launcher.ProgramOptions{Format: header.Lines})
	if err != nil {
		panic(err)
	}
	options := launcher.Options{UntilIdle: 100 * time.Millisecond, Log: slog.New(slog.DiscardHandler)}
	l, err := launcher.New(options, launcher.Watch{Name: "print", Map: lines})
	if err != nil {
		panic(err)
	}
	if err := l.Run(context.Background()); err != nil {
		panic(err)
	}
	// Output:
	// bolts
	// hinges
}
