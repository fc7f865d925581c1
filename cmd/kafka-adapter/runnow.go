package main

import (
	"context"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/remote"
)

type runNowVerb struct {
	remoteOptions
	Watch string `arg:"" help:"The name of a watch that has a schedule."`
}

func (runNowVerb) Help() string {
	return `The map runs for this moment, as if that were one of the schedule's times, and the next time goes on from there. It does not wait for the run: status shows how that went.

Example:

	kafka-adapter run-now totals`
}

func (v *runNowVerb) Run(ctx context.Context, con *console.Console) error {
	choice := watchChoice{remoteOptions: v.remoteOptions, Watch: &v.Watch}
	return choice.apply(ctx, con, remote.RunNow, "asked for a run of")
}
