package main

import (
	"context"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/run"
	"kafka-adapter/internal/fault"
)

type runVerb struct {
	resourceOptions
	DryRun    bool     `help:"Print what would be written. Join no group and commit nothing."`
	Trace     bool     `help:"With --dry-run, also print each let, function call, when and output."`
	Overwrite bool     `help:"Replace output files that are not empty, though the map commits offsets or moves its input files."`
	Maps      []string `arg:"" name:"map" help:"Map files, each followed by its overrides, or @file."`
}

func (runVerb) Help() string {
	return `A map reads input cards and builds output cards, by rules or with a program. Nothing is visible
before it commits. Overrides redirect a card by its number:

	-IAKAFKA1 'COMMANDS'   -OAKAFKA1 'COMMANDS'   Kafka; these replace the card's commands of the same name
	-IF1 PATH              -OF1 PATH, -OF1+ PATH  a file; + appends
	-IE1 TEXT              -OE1                   inline input; standard output
	-AE, -AE=FILE                                 a summary of the run

After the number come Rn:s (n attempts, s seconds apart), PM or PB (map or burst scope), and AF
(having no message is a failure).

Examples:

	kafka-adapter run --dry-run invoice.map.yaml -IF1 orders.jsonl
	kafka-adapter run invoice.map.yaml -IAKAFKA1PB '-QTY S -LSN 5 -ETP orders-failed' -OAKAFKA1 '-TID billing'
	kafka-adapter run --set brokers=kafka1:9092 @nightly.args`
}

func (v *runVerb) Run(ctx context.Context, con *console.Console) error {
	if v.Trace && !v.DryRun {
		return fault.Refuse("--trace is for a dry run", "add --dry-run")
	}
	resources, err := v.resources()
	if err != nil {
		return err
	}
	progress := con.Progress("read", console.UnknownTotal)
	defer progress.Stop()
	return run.All(ctx, v.Maps, run.Options{
		Log: con.Log, Stdin: con.Stdin, Stdout: con.Stdout, Stderr: con.Stderr,
		Resources: resources,
		DryRun:    v.DryRun,
		Trace:     v.Trace,
		Overwrite: v.Overwrite,
		Progress:  progress.Add,
		Waiting:   func() { con.Note("waiting for messages on input 1; -LSN says how long, and Ctrl-C stops") },
	})
}
