// Command kafka-adapter connects transformation maps to Apache Kafka, in the
// command language of IBM Transformation Extender's Kafka adapter.
package main

import (
	"context"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"kafka-adapter/internal/cli/cmdline"
	"kafka-adapter/internal/cli/console"
	_ "kafka-adapter/internal/cli/startup" // for its init
	"kafka-adapter/internal/config/resourceuse"
	"kafka-adapter/internal/fault"
)

func main() {
	stopProfile := startProfile()
	con := console.New(os.Stdin, os.Stdout, os.Stderr)
	err := dispatch(con.HandleSignals(), con, os.Args[1:])
	if err != nil {
		con.Error(err)
	}
	stopProfile()
	os.Exit(fault.ExitCode(err))
}

func dispatch(ctx context.Context, con *console.Console, args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser, err := kong.New(cmdline.Grammar[verbs](args[0]),
		kong.Name("kafka-adapter"),
		kong.Writers(con.Stdout, con.Stderr),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(con),
		cmdline.Exact,
		cmdline.Durations,
		kong.PostBuild(allowNoCommands),
		kong.Description(overview),
		kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 100},
		kong.Help(func(options kong.HelpOptions, ctx *kong.Context) error { return printHelp(con, options, ctx) }))
	if err != nil {
		return err
	}
	parsed, err := cmdline.Parse(parser, args)
	if err != nil {
		return err
	}
	err = parsed.Run()
	// What could not be read to its end may have used more resources.
	if !slices.Contains([]fault.Kind{fault.Usage, fault.Load, fault.NoCard}, fault.KindOf(err)) {
		resourceuse.Warn(func(text string) { con.Warn(text) })
	}
	return err
}
