package main

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/transfer"
	"kafka-adapter/internal/work"
)

type getVerb struct {
	commandArgs
	Format    string `placeholder:"raw|lines|json" help:"How messages are written. The default is raw."`
	File      string `placeholder:"PATH" help:"Write to this file instead of standard output."`
	Append    bool   `help:"Add to the end of the file."`
	Overwrite bool   `help:"Replace a file that is not empty, even if offsets are committed."`
}

func (getVerb) side() commands.Side { return commands.ConsumerSide }

func (getVerb) Help() string {
	return `By default it waits for one new message. With -GID it goes on where the group stopped, and commits
what it has written.

Examples:

	kafka-adapter get -SRV localhost -TP orders -QTY S -LSN 0 --format lines
	kafka-adapter get -SRV localhost -TP orders -TAIL 10 --format lines
	kafka-adapter get -SRV localhost -TP orders:2-41 --format json
	kafka-adapter get -SRV localhost -TP orders -GID billing -QTY 500 -LSN 10 -HDR 3 --file batch.frames`
}

func (v *getVerb) Run(ctx context.Context, con *console.Console) error {
	format, err := chosenFormat(v.Format)
	if err != nil {
		return err
	}
	settings, err := v.consumer(con, topicRequired)
	if err != nil {
		return err
	}
	return withPool(con, func(pool *work.Pool) error {
		return transfer.Get(ctx, con, pool, settings, format, transfer.OutputFlags{Path: v.File, Append: v.Append, Overwrite: v.Overwrite})
	})
}

// chosenFormat returns "" when --format is not given.
func chosenFormat(name string) (header.Format, error) {
	if name == "" {
		return "", nil
	}
	return header.ParseFormat(name)
}
