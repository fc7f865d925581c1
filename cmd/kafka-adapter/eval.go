package main

import (
	"context"
	"io"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/eval"
	"kafka-adapter/internal/format/window"
)

type evalVerb struct {
	Rule   string   `arg:"" help:"The rule. It knows each record as value."`
	File   string   `placeholder:"PATH" help:"Read this file in place of standard input."`
	Format string   `placeholder:"NAME" help:"The format of the records, as on an input card. The default is json."`
	Key    []string `sep:"none" placeholder:"NAME=VALUE" help:"A key of that format, such as encoding=ibm037. Write a list or a mapping in YAML's brackets. May be repeated."`
	Import []string `sep:"none" placeholder:"FILE" help:"Let the rule call the functions of this file. May be repeated."`
}

func (evalVerb) Help() string {
	return `It prints each result as a line of JSON. A rule that does not use value runs once and reads nothing.

Examples:

	kafka-adapter eval 'sum(value.items, .price * .qty)' < orders.jsonl
	kafka-adapter eval 'round(19.99 * 1.2, 2)'
	kafka-adapter eval --format x12 --file po.edi value
	kafka-adapter eval --format fixed --key copybook=order.cpy --key encoding=ibm037 --file orders.dat value
	kafka-adapter eval --import lib/tax.yaml 'vat(100, "DE")'`
}

func (v *evalVerb) Run(ctx context.Context, con *console.Console) error {
	options := eval.Options{Imports: v.Import, File: v.File, Format: v.Format, Keys: v.Key, Warn: func(text string) { con.Warn(text) }}
	return eval.Run(ctx, v.Rule, options, window.Pipe{ReadCloser: io.NopCloser(con.Stdin), Context: ctx}, con.Stdout)
}
