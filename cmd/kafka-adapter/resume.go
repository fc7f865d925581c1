package main

import (
	"context"
	"strings"

	"kafka-adapter/internal/console"
	"kafka-adapter/launcher/control"
)

type resumeVerb struct{ watchChoice }

func (resumeVerb) Help() string {
	return `It undoes a pause. A watch that has stopped on an error needs a reload (SIGHUP) or a restart instead.

Example:

	kafka-adapter resume billing`
}

func (v *resumeVerb) Run(ctx context.Context, con *console.Console) error {
	names, err := v.change(ctx, (*control.Client).Resume)
	if err != nil {
		return err
	}
	return con.Printf("resumed %s\n", console.Printable(strings.Join(names, ", ")))
}
