package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/internal/test/kafkatest"
)

// ask returns what the program prints on both streams, whether or not it succeeds.
func ask(t *testing.T, args ...string) string {
	if kafkatest.IsReal() {
		t.Skip("it needs no broker")
	}
	output, _ := kafkatest.Command(t, kafkatest.Binary(t), args...).CombinedOutput()
	return string(output)
}

var (
	optionInHelp = regexp.MustCompile(`(?m)^  (?:-\w,|   ) (--[a-z-]+=?)`)
	codeInHelp   = regexp.MustCompile(`(?m)(?:^|  ) *(\d+ \w+(?: \w+)*)`)
)

func TestCommandLine(t *testing.T) {
	features := verbsUnder(t, nil)
	_, codes, _ := strings.Cut(ask(t, "--help"), "Exit codes:")
	for _, match := range codeInHelp.FindAllStringSubmatch(codes, -1) {
		features = append(features, "exit code "+match[1])
	}
	hold(t, "command-line.txt", features)
}

func verbsUnder(t *testing.T, path []string) (features []string) {
	name := strings.Join(append([]string{"kafka-adapter"}, path...), " ")
	features = []string{name}
	help := ask(t, slices.Concat(path, []string{"--help"})...)
	for _, match := range optionInHelp.FindAllStringSubmatch(help, -1) {
		features = append(features, name+" "+strings.Replace(match[1], "=", " VALUE", 1))
	}
	if strings.HasPrefix(help, "Usage: "+name+" VERB") {
		for _, verb := range strings.Fields(ask(t, slices.Concat([]string{"complete", "--"}, path, []string{""})...)) {
			features = append(features, verbsUnder(t, slices.Concat(path, []string{verb}))...)
		}
	}
	return features
}

var (
	propertyRow = regexp.MustCompile("(?m)^\\| (`[a-z].*?) \\|")
	commandRow  = regexp.MustCompile("(?m)^\\| `-.*$")
	property    = regexp.MustCompile("`([a-z][a-z.]*)`")
)

func TestAdapterCommands(t *testing.T) {
	var features []string
	for _, c := range commands.Table() {
		features = append(features, "command "+c.Name)
		for what, value := range map[string]string{"long name": c.LongName, "property": c.Property, "side": c.Side.String()} {
			if value != "" {
				features = append(features, fmt.Sprintf("command %s, %s %s", c.Name, what, value))
			}
		}
		if strings.Contains(c.Value, "|") {
			for choice := range strings.SplitSeq(strings.Trim(c.Value, "[]"), "|") {
				features = append(features, fmt.Sprintf("command %s, value %s", c.Name, choice))
			}
		}
	}
	hold(t, "commands.txt", append(features, properties(t)...))
}

// properties reads the reference page, which package commands generates from its table and keeps current.
func properties(t *testing.T) (features []string) {
	page := string(read(t, root, "docs", "commands.md"))
	_, tables, _ := strings.Cut(page, "<!-- generated: properties -->")
	tables, _, _ = strings.Cut(tables, "### Other keys")
	for _, row := range propertyRow.FindAllStringSubmatch(tables, -1) {
		for _, name := range property.FindAllStringSubmatch(row[1], -1) {
			features = append(features, "property "+name[1])
		}
	}
	for _, name := range property.FindAllStringSubmatch(strings.Join(commandRow.FindAllString(page, -1), ""), -1) {
		if strings.Contains(name[1], ".") {
			features = append(features, "property "+name[1])
		}
	}
	return features
}

var keysInHint = regexp.MustCompile(`use one of (.*)`)

// TestFileKeys puts an unknown key in each place, and the error lists the known ones.
func TestFileKeys(t *testing.T) {
	const watch = "name: w, map: m.yaml, "
	var features []string
	for _, place := range []struct{ name, verb, file string }{
		{"map: ", "run", "{%s}"},
		{"map: inputs[].", "run", "{inputs: [{%s}], exec: [cat]}"},
		{"map: outputs[].", "run", "{outputs: [{%s}]}"},
		{"launcher: ", "launch", "{%s}"},
		{"launcher: watches[].", "launch", "{watches: [{%s}]}"},
		{"launcher: watches[].retry.", "launch", "{watches: [{" + watch + "retry: {%s}}]}"},
		{"launcher: watches[].offsets.", "launch", "{watches: [{" + watch + "offsets: {%s}}]}"},
		{"launcher: watches[].catchup.", "launch", "{watches: [{" + watch + "catchup: {%s}}]}"},
	} {
		path := filepath.Join(t.TempDir(), "probe.yaml")
		must(t, os.WriteFile(path, fmt.Appendf(nil, place.file, "zzzzzzzzzzzz: 1"), 0o600))
		answer := ask(t, place.verb, path)
		match := keysInHint.FindStringSubmatch(answer)
		if match == nil || !strings.Contains(answer, `unknown key "zzz`) {
			t.Logf("%s%s", place.name, answer) // the place is gone, and hold names the keys that it had
			continue
		}
		for key := range strings.SplitSeq(strings.TrimSpace(match[1]), ", ") {
			features = append(features, place.name+key)
		}
	}
	hold(t, "file-keys.txt", features)
}
