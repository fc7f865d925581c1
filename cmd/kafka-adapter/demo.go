package main

import (
	"context"
	"os"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/demo"
)

type demoVerb struct{}

func (demoVerb) Help() string {
	return `It needs no Kafka, takes a few seconds and leaves nothing behind.`
}

func (demoVerb) Run(ctx context.Context, con *console.Console) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return demo.Run(ctx, self, con.Stdout)
}
