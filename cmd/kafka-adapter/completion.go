package main

import (
	"github.com/alecthomas/kong"

	"kafka-adapter/internal/cli/cmdline"
	"kafka-adapter/internal/cli/console"
)

type completionVerb struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionVerb) Help() string {
	return `It completes verbs, options, adapter commands and their keywords. Add the line for your shell to
its start-up file:

	eval "$(kafka-adapter completion bash)"
	eval "$(kafka-adapter completion zsh)"
	kafka-adapter completion fish | source`
}

func (v *completionVerb) Run(con *console.Console) error {
	script, err := cmdline.CompletionScript(v.Shell)
	if err != nil {
		return err
	}
	return con.Printf("%s", script)
}

// completeVerb is what the scripts call, with the words typed so far after "--".
type completeVerb struct{ cmdline.Program }

func (v *completeVerb) Run(con *console.Console) error {
	parser, err := kong.New(&verbs{})
	if err != nil {
		return err
	}
	for _, candidate := range cmdline.Complete(parser.Model.Node, v.Argv, commandsOf) {
		if err := con.Printf("%s\n", candidate); err != nil {
			return err
		}
	}
	return nil
}
