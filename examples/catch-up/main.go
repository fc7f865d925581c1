// Command catch-up shows a watch coming back to a backlog, on an embedded
// broker: it switches the producer to a second topic, serves that first, and
// drains the backlog with the capacity that is left.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"time"

	"kafka-adapter/adapter"
	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/devbroker"
	"kafka-adapter/launcher"
)

// The watch and the producer name the same topics and the same set.
const set = "-SRV %brokers% -TP metrics-a metrics-b -CU metrics"

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	broker, err := devbroker.Start(devbroker.Config{Topics: map[string]int32{"metrics-a": 1, "metrics-b": 1}})
	if err != nil {
		return err
	}
	defer broker.Close()
	resources := commands.Resources{"brokers": broker.Addr()}
	producer := adapter.New(adapter.WithResources(resources))
	defer producer.Close()

	// What piled up while the watch was away.
	if err := put(producer, 1500, time.Now().Add(-time.Hour)); err != nil {
		return err
	}
	watch, err := newWatch(resources)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- watch.Run(ctx) }()
	err = produceUntilCaughtUp(out, producer, watch)
	stop()
	return errors.Join(err, <-ended)
}

func newWatch(resources commands.Resources) (*launcher.Launcher, error) {
	input, err := commands.ParseConsumer(set+" -GID dashboard", commands.Options{Resources: resources})
	if err != nil {
		return nil, err
	}
	slow := launcher.Func(input, func(context.Context, *launcher.Event) error {
		time.Sleep(3 * time.Millisecond)
		return nil
	})
	return launcher.New(launcher.Options{Log: slog.New(slog.DiscardHandler)}, launcher.Watch{
		Name: "dashboard", Map: slow, Workers: 1,
		CatchUp: launcher.CatchUp{Lag: 5 * time.Minute, Checks: 3, Interval: 400 * time.Millisecond},
	})
}

func produceUntilCaughtUp(out io.Writer, producer *adapter.Session, watch *launcher.Launcher) error {
	for {
		if err := put(producer, 10, time.Now()); err != nil {
			return err
		}
		time.Sleep(500 * time.Millisecond)
		status := watch.Status().Watches[0]
		if status.State == launcher.StateStopped {
			return errors.New(status.Reason)
		}
		if !status.Ready {
			continue
		}
		c := status.CatchUp
		fmt.Fprintf(out, "active %s, %4.0f s behind; %4d left in the other topic\n", c.Active, c.FreshLagSeconds, c.Backlog)
		if c.Backlog == 0 && c.FreshLagSeconds < 60 && status.Counters.Messages >= 1500 {
			_, err := fmt.Fprintln(out, "caught up")
			return err
		}
	}
}

func put(producer *adapter.Session, count int, at time.Time) error {
	for range count {
		if err := producer.PutMessages(set, header.Message{Value: []byte("cpu=0.42"), Timestamp: at.UnixMilli()}); err != nil {
			return err
		}
	}
	return producer.Commit(context.Background())
}
