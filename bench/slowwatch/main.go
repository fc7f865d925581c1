// Command slowwatch is the launcher of the catch-up benchmark. Its argument is
// the input's commands. Its map waits 5 ms, on two workers, and prints each
// message with the time; it also prints when its number of partitions changes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/launcher"
)

func main() {
	input, err := commands.ParseConsumer(os.Args[len(os.Args)-1], commands.Options{})
	if err != nil {
		log.Fatal(err)
	}
	watch := launcher.Watch{Name: "slow", Workers: 2, Map: launcher.Func(input, func(_ context.Context, event *launcher.Event) error {
		time.Sleep(5 * time.Millisecond)
		_, err := fmt.Printf("message %s %d\n", event.Messages[0].Value, time.Now().UnixNano())
		return err
	})}
	if input.CatchUp != "" {
		watch.CatchUp = launcher.CatchUp{Lag: time.Minute, Interval: 2 * time.Second}
	}
	l, err := launcher.New(launcher.Options{}, watch)
	if err != nil {
		log.Fatal(err)
	}
	go reportPartitions(l)
	if err := l.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func reportPartitions(l *launcher.Launcher) {
	last := 0
	for range time.Tick(50 * time.Millisecond) {
		if count := len(l.Status().Watches[0].Partitions); count != last {
			last = count
			fmt.Printf("partitions %d %d\n", count, time.Now().UnixNano())
		}
	}
}
