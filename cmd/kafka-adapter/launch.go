package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/launch"
	"kafka-adapter/internal/cli/remote"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
)

// launcherOptions are those that launch and watch share.
type launcherOptions struct {
	Workers   string        `placeholder:"N" help:"How many bursts of a watch run at once: a number, or per-partition (the default)."`
	UntilIdle time.Duration `placeholder:"TIME" help:"Exit once everything is processed and nothing has come for this long, such as 5s."`
	Listen    string        `placeholder:"HOST:PORT" help:"Serve the status page, metrics and probes here. Off loopback it needs a token, as in KAFKA_ADAPTER_TOKEN."`
	LogFormat string        `enum:"text,json" default:"text" help:"How to log on standard error: text or json."`
}

func (o *launcherOptions) options(con *console.Console) (launcher.Options, error) {
	var handler slog.Handler = slog.NewTextHandler(con.Stderr, nil)
	if o.LogFormat == "json" {
		handler = slog.NewJSONHandler(con.Stderr, nil)
	}
	if o.UntilIdle < 0 {
		return launcher.Options{}, fault.New(fault.Usage, "--until-idle cannot be negative")
	}
	return launcher.Options{Log: slog.New(handler), Stdout: con.Stdout, Stderr: con.Stderr, UntilIdle: o.UntilIdle}, nil
}

// workers returns nil if --workers is not given.
func (o *launcherOptions) workers() (*int, error) {
	if o.Workers == "" {
		return nil, nil
	}
	workers, err := launch.ParseWorkers(o.Workers)
	return &workers, err
}

type launchVerb struct {
	resourceOptions
	launcherOptions
	File string `arg:"" help:"The launcher file."`
}

func (launchVerb) Help() string {
	return `It runs until Ctrl-C or SIGTERM, which lets running bursts finish and commit. SIGHUP reads the file
again and restarts the watches that have changed.

Examples:

	kafka-adapter launch launcher.yaml
	kafka-adapter launch --set brokers=kafka1:9092 --workers 8 --log-format json launcher.yaml`
}

func (v *launchVerb) Run(ctx context.Context, con *console.Console) error {
	// Before anything slow: until now, a SIGHUP would end the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	options, err := v.options(con)
	if err != nil {
		return err
	}
	return launch.Run(ctx, options, v.load, hangups)
}

func (v *launchVerb) load() (*launch.File, error) {
	resources, err := v.resources()
	if err != nil {
		return nil, err
	}
	workers, err := v.workers()
	if err != nil {
		return nil, err
	}
	return launch.Load(v.File, launch.Options{Resources: resources, Workers: workers, Listen: v.Listen, Token: remote.TokenFromEnvironment()})
}
