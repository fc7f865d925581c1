package main

import (
	"context"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/remote"
)

type resumeVerb struct{ watchChoice }

func (resumeVerb) Help() string {
	return `It undoes a pause. A watch that has stopped on an error needs a reload (SIGHUP) or a restart instead.

Example:

	kafka-adapter resume billing`
}

func (v *resumeVerb) Run(ctx context.Context, con *console.Console) error {
	return v.apply(ctx, con, remote.Resume, "resumed")
}
