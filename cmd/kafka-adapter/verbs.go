package main

// verbs lists every verb, in the order of the help. Each has a file of its
// own, with a method Run(context.Context, *console.Console) error, and a
// method Help() string for its examples.
type verbs struct {
	Explain    explainVerb    `cmd:"" group:"Tools" help:"Show every setting that commands come to, and its origin."`
	Frames     framesVerb     `cmd:"" group:"Tools" help:"Convert between frames and JSON Lines."`
	Broker     brokerVerb     `cmd:"" group:"Tools" help:"Run a broker for development, on this machine only."`
	Completion completionVerb `cmd:"" group:"Tools" help:"Print the completion script for a shell."`
	Complete   completeVerb   `cmd:"" group:"Tools" hidden:""`
	Version    versionVerb    `cmd:"" group:"Tools" help:"Print the version."`
}
