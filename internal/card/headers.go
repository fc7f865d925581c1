package card

import (
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/mapping/rules"
)

// HeaderRule gives one header's value or, without a Name, an object of headers.
type HeaderRule struct {
	Name string
	Rule *rules.Rule
}

// CompileHeaders reads an output's key headers.
func CompileHeaders(value yamlfile.Value, compile CompileFunc) (headers []HeaderRule) {
	if !value.Present() {
		return nil
	}
	if !value.IsMapping() {
		return []HeaderRule{{Rule: compile(value)}}
	}
	for _, entry := range value.Entries() {
		if entry.Key == "" {
			entry.Value.Fail("a header needs a name")
		}
		headers = append(headers, HeaderRule{Name: entry.Key, Rule: compile(entry.Value.Required())})
	}
	return headers
}
