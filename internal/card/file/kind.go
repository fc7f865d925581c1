// Package file is the kinds of card that read and write files and the standard streams.
package file

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
)

var (
	// Kind is a card with the key file.
	Kind = &card.Kind{
		Key:        "file",
		Alias:      overrides.File,
		OutputKeys: []string{"append", "overwrite", "roll"},
		RuleKeys:   wholeKeys,
		Parse:      parse,
		ParseCall:  parseCall,
		Foreign:    checkForeign,
	}
	// StreamKind is a card whose file is "-".
	StreamKind = &card.Kind{Key: "file", Alias: overrides.File, Parse: parseStream}
	// EchoKind is the output that -OE sends to standard output.
	EchoKind = &card.Kind{Alias: overrides.Echo, Parse: func(spec *card.Spec) (card.Card, error) { return NewStreamCard(spec), nil }}
)

const streamPath = "-"

// ruleInPath matches quoted text that is joined to something, a field of a message, or a template's braces.
var ruleInPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`["']\s*\+|\+\s*["']|\w\.value\.[\w.]+\s*[+}]|\$\{|\{\{`)
})

func writtenPath(spec *card.Spec) string {
	if spec.Overridden() {
		return spec.Override.Value
	}
	return spec.Fields.Get("file").Text()
}

// PathOf returns the path that a card or its override gives.
func PathOf(spec *card.Spec) (string, error) {
	text := writtenPath(spec)
	if !spec.Overridden() && ruleInPath().MatchString(text) {
		return "", PathError(spec, fault.Hint(fmt.Errorf("the path of %s looks like a rule, and would be taken letter for letter", spec),
			`for a name from the data, use roll with by, or GET("FILE", ...) and PUT("FILE", ...)`))
	}
	path, err := spec.Resources.Expand(text)
	switch {
	case err != nil:
		return "", PathError(spec, err)
	case strings.TrimSpace(path) == "":
		return "", PathError(spec, fmt.Errorf("the path of %s is empty", spec))
	case path == streamPath || spec.Overridden():
		return path, nil
	}
	return spec.InDir(path), nil
}

// PathError names the place that a card's path came from.
func PathError(spec *card.Spec, err error) error {
	if spec.Overridden() {
		return fault.New(fault.Usage, "%s: %w", spec.Override.Option, err)
	}
	return spec.Fields.Get("file").Wrap(err)
}

func parseStream(spec *card.Spec) (card.Card, error) {
	if path, err := PathOf(spec); path != streamPath {
		return nil, err
	}
	return NewStreamCard(spec), nil
}

func parse(spec *card.Spec) (card.Card, error) {
	path, err := PathOf(spec)
	if err != nil {
		return nil, err
	}
	if spec.Side == card.Input {
		_, missing := spec.Resources.ExpandOrFail(writtenPath(spec))
		return &input{spec: spec, path: path, missing: missing}, nil
	}
	checkOverwrite(spec.Fields)
	roll := readRoll(spec.Fields)
	if roll.By && !spec.Rules {
		return nil, spec.Blame(fault.Refuse("by belongs to a map with rules", "remove it from roll"))
	}
	if err := ledger.CheckNames(path, roll); err != nil {
		return nil, PathError(spec, err)
	}
	return &output{
		spec: spec,
		path: path,
		// A card that appends goes on doing so under -OF: replacing a file is the mistake that cannot be undone.
		appends:    spec.Fields.Get("append").Bool(false) || spec.Override.Append,
		overwrites: spec.Fields.Get("overwrite").Bool(false),
		roll:       roll,
	}, nil
}

// checkForeign deals with keys that only a file has a use for. An override may have sent the card elsewhere.
func checkForeign(spec *card.Spec, _ card.Card) error {
	if spec.Side == card.Input {
		return nil
	}
	checkOverwrite(spec.Fields)
	checkForeignWhole(spec)
	switch {
	case readRoll(spec.Fields) == ledger.Limits{}:
	case !spec.Fields.Get("file").Present():
		return spec.Blame(fault.Refuse("roll needs a file", "name one with file:, or remove roll"))
	default:
		spec.Warn(spec, "it writes no file, so roll has no effect")
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(filepath.Clean(path))
	return err == nil && info.IsDir()
}

// checkWritable finds the usual mistakes in a path now. At commit the Kafka
// outputs go first, and could not be taken back.
func checkWritable(path string) error {
	if isFolder(path) {
		return fault.Hint(fault.New(fault.TargetDown, "%s is a folder", path), "name a file in it")
	}
	if !isFolder(filepath.Dir(path)) {
		return fault.Hint(fault.New(fault.TargetDown, "cannot write %s: its folder is missing", path), "create the folder first")
	}
	return nil
}
