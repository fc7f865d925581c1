// Package yamlfile reads the YAML files that users write. It is strict, and
// every error gives the file, the line and the column.
//
// Walk the values from File.Root without checking each step, then ask
// File.Err once: after a mistake the accessors return zero values, and the
// first mistake is the one reported.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

const (
	maxDepth = 200
	// maxValues bounds what aliases may expand to. No file within the size
	// limit has as many values of its own.
	maxValues = textfile.MaxSize
)

// File is one parsed YAML document.
type File struct {
	path string
	text string
	root *yaml.Node
	err  error
	// concealed holds the values that errors must not quote.
	concealed map[*yaml.Node]concealment
}

// Read parses the file at path. Its errors are fault.Load.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fault.Default(fault.Load, err)
	}
	return Parse(path, text)
}

// ReadUnless returns parsed, or reads the file at path if that is nil.
func ReadUnless(parsed *File, path string) (*File, error) {
	if parsed != nil {
		return parsed, nil
	}
	return Read(path)
}

// Parse parses text, which errors call by the given name.
func Parse(name, text string) (*File, error) {
	f := &File{path: name, text: expandTabs(plainIndent(text))}
	loader, err := yaml.NewLoader(strings.NewReader(f.text),
		yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(checkDepth))))
	if err != nil {
		return nil, fault.Default(fault.Load, err)
	}
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, f.syntaxError(err)
		}
		if len(document.Content) == 0 || isNull(document.Content[0]) {
			continue
		}
		if f.root != nil {
			return nil, fault.Hint(f.errorAt(document.Line, document.Column, errors.New("a second YAML document starts here")),
				"remove the --- line, or put the rest in a file of its own")
		}
		f.root = document.Content[0]
	}
	if f.root == nil {
		return nil, fault.New(fault.Load, "%s is empty", name)
	}
	budget := maxValues
	if err := f.checkExpansion(f.root, 0, &budget); err != nil {
		return nil, err
	}
	return f, nil
}

// Root is the document's top value.
func (f *File) Root() Value {
	return Value{file: f, node: f.root, at: f.root, name: "the file"}
}

// Err returns the first mistake found while walking the values, or nil.
func (f *File) Err() error { return f.err }

// plainIndent turns the no-break spaces that web pages indent with into spaces.
func plainIndent(text string) string {
	if !strings.Contains(text, "\u00a0") {
		return text
	}
	var plain strings.Builder
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " \u00a0-")
		plain.WriteString(strings.ReplaceAll(line[:len(line)-len(rest)], "\u00a0", " "))
		plain.WriteString(strings.Replace(rest, ":\u00a0", ": ", 1))
	}
	return plain.String()
}

var (
	spaceIndent = regexp.MustCompile(`(?m)^ +[^\s#]`)
	tabIndent   = regexp.MustCompile(`(?m)^(?:\t+-?)+\t*`)
)

// expandTabs lets a file be indented with tabs, if it is so throughout. Each
// counts as the width of "- ", which lines a list item's keys up.
func expandTabs(text string) string {
	if spaceIndent.MatchString(text) {
		return text
	}
	return tabIndent.ReplaceAllStringFunc(text, strings.NewReplacer("-\t", "- ", "\t", "  ").Replace)
}

var errTooDeep = fmt.Errorf("values are nested deeper than the limit of %d", maxDepth)

func checkDepth(depth int, _ *loaderlimits.DepthContext) error {
	if depth > maxDepth {
		return errTooDeep
	}
	return nil
}

// checkExpansion follows aliases, which can make a small file endless.
func (f *File) checkExpansion(node *yaml.Node, depth int, budget *int) error {
	if depth > maxDepth {
		return f.errorAt(node.Line, node.Column, errTooDeep)
	}
	*budget--
	if *budget < 0 {
		return f.errorAt(node.Line, node.Column, fmt.Errorf("aliases expand to more than the limit of %d values", maxValues))
	}
	for _, child := range resolve(node).Content {
		if err := f.checkExpansion(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) errorAt(line, column int, err error) error {
	return fault.New(fault.Load, "%s:%d:%d: %w", f.path, line, column, err)
}

// syntaxError never quotes the line, which may hold a password.
func (f *File) syntaxError(err error) error {
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		return fault.New(fault.Load, "%s: %w", f.path, err)
	}
	message := load.Message
	if strings.HasPrefix(message, "unknown anchor") { // it goes on to quote the value
		return fault.Hint(f.errorAt(load.Mark.Line, load.Mark.Column, errors.New("an alias names no anchor")),
			"put a value that starts with * in quotes")
	}
	if load.ContextMsg != "" && load.ContextMark.Line > 0 && load.ContextMark.Line != load.Mark.Line {
		message += fmt.Sprintf(" (%s that starts on line %d)", load.ContextMsg, load.ContextMark.Line)
	}
	located := f.errorAt(load.Mark.Line, load.Mark.Column, errors.New(message))
	if hint := syntaxHint(load.Message, lineOf(f.text, load.Mark.Line)); hint != "" {
		return fault.Hint(located, "%s", hint)
	}
	return located
}

func syntaxHint(message, line string) string {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(indent, "\t") || strings.Contains(message, "tab"):
		return "indent with spaces, not tabs"
	case strings.Contains(message, "escape"), strings.Contains(message, "hexdecimal"), strings.Contains(message, "hexadecimal"):
		return "put text with backslashes, such as a Windows path, in single quotes"
	case strings.Contains(message, "cannot start any token"):
		return "put a value that starts with %, @ or ` in quotes"
	case strings.Contains(message, "expected alphabetic or numeric"):
		return "put a value that starts with * or & in quotes"
	case strings.Contains(message, "sequence entries are not allowed"):
		return `write a lone dash as "-"`
	case strings.Contains(message, "mapping values are not allowed"), strings.Contains(message, "did not find expected"):
		return `check the indentation; text that holds ": " or starts with a quote or a bracket goes on its own lines, after "key: |"`
	}
	return ""
}

func lineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		number--
		if number == 0 {
			return line
		}
	}
	return ""
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode && node.Alias != nil {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
