package commands

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/textfile"
)

const resourceForm = `write one "name: value" on each line, with single quotes around a value that holds %, # or a colon and a space`

// LoadResources reads a YAML file of "name: value" pairs, which may stand
// under a single "resources:" key. Values are kept as written: 007 stays 007.
func LoadResources(path string) (Resources, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot read the resources: %w", err)
	}
	resources := Resources{}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return resources, nil
		} else if err != nil {
			return nil, usage(path+" is not valid YAML"+yamlLine(err), resourceForm)
		}
		for _, root := range document.Content {
			if err := resources.add(root); err != nil {
				return nil, usage(path+", "+err.Error(), resourceForm)
			}
		}
	}
}

var lineNumber = regexp.MustCompile(`(?:line |\bL)(\d+)`)

// yamlLine keeps only the place of a YAML error, whose text may quote a secret.
func yamlLine(err error) string {
	if match := lineNumber.FindStringSubmatch(err.Error()); match != nil {
		return " near line " + match[1]
	}
	return ""
}

func (r Resources) add(root *yaml.Node) error {
	if len(root.Content) == 2 && strings.EqualFold(root.Content[0].Value, "resources") && root.Content[1].Kind == yaml.MappingNode {
		root = root.Content[1]
	}
	if root.Kind == yaml.ScalarNode && root.Value == "" {
		return nil
	}
	if root.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected names and values", root.Line)
	}
	for i := 0; i+1 < len(root.Content); i += 2 {
		key, value := root.Content[i], root.Content[i+1]
		name := strings.TrimFunc(key.Value, func(r rune) bool { return r == '%' || isSpace(r) })
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		switch _, repeated := r[name]; {
		case key.Kind != yaml.ScalarNode || name == "":
			return fmt.Errorf("line %d: expected a name", key.Line)
		case value.Kind != yaml.ScalarNode:
			return fmt.Errorf("line %d: %s must be text, not a list or a mapping", key.Line, quote(name))
		case value.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(value.Tag, "!!"), value.Anchor != "" && value.Value == "":
			return fmt.Errorf("line %d: the value of %s begins with ! or &, so it needs quotes", key.Line, quote(name))
		case value.Value == "" && value.Style == 0:
			return fmt.Errorf("line %d: %s has no value (an empty one is '')", key.Line, quote(name))
		case repeated:
			return fmt.Errorf("line %d: %s is defined twice", key.Line, quote(name))
		}
		r[name] = strings.TrimRight(value.Value, "\n")
	}
	return nil
}
