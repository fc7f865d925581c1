package maptest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/format/record"
)

// update writes what was observed into the file's tests, which then count as
// passed. Comments stay, but the file is laid out afresh.
func update(path string, results []result) error {
	if !slices.ContainsFunc(results, func(r result) bool { return r.observed != nil }) {
		return nil
	}
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Load([]byte(text), &document); err != nil {
		return fmt.Errorf("--update cannot rewrite %s: %w", path, err)
	}
	tests := child(document.Content[0], "tests", strings.EqualFold)
	if tests.Kind != yaml.SequenceNode || len(tests.Content) != len(results) {
		return errors.New("--update needs tests to be a plain list")
	}
	for i, r := range results {
		if r.observed == nil {
			continue
		}
		outputs := child(tests.Content[i], "outputs", strings.EqualFold)
		if outputs.Kind == yaml.ScalarNode && !inherits(tests.Content[i]) {
			*outputs = yaml.Node{Kind: yaml.MappingNode}
		}
		for _, e := range r.observed {
			old := child(outputs, e.name, func(a, b string) bool { return a == b })
			if tests.Content[i].Anchor != "" || outputs.Kind != yaml.MappingNode || outputs.Anchor != "" || hasAnchor(old) {
				return fmt.Errorf("--update would change what other tests share with %q through an anchor; edit it by hand", r.name)
			}
			fresh := nodeOf(e.want, 0)
			fresh.HeadComment, fresh.LineComment, fresh.FootComment = old.HeadComment, old.LineComment, old.FootComment
			*old = *fresh
		}
	}
	data, err := yaml.Dump(&document, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1), yaml.WithUnicode(true))
	if err != nil {
		return err
	}
	if strings.Contains(text, "\r\n") {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if err := replaceFile(path, data); err != nil {
		return err
	}
	for i := range results {
		if results[i].observed != nil {
			results[i].problems = nil
		}
	}
	return nil
}

// child returns the value of a key, which it adds if need be.
func child(mapping *yaml.Node, key string, equal func(a, b string) bool) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if len(pair) == 2 && equal(pair[0].Value, key) {
			return pair[1]
		}
	}
	value := &yaml.Node{Kind: yaml.ScalarNode}
	mapping.Content = append(mapping.Content, textNode(key), value)
	return value
}

// inherits reports whether a test is an alias, or takes keys from one.
func inherits(test *yaml.Node) bool {
	return test.Kind == yaml.AliasNode || slices.ContainsFunc(test.Content, func(n *yaml.Node) bool { return n.Value == "<<" })
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

// nodeOf writes a line for each message.
func nodeOf(v record.Value, depth int) *yaml.Node {
	node := &yaml.Node{}
	switch v.Kind() {
	case record.Text:
		return textNode(v.Text())
	case record.List:
		node.Kind = yaml.SequenceNode
		for _, item := range v.Items() {
			node.Content = append(node.Content, nodeOf(item, depth+1))
		}
	case record.Object:
		node.Kind = yaml.MappingNode
		for _, field := range v.Fields() {
			node.Content = append(node.Content, textNode(field.Name), nodeOf(field.Value, depth+1))
		}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: show(v)}
	}
	if depth > 0 || len(node.Content) == 0 {
		node.Style = yaml.FlowStyle
	}
	return node
}

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if bareValue(text).Kind() != record.Text {
		node.Style = yaml.SingleQuotedStyle // YAML itself would leave 1e999 bare
	}
	return node
}
