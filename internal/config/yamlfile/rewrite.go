package yamlfile

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// ErrLeaveOut is what the change of a Rewrite returns to make a value absent.
var ErrLeaveOut = errors.New("the value is left out")

// Rewrite replaces each single value within v by what change makes of it, except under the keys that are named.
func (v Value) Rewrite(change func(Value) (string, error), except ...string) {
	seen := map[*yaml.Node]bool{} // an alias must not have its value changed twice
	var walk func(Value)
	walk = func(v Value) {
		if !v.Present() || seen[v.node] {
			return
		}
		seen[v.node] = true
		switch {
		case v.IsMapping():
			for _, entry := range v.Entries() {
				if !slices.Contains(except, strings.ToLower(entry.Key)) {
					walk(entry.Value)
				}
			}
		case v.IsList():
			for _, item := range v.List() {
				walk(item)
			}
		default:
			text, err := change(v)
			if errors.Is(err, ErrLeaveOut) {
				v.node.Tag, v.node.Style, v.node.Value = "!!null", 0, ""
				return
			}
			v.Check(err)
			v.node.Value = text
		}
	}
	walk(v)
}
