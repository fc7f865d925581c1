package main

import (
	"cmp"
	"context"
	"regexp"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/cli/check"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/mapping"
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

Given a map file in place of commands, it tries each card of that map. A
database prepares the card's statement, and its columns are compared.

Examples:

	kafka-adapter check -APF client.properties
	kafka-adapter check --put --json -SRV localhost -TP invoices
	kafka-adapter check store.map.yaml`
}

func (v *checkVerb) Run(ctx context.Context, con *console.Console) error {
	if len(v.Commands) == 1 && !v.Get && !v.Put && mapName.MatchString(v.Commands[0]) {
		return v.checkMap(ctx, con, v.Commands[0])
	}
	text, options, err := v.parseInputs()
	if err != nil {
		return err
	}
	plan, err := check.NewPlan(text, chosenSide(v.Get, v.Put), options)
	if err != nil {
		return err
	}
	con.Warn(plan.Warnings...)
	return withPool(con, func(pool *write.Pool) error {
		return v.report(con, func(show func(check.Step)) (check.Report, error) { return check.Run(ctx, plan, pool.Cluster, show) })
	})
}

// mapName is the path of a map file. Commands begin with a dash, and a file of them with @.
var mapName = regexp.MustCompile(`(?i)^[^-@\s].*\.ya?ml$`)

func (v *checkVerb) checkMap(ctx context.Context, con *console.Console, path string) error {
	resources, err := v.resources()
	if err != nil {
		return err
	}
	m, err := mapping.Load(path, mapping.LoadOptions{Resources: resources})
	if err != nil {
		return err
	}
	return v.report(con, func(show func(check.Step)) (check.Report, error) {
		return check.RunMap(ctx, m, &card.Env{Log: con.Log}, show)
	})
}

func (v *checkVerb) report(con *console.Console, run func(show func(check.Step)) (check.Report, error)) error {
	var printErr error
	report, err := run(func(step check.Step) {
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
