package main

import (
	"context"
	"errors"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/secretenv"
	"kafka-adapter/internal/textfile"
	"kafka-adapter/launcher/control"
)

// tokenVariable holds the token of the control interface, for a launcher and for
// the verbs that call one. There is no option for it, which ps would show.
const tokenVariable = "KAFKA_ADAPTER_TOKEN"

// tokenFromEnvironment also keeps the variable from the programs that maps start.
func tokenFromEnvironment() string {
	token, _ := secretenv.Lookup(tokenVariable)
	return strings.TrimSpace(token)
}

// remoteOptions are those of the verbs that call a running launcher.
type remoteOptions struct {
	Address   string `default:"127.0.0.1:5015" placeholder:"HOST:PORT" help:"Where the launcher listens, or a URL. The default is 127.0.0.1:5015."`
	TokenFile string `placeholder:"FILE" help:"Read the launcher's token from this file, not from KAFKA_ADAPTER_TOKEN."`
}

func (o *remoteOptions) call(request func(*control.Client) (*control.Report, error)) (*control.Report, error) {
	token := tokenFromEnvironment()
	if o.TokenFile != "" {
		text, err := textfile.Read(o.TokenFile)
		if err != nil {
			return nil, fault.New(fault.Usage, "--token-file: %w", err)
		}
		if token = strings.TrimSpace(text); token == "" {
			return nil, fault.New(fault.Usage, "--token-file: %s is empty", o.TokenFile)
		}
	}
	client, err := control.NewClient(o.Address, token)
	if err != nil {
		return nil, err
	}
	report, err := request(client)
	if errors.Is(err, control.ErrToken) {
		err = fault.Hint(err, "put its token in %s, or name a file that holds it with --token-file", tokenVariable)
	}
	return report, err
}

// watchChoice is the argument of pause and resume.
type watchChoice struct {
	remoteOptions
	Watch *string `arg:"" optional:"" help:"The watch's name. Without it, every watch of the launcher."`
}

type changeCall func(*control.Client, context.Context, string) (*control.Report, error)

// change makes the call, and returns the names of the watches that it was for.
func (c *watchChoice) change(ctx context.Context, call changeCall) ([]string, error) {
	var chosen string
	if c.Watch != nil {
		// A shell variable that was never set must not come to mean every watch.
		if chosen = *c.Watch; chosen == "" {
			return nil, fault.Hint(fault.New(fault.Usage, "the watch's name is empty"), "leave it out to mean every watch")
		}
	}
	report, err := c.call(func(client *control.Client) (*control.Report, error) { return call(client, ctx, chosen) })
	if err != nil {
		return nil, err
	}
	var names []string
	for _, watch := range report.Watches {
		if chosen == "" || chosen == watch.Name {
			names = append(names, watch.Name)
		}
	}
	return names, nil
}
