package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/replay"
	"kafka-adapter/internal/config/suggest"
)

type replayVerb struct {
	commandArgs
	To      string `placeholder:"TOPIC" help:"Send the messages here, not back where they came from."`
	Where   string `placeholder:"RULE" help:"Send only the messages for which the rule holds. No offset moves without -OCS."`
	Again   bool   `help:"Also send the messages that have been replayed before."`
	Execute bool   `help:"Send them. Without this, only show what would be sent."`
}

func (replayVerb) Help() string {
	return `-TP names the error topic, and -GID a group that remembers how far it has been replayed. Each message
is sent once, whether from here or from a launcher's page.

Examples:

	kafka-adapter replay '-SRV localhost -TP orders-failed -GID replay'
	kafka-adapter replay --where 'headers["error.message"] contains "customer"' '-SRV localhost -TP orders-failed'
	kafka-adapter replay --execute '-SRV localhost -TP orders-failed -GID replay'`
}

func (v *replayVerb) Run(ctx context.Context, con *console.Console) error {
	text, parsing, err := v.parseInputs()
	if err != nil {
		return err
	}
	options := replay.Options{Commands: text, Parsing: parsing, To: v.To, Where: v.Where, Again: v.Again, Execute: v.Execute, Log: con.Log}
	if !v.Execute {
		options.List = func(e errtopic.Entry) error {
			return con.Printf("%s\n", console.Printable(e.Place+"  from "+e.Origin+"  "+e.Reason))
		}
	}
	result, err := replay.Run(ctx, options)
	if err != nil && len(result.Messages) == 0 {
		return err
	}
	return errors.Join(err, v.print(con, result))
}

func (v *replayVerb) print(con *console.Console, result replay.Result) error {
	verb, text := "would send", ""
	if v.Execute {
		verb = "sent"
	}
	for _, topic := range slices.Sorted(maps.Keys(result.Messages)) {
		text += verb + " " + suggest.Count(result.Messages[topic], "message") + " to " + console.Printable(topic) + "\n"
	}
	if result.Reports > 0 {
		text += "passed over " + suggest.Count(result.Reports, "report") + " of failed commits\n"
	}
	if result.Replayed > 0 {
		text += "passed over " + suggest.Count(result.Replayed, "message") + " already replayed\n"
	}
	if len(result.Messages) == 0 {
		return con.Printf("%snothing to replay\n", text)
	}
	if v.To == "" {
		con.Warn("every group that reads the original topic sees replayed messages again; --to TOPIC avoids that")
	}
	if !v.Execute {
		text += "nothing was changed; add --execute to send\n"
	}
	return con.Printf("%s", text)
}
