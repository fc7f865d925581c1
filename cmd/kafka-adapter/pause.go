package main

import (
	"context"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/remote"
)

type pauseVerb struct{ watchChoice }

func (pauseVerb) Help() string {
	return `Running bursts finish and commit, and the watch keeps its partitions. Other launchers of its group
run on. A pause outlasts a reload, but not a restart.

Examples:

	kafka-adapter pause billing
	kafka-adapter pause --address billing-2:5015 --token-file token.txt`
}

func (v *pauseVerb) Run(ctx context.Context, con *console.Console) error {
	return v.apply(ctx, con, remote.Pause, "paused")
}
