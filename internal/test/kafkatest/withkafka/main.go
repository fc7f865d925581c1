// Command withkafka starts one Apache Kafka broker, runs a command against it
// and stops it, so that all the packages of a go test run share one broker:
//
//	go run ./internal/test/kafkatest/withkafka go test ./...
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"kafka-adapter/internal/test/kafkatest/apache"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withkafka:", err)
		os.Exit(1)
	}
}

func run(command []string) error {
	if len(command) == 0 {
		return errors.New("usage: withkafka COMMAND [ARGUMENT...]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	node, err := apache.Start(apache.Config{})
	if err != nil {
		return err
	}
	defer node.Close()

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "KAFKA_TEST=real", "KAFKA_TEST_BROKER="+node.Addr())
	err = cmd.Run()
	if err != nil && ctx.Err() == nil && !node.Running() {
		return fmt.Errorf("%w; the broker died meanwhile:\n%s", err, node.Log())
	}
	return err
}
