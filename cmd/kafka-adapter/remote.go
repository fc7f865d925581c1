package main

import (
	"context"
	"strings"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/remote"
)

// remoteOptions are those of the verbs that call a running launcher.
type remoteOptions struct {
	Address   string `default:"127.0.0.1:5015" placeholder:"HOST:PORT" help:"Where the launcher listens, or a URL. The default is 127.0.0.1:5015."`
	TokenFile string `placeholder:"FILE" help:"Read the launcher's token from this file, not from KAFKA_ADAPTER_TOKEN. A token that your own launcher has made is found without either."`
}

// watchChoice is the argument of pause and resume.
type watchChoice struct {
	remoteOptions
	Watch *string `arg:"" optional:"" help:"The watch's name. Without it, every watch of the launcher."`
}

// apply makes a change, and prints done before the names of the watches that it was for.
func (c *watchChoice) apply(ctx context.Context, con *console.Console, change remote.Change, done string) error {
	client, err := remote.NewClient(c.Address, c.TokenFile)
	if err != nil {
		return err
	}
	names, err := client.Apply(ctx, change, c.Watch)
	if err != nil {
		return err
	}
	return con.Printf("%s %s\n", done, console.Printable(strings.Join(names, ", ")))
}
