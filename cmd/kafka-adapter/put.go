package main

import (
	"cmp"
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/transfer"
	"kafka-adapter/internal/fault"
)

type putVerb struct {
	commandArgs
	Format       string `placeholder:"raw|lines|json" help:"How the input is split into messages. The default is raw."`
	File         string `placeholder:"PATH" help:"Read this file instead of standard input."`
	KeySeparator string `placeholder:"TEXT" help:"Send each line as a key, this text and a value. \\t is a tab."`
}

func (putVerb) side() commands.Side { return commands.ProducerSide }

func (putVerb) Help() string {
	return `By default the whole input is one message. It succeeds only when every message is acknowledged.

Examples:

	kafka-adapter put -SRV localhost -TP orders -KEY acme --file order.xml
	kafka-adapter put -SRV localhost -TP orders -TID import --format lines < orders.jsonl
	kafka-adapter put -SRV localhost -TP prices --key-separator = < prices.txt
	kafka-adapter put -SRV localhost -HDR 3 --file batch.frames`
}

func (v *putVerb) Run(ctx context.Context, con *console.Console) error {
	format, err := chosenFormat(v.Format)
	if err != nil {
		return err
	}
	if v.KeySeparator != "" {
		if format = cmp.Or(format, header.Lines); format != header.Lines {
			return fault.Refuse("--key-separator splits lines, so it cannot go with --format "+string(format), "leave --format out")
		}
	}
	rule := topicRequired
	if format == header.JSON {
		rule = topicOptional // each line may name its own
	}
	settings, err := v.producer(con, rule)
	if err != nil {
		return err
	}
	return withPool(con, func(pool *write.Pool) error {
		return transfer.Put(ctx, con, pool, settings, format, v.File, v.KeySeparator)
	})
}
