package main

import (
	"cmp"
	"context"

	"kafka-adapter/commands"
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

Given a map or a launcher file in place of commands, it tries every card. A
database prepares the card's statement, and its columns are compared.

Examples:

	kafka-adapter check -APF client.properties
	kafka-adapter check --put --json -SRV localhost -TP invoices
	kafka-adapter check store.map.yaml`
}

func (v *checkVerb) Run(ctx context.Context, con *console.Console) error {
	if path := v.yamlFile(); path != "" && !v.Get && !v.Put {
		return v.checkFile(ctx, con, path)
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

func (v *checkVerb) checkFile(ctx context.Context, con *console.Console, path string) error {
	resources, err := v.resources()
	if err != nil {
		return err
	}
	var all []check.Subject
	err = eachMap(path, resources, func(m *mapping.Map, watch string) error {
		all = append(all, check.Subject{Loaded: m, Watch: watch})
		return nil
	})
	if err != nil {
		return err
	}
	return withPool(con, func(pool *write.Pool) error {
		return v.report(con, func(show func(check.Step)) (check.Report, error) {
			return check.RunMaps(ctx, all, pool.Cluster, con.Log, show)
		})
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
