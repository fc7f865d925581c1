package cmdline

import (
	"embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"kafka-adapter/commands"
)

//go:embed completion.*
var scripts embed.FS

// CompletionScript returns the script for bash, zsh or fish. Each asks the
// program for its candidates, so it never goes out of date.
func CompletionScript(shell string) ([]byte, error) { return scripts.ReadFile("completion." + shell) }

// Complete returns what the last of words may become. With no candidate, the
// shell offers file names. commandsOf gives the adapter commands of a verb.
func Complete(root *kong.Node, words []string, commandsOf func(verb *kong.Node) []commands.Command) []string {
	if len(words) == 0 {
		words = []string{""}
	}
	before, begun := words[:len(words)-1], words[len(words)-1]
	if slices.Contains(before, "--") {
		return nil
	}
	verb, previous := root, ""
	for _, word := range before {
		if i := slices.IndexFunc(verb.Children, func(child *kong.Node) bool { return child.Name == word }); i >= 0 {
			verb = verb.Children[i]
		} else if verb.DefaultCmd != nil && isCommandName(word) {
			verb = verb.DefaultCmd
		}
		previous = word
	}
	return slices.DeleteFunc(candidates(verb, previous, begun, commandsOf), func(candidate string) bool {
		return !strings.HasPrefix(strings.ToLower(candidate), strings.ToLower(begun))
	})
}

func candidates(verb *kong.Node, previous, begun string, commandsOf func(*kong.Node) []commands.Command) (words []string) {
	if verb.DefaultCmd != nil && strings.HasPrefix(begun, "-") {
		verb = verb.DefaultCmd
	}
	flags, table := slices.Concat(verb.AllFlags(true)...), commandsOf(verb)
	for _, flag := range flags {
		if previous == "--"+flag.Name && !flag.IsBool() {
			return flagValues(flag)
		}
		words = append(words, "--"+flag.Name)
	}
	for _, command := range table {
		if isNamed(command, previous) && command.Value != "" && !strings.HasPrefix(begun, "-") {
			return keywords(command.Value)
		}
		words = append(words, command.Name)
	}
	switch {
	case strings.HasPrefix(begun, "-"):
		return words
	case len(verb.Positional) > 0 && verb.Positional[0].Enum != "":
		return verb.Positional[0].EnumSlice()
	}
	return verbNames(verb)
}

func flagValues(flag *kong.Flag) []string {
	if flag.Enum != "" {
		return flag.EnumSlice()
	}
	return keywords(flag.PlaceHolder)
}

// keywords returns the choices in a form such as "manual|auto|never", less
// those that only stand for a value.
func keywords(form string) []string {
	if !strings.Contains(form, "|") {
		return nil
	}
	return slices.DeleteFunc(strings.Split(strings.Trim(form, "[]"), "|"), func(word string) bool {
		return slices.Contains([]string{"count", "seconds", "time", "age", "offset"}, strings.ToLower(word))
	})
}
