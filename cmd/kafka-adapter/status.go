package main

import (
	"context"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/remote"
)

type statusVerb struct {
	remoteOptions
	JSON bool `xor:"output" help:"Print everything as JSON, with each partition and the recent failures."`
	Link bool `xor:"output" help:"Print a link that signs in to the status page. It holds the token."`
}

func (statusVerb) Help() string {
	return `The launcher must have been given listen in its file, or --listen. The exit code is 0 whenever it
answers, and 12 if it does not or refuses the token.

Examples:

	kafka-adapter status
	kafka-adapter status --link
	kafka-adapter status --address billing-2:5015 --token-file token.txt --json`
}

func (v *statusVerb) Run(ctx context.Context, con *console.Console) error {
	client, err := remote.NewClient(v.Address, v.TokenFile)
	if err != nil {
		return err
	}
	if v.Link {
		link, err := client.Link(ctx)
		if err != nil {
			return err
		}
		return con.Printf("%s\n", link)
	}
	report, err := client.Status(ctx)
	if err != nil {
		return err
	}
	if v.JSON {
		return con.JSON(report)
	}
	return remote.PrintStatus(con, report)
}
