// Command chaos runs the product against three Apache Kafka brokers while it
// kills and pauses processes and breaks connections, and then checks with an
// independent client that every promise was kept. docs/contributing/chaos.md describes it.
//
// It exits with 1 on a finding, and with 2 if the run itself failed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"kafka-adapter/internal/test/chaos/worker"
)

func main() {
	worker.RunIfAsked()
	os.Exit(exitCode())
}

func exitCode() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	o, err := parseOptions(os.Args[1:])
	if err == nil {
		err = execute(ctx, o, os.Stdout)
	}
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	fmt.Fprintln(os.Stderr, "chaos:", err)
	if errors.Is(err, errFindings) {
		return 1
	}
	return 2
}
