package main

// verbs lists every verb, in the order of the help. Each has a file of its
// own, with a method Run(context.Context, *console.Console) error, and a
// method Help() string for its examples.
type verbs struct {
	Get getVerb `cmd:"" group:"Messages" help:"Read messages from topics."`
	Put putVerb `cmd:"" group:"Messages" help:"Send messages to a topic."`

	Run      runVerb      `cmd:"" group:"Maps and watches" help:"Run maps once, on files or on Kafka."`
	Test     testVerb     `cmd:"" group:"Maps and watches" help:"Run the tests of maps, with no broker."`
	Validate validateVerb `cmd:"" group:"Maps and watches" help:"Check map, launcher and test files without connecting."`
	Eval     evalVerb     `cmd:"" group:"Maps and watches" help:"Try a rule on the records of a file or of standard input."`
	Watch    watchVerb    `cmd:"" group:"Maps and watches" help:"Run a program for each new message, or copy messages as they come."`
	Launch   launchVerb   `cmd:"" group:"Maps and watches" help:"Run the watches of a launcher file."`
	Status   statusVerb   `cmd:"" group:"Operations" help:"Show the state and the lag of a running launcher's watches."`
	Pause    pauseVerb    `cmd:"" group:"Operations" help:"Keep a running launcher's watches from starting bursts."`
	Resume   resumeVerb   `cmd:"" group:"Operations" help:"Let paused watches go on."`
	RunNow   runNowVerb   `cmd:"" group:"Operations" help:"Run a watch that has a schedule now."`
	Show     showVerb     `cmd:"" group:"Operations" help:"Print the message that blocks a watch's partition."`
	Retry    retryVerb    `cmd:"" group:"Operations" help:"Try a blocked message again now."`
	Skip     skipVerb     `cmd:"" group:"Operations" help:"Step over a blocked message, while the group runs on."`
	Reload   reloadVerb   `cmd:"" group:"Operations" help:"Have a running launcher read its files again."`
	Replay   replayVerb   `cmd:"" group:"Operations" help:"Send an error topic's messages back to be processed again."`
	Check    checkVerb    `cmd:"" group:"Operations" help:"Try a connection step by step, and say how to fix it."`
	Topics   topicsVerb   `cmd:"" group:"Operations" help:"List topics, show their settings, or create them."`
	Groups   groupsVerb   `cmd:"" group:"Operations" help:"List groups with their lag, or show a group's members."`
	Offsets  offsetsVerb  `cmd:"" group:"Operations" help:"Show a group's offsets and lag, or move them."`
	Schemas  schemasVerb  `cmd:"" group:"Operations" help:"List, show, register or test the schemas of a registry."`

	Explain    explainVerb    `cmd:"" group:"Tools" help:"Show every setting that commands come to, and its origin."`
	Frames     framesVerb     `cmd:"" group:"Tools" help:"Convert between frames and JSON Lines."`
	Demo       demoVerb       `cmd:"" group:"Tools" help:"Take sample orders through PUT, a watch and GET, on an embedded broker."`
	Broker     brokerVerb     `cmd:"" group:"Tools" help:"Run a broker for development, on this machine only."`
	Completion completionVerb `cmd:"" group:"Tools" help:"Print the completion script for a shell."`
	Complete   completeVerb   `cmd:"" group:"Tools" hidden:""`
	Version    versionVerb    `cmd:"" group:"Tools" help:"Print the version."`
}
