package main

import (
	"context"
	"io"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/eval"
	"kafka-adapter/internal/format/window"
)

type evalVerb struct {
	Rule   string   `arg:"" help:"The rule. It knows each JSON value on standard input as value."`
	Import []string `sep:"none" placeholder:"FILE" help:"Let the rule call the functions of this file. May be repeated."`
}

func (evalVerb) Help() string {
	return `It prints each result as a line of JSON. A rule that does not use value runs once and reads nothing.

Examples:

	kafka-adapter eval 'sum(value.items, .price * .qty)' < orders.jsonl
	kafka-adapter eval 'round(19.99 * 1.2, 2)'
	kafka-adapter eval --import lib/tax.yaml 'vat(100, "DE")'`
}

func (v *evalVerb) Run(ctx context.Context, con *console.Console) error {
	return eval.Run(ctx, v.Rule, v.Import, window.Pipe{ReadCloser: io.NopCloser(con.Stdin), Context: ctx}, con.Stdout)
}
