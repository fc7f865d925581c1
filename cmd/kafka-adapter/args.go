package main

import (
	"fmt"
	"maps"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/cmdline"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/config/resourceuse"
	"kafka-adapter/internal/fault"
)

// resourceOptions are the options that define %name%.
type resourceOptions struct {
	Set       []string `placeholder:"NAME=VALUE" sep:"none" help:"Define the resource %NAME%. May be repeated."`
	Resources []string `placeholder:"FILE" sep:"none" help:"Read resources from a YAML file. May be repeated: a later file beats an earlier one, and --set beats all."`
}

func (o *resourceOptions) resources() (commands.Resources, error) {
	resources := commands.Resources{}
	for _, path := range o.Resources {
		loaded, err := commands.LoadResources(path)
		if err != nil {
			return nil, err
		}
		maps.Copy(resources, loaded)
	}
	for _, pair := range o.Set {
		if name, _, found := strings.Cut(pair, "="); found {
			resourceuse.Expect(name)
		}
	}
	return resources, addPairs(resources, "--set", o.Set)
}

// addPairs never quotes a bad pair, which may be a password that lost its name.
func addPairs(to map[string]string, option string, pairs []string) error {
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return fault.New(fault.Usage, "%s needs NAME=VALUE", option)
		}
		to[name] = value
	}
	return nil
}

// commandArgs are the adapter commands of a verb, with their resources.
type commandArgs struct {
	resourceOptions
	Commands []string `arg:"" help:"Adapter commands: one quoted string, bare words, or @file."`
	defaults string   // the verb's own
}

// parseInputs returns what the functions of package commands take.
func (a *commandArgs) parseInputs() (text string, o commands.Options, err error) {
	if o.Resources, err = a.resources(); err != nil {
		return "", o, err
	}
	o.Defaults = a.defaults
	if defaults := userDefaults(); defaults != "" {
		if o.UserDefaults, err = cmdline.CommandString([]string{defaults}); err != nil {
			return "", o, fmt.Errorf("%s: %w", defaultsVariable, err)
		}
	}
	text, err = cmdline.CommandString(a.Commands)
	return text, o, err
}

// chosenSide reads --get and --put.
func chosenSide(get, put bool) commands.Side {
	switch {
	case get:
		return commands.ConsumerSide
	case put:
		return commands.ProducerSide
	}
	return commands.EitherSide
}

// topicRule says whether a verb can do without -TP.
type topicRule bool

const (
	topicRequired topicRule = false
	topicOptional topicRule = true
)

// consumer parses the commands as a GET's, and prints their warnings.
func (a *commandArgs) consumer(con *console.Console, rule topicRule) (*commands.Consumer, error) {
	s, err := parseSide(a, rule, commands.ParseConsumer)
	if err == nil {
		con.Warn(s.Warnings...)
	}
	return s, err
}

// producer parses the commands as a PUT's, and prints their warnings.
func (a *commandArgs) producer(con *console.Console, rule topicRule) (*commands.Producer, error) {
	s, err := parseSide(a, rule, commands.ParseProducer)
	if err == nil {
		con.Warn(s.Warnings...)
	}
	return s, err
}

func parseSide[Settings any](a *commandArgs, rule topicRule, parse func(string, commands.Options) (*Settings, error)) (*Settings, error) {
	text, o, err := a.parseInputs()
	if err != nil {
		return nil, err
	}
	o.NoTopic = rule == topicOptional
	return parse(text, o)
}
