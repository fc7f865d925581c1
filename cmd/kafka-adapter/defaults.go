package main

import (
	"strings"

	"github.com/alecthomas/kong"

	"kafka-adapter/internal/config/secretenv"
)

const defaultsVariable = "KAFKA_ADAPTER_DEFAULTS"

// userDefaults returns the default commands. They may hold a password, so map programs do not inherit them.
func userDefaults() string {
	text, _ := secretenv.Lookup(defaultsVariable)
	return strings.TrimSpace(text)
}

// allowNoCommands lets a verb go without commands when the defaults may be all that it needs.
func allowNoCommands(parser *kong.Kong) error {
	if userDefaults() == "" {
		return nil
	}
	return kong.Visit(parser.Model.Node, func(node kong.Visitable, next kong.Next) error {
		if value, ok := node.(*kong.Value); ok && value.Name == "commands" {
			value.Required = false
		}
		return next(nil)
	})
}
