package main

import (
	"cmp"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/console"
)

type explainVerb struct {
	commandArgs
	Get  bool `xor:"side" help:"Read the commands as get would. By default they tell which is meant."`
	Put  bool `xor:"side" help:"Read the commands as put would."`
	JSON bool `help:"Print JSON instead of a table."`
}

func (explainVerb) side() commands.Side { return commands.EitherSide }

func (explainVerb) Help() string {
	return `It connects to nothing, and prints no secret.

Examples:

	kafka-adapter explain -SRV localhost -TP orders -GID billing -APF client.properties
	kafka-adapter explain --put --json @commands.txt`
}

func (v *explainVerb) Run(con *console.Console) error {
	text, options, err := v.parseInputs()
	if err != nil {
		return err
	}
	explanation, err := commands.Explain(text, chosenSide(v.Get, v.Put), options)
	if err != nil {
		return err
	}
	con.Warn(explanation.Warnings...)
	if v.JSON {
		return con.JSON(explanation)
	}
	var rows [][]string
	for _, row := range explanation.Rows {
		rows = append(rows, []string{cmp.Or(row.Command, "-"), cmp.Or(row.Property, "-"), row.Value, row.Origin})
	}
	if err := con.Printf("Settings of a %s:\n\n", explanation.Side); err != nil {
		return err
	}
	return con.Table([]string{"COMMAND", "PROPERTY", "VALUE", "FROM"}, rows)
}
