package main

import (
	"runtime"

	"kafka-adapter/internal/cli/console"
)

// version is set by the build: -ldflags "-X main.version=...".
var version = "dev"

type versionVerb struct{}

func (versionVerb) Run(con *console.Console) error {
	return con.Printf("kafka-adapter %s (%s, %s/%s)\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
