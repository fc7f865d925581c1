package main

import (
	"github.com/alecthomas/kong"

	"kafka-adapter/internal/console"
)

func helpOptions(*console.Console) kong.Option {
	return kong.HelpOptions{Compact: true, WrapUpperBound: 100}
}
