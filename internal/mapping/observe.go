package mapping

import (
	"regexp"
	"strings"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/mapping/rules"
)

// observe has the map's observer, if it has one, hear of a rule that stands at a value of an output.
func (m *Map) observe(rule *rules.Rule, out *OutputCard, at yamlfile.Value) {
	if m.observer == nil {
		return
	}
	m.observer.Observe(rule, out.Variable(), keyOf(out.Fields, at))
}

// keyOf returns the card's key for a value, such as when, or headers.source.
func keyOf(fields yamlfile.Fields, value yamlfile.Value) string {
	for _, key := range ruleKeys {
		own := fields.Get(key)
		if !own.IsMapping() {
			if own == value {
				return key
			}
			continue
		}
		for _, entry := range own.Entries() {
			if entry.Value == value {
				return key + "." + entry.Key
			}
		}
	}
	return "setting"
}

var secretName = regexp.MustCompile(`(?i)pass(word|wd|phrase)|pwd|secret|token|credential|auth|key`)

// isSecret reports whether a resource comes from the environment or a file, or is named like a secret.
func (m *Map) isSecret(name string) bool {
	if _, err := m.library.resource(name); err != nil {
		return false // it is not defined, or refers to itself
	}
	written := strings.ToLower(m.library.resources[name])
	if secretName.MatchString(name) || strings.Contains(written, "%env:") || strings.Contains(written, "%file:") {
		return true
	}
	pieces := strings.Split(m.library.resources[name], "%")
	for i := 1; i < len(pieces)-1; i += 2 {
		if m.isSecret(pieces[i]) {
			return true
		}
	}
	return false
}
