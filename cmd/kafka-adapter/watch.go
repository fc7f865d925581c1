package main

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/cli/cmdline"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/launch"
	"kafka-adapter/internal/cli/remote"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/launcher"
	"kafka-adapter/launcher/control"
)

type watchVerb struct {
	commandArgs
	launcherOptions
	cmdline.Program
	Put    string `placeholder:"COMMANDS" help:"Send the results to Kafka with these commands, not to standard output."`
	Format string `default:"raw" help:"How messages are laid out for the program and on standard output: raw, lines or json."`

	Order       string        `enum:"partition,key,none" default:"partition" help:"Which bursts run one after another: those of a partition, those of a key, or none."`
	Attempts    int           `default:"3" placeholder:"N" help:"How often a message is tried before it goes to -ETP or blocks its partition. The default is 3."`
	Backoff     time.Duration `default:"1s" placeholder:"TIME" help:"The wait between two attempts. The default is 1s."`
	OutageCodes []int         `placeholder:"CODE" help:"Exit codes on which the watch waits and blames no message, in place of 75,9,12."`
	Persistent  bool          `help:"Keep the program running, and pass it numbered requests. It needs --pipeline."`
	Pipeline    int           `placeholder:"N" help:"How many requests a persistent program may have open, from 1 to 1024."`
}

func (watchVerb) Help() string {
	return `The program after -- runs once for each message, which it gets on standard input. Without one, messages
pass straight through. An offset is committed only after its result is stored; with -TID, both at once.

Examples:

	kafka-adapter watch --format lines '-SRV localhost -TP orders -GID tail'
	kafka-adapter watch --put '-SRV backup -TP orders' '-SRV localhost -TP orders -GID copy'
	kafka-adapter watch --put '-SRV localhost -TP totals -TID totals' \
	    '-SRV localhost -TP orders -GID totals -ETP orders-failed' -- jq -cj '{id, total}'`
}

func (watchVerb) side() commands.Side { return commands.ConsumerSide }

func (watchVerb) takes(c commands.Command) bool { return c.Name != "-QTY" && c.Name != "-UNTIL" }

func (watchVerb) reword(c commands.Command) commands.Command {
	switch c.Name {
	case "-GID":
		c.Summary = "The consumer group, which keeps the offsets and shares the partitions among watches."
	case "-LSN":
		c.Summary = "Under -LMM, the longest that a logical message waits for more."
	case "-AOR":
		c.Default = "earliest, unless -OCS is never"
	case "-TAIL":
		c.Summary = "Starts at the last messages of each partition that has no stored offset."
	case "-OCS":
		c.Value, c.Summary = "manual|never", "Whether offsets are stored. With manual, that follows the work's success."
	}
	return c
}

func (v *watchVerb) Run(ctx context.Context, con *console.Console) error {
	options, err := v.options(con)
	if err != nil {
		return err
	}
	return launch.Run(ctx, options, func() (*launch.File, error) { return v.load(options.Log) }, nil)
}

// load gives the launcher file that the arguments stand for.
func (v *watchVerb) load(log *slog.Logger) (*launch.File, error) {
	if err := v.check(); err != nil {
		return nil, err
	}
	// To a Watch, a backoff of 0 means the default.
	watch := launcher.Watch{Order: launcher.Order(v.Order), Retry: launcher.Retry{Attempts: v.Attempts, Backoff: max(v.Backoff, time.Nanosecond)}}
	workers, err := v.workers()
	if err != nil {
		return nil, err
	}
	if workers != nil {
		watch.Workers = *workers
	}
	input, output, err := v.cards()
	if err != nil {
		return nil, err
	}
	watch.Name = fmt.Sprintf("%.100s", strings.NewReplacer("*", "_", "?", "_").Replace(input.Topics[0].Name))
	for _, warning := range warnings(input, output) {
		log.Warn(warning)
	}
	if input.Quantity != commands.Unlimited {
		log.Warn("-QTY has no effect on a watch; use get, or --until-idle to end one")
	}
	format, err := header.ParseFormat(v.Format)
	if err != nil {
		return nil, err
	}
	options := launcher.ProgramOptions{Format: format, Pipeline: v.Pipeline, OutageCodes: v.OutageCodes}
	if watch.Map, err = launcher.Program(input, output, options, v.Argv...); err != nil {
		return nil, err
	}
	return &launch.File{Watches: []launcher.Watch{watch}, Control: control.Settings{Listen: v.Listen, Token: remote.TokenFromEnvironment()}}, nil
}

func (v *watchVerb) check() error {
	switch {
	case v.Attempts < 1:
		return fault.Refuse("--attempts must be at least 1", "it counts the first run too")
	case v.Backoff < 0:
		return fault.Refuse("--backoff cannot be negative", "")
	case slices.ContainsFunc(v.OutageCodes, func(code int) bool { return code < 1 }):
		return fault.Refuse("--outage-codes must be 1 or more", "0 means success")
	case v.Persistent && v.Pipeline == 0:
		return fault.Refuse("--persistent needs a --pipeline of 1 or more", program.NumberingHint+"; then add --pipeline 1")
	case !v.Persistent && v.Pipeline != 0:
		return fault.Refuse("--pipeline is for a persistent program", "add --persistent, or remove --pipeline")
	}
	return nil
}

func warnings(input *commands.Consumer, output *commands.Producer) []string {
	if output == nil {
		return input.Warnings
	}
	return slices.Concat(input.Warnings, output.Warnings)
}

// cards returns the input, and the output or nil.
func (v *watchVerb) cards() (*commands.Consumer, *commands.Producer, error) {
	text, parsing, err := v.parseInputs()
	if err != nil {
		return nil, nil, err
	}
	reading := parsing
	reading.Defaults = "-QTY S" // so that any other count is the user's
	input, err := commands.ParseConsumer(text, reading)
	if err != nil || v.Put == "" {
		return input, nil, err
	}
	if text, err = cmdline.CommandString([]string{v.Put}); err != nil {
		return nil, nil, err
	}
	output, err := commands.ParseProducer(text, parsing)
	if err != nil {
		err = fmt.Errorf("--put: %w", err)
	}
	return input, output, err
}
