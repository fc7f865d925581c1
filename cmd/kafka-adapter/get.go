package main

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/transfer"
	"kafka-adapter/internal/fault"
)

type getVerb struct {
	commandArgs
	Format    string `placeholder:"raw|lines|json" help:"How messages are written. The default is raw."`
	File      string `placeholder:"PATH" help:"Write to this file instead of standard output."`
	Append    bool   `help:"Add to the end of the file."`
	Overwrite bool   `help:"Replace a file that is not empty, even if offsets are committed."`
	Where     string `placeholder:"RULE" help:"Write only the messages for which the rule holds. No offset moves without -OCS."`
	Print     string `placeholder:"RULE" help:"Write the rule's result in place of each value."`
	Count     bool   `help:"Print only how many messages there are, or how many match. No offset moves without -OCS."`
	Pretty    bool   `help:"Lay each message out for people, with its place, time, key and headers."`
}

func (getVerb) side() commands.Side { return commands.ConsumerSide }

func (getVerb) Help() string {
	return `By default it waits for one new message. With -GID it goes on where the group stopped, or for a new
group starts at the oldest message, and commits what it has written.

Examples:

	kafka-adapter get -SRV localhost -TP orders -QTY S -LSN 0 --format lines
	kafka-adapter get -SRV localhost -TP orders -TAIL 10 --format lines
	kafka-adapter get -SRV localhost -TP orders -TAIL 1000 --where 'value.total > 100' --pretty
	kafka-adapter get -SRV localhost -TP orders:2-41 --format json
	kafka-adapter get -SRV localhost -TP orders -GID billing -QTY 500 -LSN 10 -HDR 3 --file batch.frames`
}

func (v *getVerb) Run(ctx context.Context, con *console.Console) error {
	if v.Count {
		return v.count(ctx, con)
	}
	format, err := chosenFormat(v.Format)
	if err != nil {
		return err
	}
	if v.Where != "" {
		v.defaults = "-OCS never" // so that -AOR has the default of a GET that stores nothing
	}
	settings, err := v.consumer(con, topicRequired)
	if err != nil {
		return err
	}
	return withPool(con, func(pool *write.Pool) error {
		view := transfer.View{Where: v.Where, Print: v.Print, Pretty: v.Pretty}
		return transfer.Get(ctx, con, pool, settings, format, view, transfer.OutputFlags{Path: v.File, Append: v.Append, Overwrite: v.Overwrite})
	})
}

func (v *getVerb) count(ctx context.Context, con *console.Console) error {
	if v.Format != "" || v.File != "" || v.Print != "" || v.Append || v.Overwrite || v.Pretty {
		return fault.Refuse("--count writes no messages", "leave out --format, --file, --append, --overwrite, --print and --pretty")
	}
	v.defaults = "-QTY S -LSN 0 -OCS never"
	settings, err := v.consumer(con, topicRequired)
	if err != nil {
		return err
	}
	return withPool(con, func(pool *write.Pool) error { return transfer.Count(ctx, con, pool, settings, v.Where) })
}

// chosenFormat returns "" when --format is not given.
func chosenFormat(name string) (header.Format, error) {
	if name == "" {
		return "", nil
	}
	return header.ParseFormat(name)
}
