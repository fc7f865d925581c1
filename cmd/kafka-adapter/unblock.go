package main

import (
	"context"
	"net/http"
	"net/url"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/remote"
	"kafka-adapter/internal/controlapi"
)

// blockageChoice is the arguments of show, retry and skip.
type blockageChoice struct {
	remoteOptions
	Watch   string `arg:"" help:"The watch's name."`
	Message string `arg:"" help:"The message, as status names it: topic:partition-offset."`
}

func (c *blockageChoice) query() url.Values {
	return url.Values{"watch": {c.Watch}, "message": {c.Message}}
}

func (o *remoteOptions) act(ctx context.Context, method, route string, query url.Values) (controlapi.Outcome, error) {
	client, err := remote.NewClient(o.Address, o.TokenFile)
	if err != nil {
		return controlapi.Outcome{}, err
	}
	return client.Act(ctx, method, route, query)
}

type showVerb struct{ blockageChoice }

func (showVerb) Help() string {
	return `It prints the message as get --format json would.

Example:

	kafka-adapter show billing orders:2-41`
}

func (v *showVerb) Run(ctx context.Context, con *console.Console) error {
	outcome, err := v.act(ctx, http.MethodGet, "message", v.query())
	if err != nil {
		return err
	}
	return con.Printf("%s\n", console.Printable(string(outcome.Message)))
}

type retryVerb struct{ blockageChoice }

func (retryVerb) Help() string {
	return `A blocked message is tried again by itself, at most 30 s apart. This ends the wait.

Example:

	kafka-adapter retry billing orders:2-41`
}

func (v *retryVerb) Run(ctx context.Context, con *console.Console) error {
	if _, err := v.act(ctx, http.MethodPost, "retry", v.query()); err != nil {
		return err
	}
	return con.Printf("trying %s again\n", console.Printable(v.Message))
}

type skipVerb struct {
	blockageChoice
	To      string `xor:"fate" required:"" placeholder:"TOPIC" help:"Save the message in this topic, from which replay can send it back."`
	Discard bool   `xor:"fate" required:"" help:"Save it nowhere."`
}

func (skipVerb) Help() string {
	return `The message is tried once more, and skipped if it fails again. A try that has run
for 2 s is cancelled. The group runs on.

Example:

	kafka-adapter skip billing orders:2-41 --to orders-failed`
}

func (v *skipVerb) Run(ctx context.Context, con *console.Console) error {
	query := v.query()
	query.Set("to", v.To)
	if v.Discard {
		query.Set("discard", "true")
	}
	outcome, err := v.act(ctx, http.MethodPost, "skip", query)
	switch place := console.Printable(v.Message); {
	case err != nil:
		return err
	case outcome.Result == controlapi.Processed:
		return con.Printf("%s succeeded this time, and was not skipped\n", place)
	case v.Discard:
		return con.Printf("discarded %s\n", place)
	default:
		return con.Printf("skipped %s, and saved it in %s\n", place, v.To)
	}
}

type reloadVerb struct{ remoteOptions }

func (reloadVerb) Help() string {
	return `It does what SIGHUP does, and says whether the files were accepted.

Example:

	kafka-adapter reload`
}

func (v *reloadVerb) Run(ctx context.Context, con *console.Console) error {
	if _, err := v.act(ctx, http.MethodPost, "reload", nil); err != nil {
		return err
	}
	return con.Printf("reloaded\n")
}
