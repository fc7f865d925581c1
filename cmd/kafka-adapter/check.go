package main

import (
	"cmp"
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/cli/check"
	"kafka-adapter/internal/cli/console"
)

type checkVerb struct {
	commandArgs
	Get  bool `xor:"side" help:"Check what get needs. By default the commands tell which is meant."`
	Put  bool `xor:"side" help:"Check what put needs."`
	JSON bool `help:"Print JSON instead of lines."`
}

func (checkVerb) side() commands.Side { return commands.EitherSide }

func (checkVerb) Help() string {
	return `It tries the address, TCP, TLS, the login, every broker, the topics and the
rights, and names the likely fix for what fails. It writes nothing.

Examples:

	kafka-adapter check -APF client.properties
	kafka-adapter check --put --json -SRV localhost -TP invoices`
}

func (v *checkVerb) Run(ctx context.Context, con *console.Console) error {
	text, options, err := v.parseInputs()
	if err != nil {
		return err
	}
	plan, err := check.NewPlan(text, chosenSide(v.Get, v.Put), options)
	if err != nil {
		return err
	}
	con.Warn(plan.Warnings...)
	return withPool(con, func(pool *write.Pool) error { return v.report(ctx, con, plan, pool) })
}

func (v *checkVerb) report(ctx context.Context, con *console.Console, plan *check.Plan, pool *write.Pool) error {
	var printErr error
	report, err := check.Run(ctx, plan, pool.Cluster, func(step check.Step) {
		for _, line := range step.Lines() {
			if !v.JSON && printErr == nil {
				printErr = con.Printf("%s\n", console.Printable(line))
			}
		}
	})
	if v.JSON {
		printErr = con.JSON(report)
	}
	return cmp.Or(err, printErr)
}
