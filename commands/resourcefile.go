package commands

import (
	"strings"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
)

// LoadResources reads a YAML file of "name: value" pairs, which may stand
// under a single "resources:" key. Values are kept as written: 007 stays 007.
func LoadResources(path string) (Resources, error) {
	file, err := yamlfile.Read(path)
	if err != nil {
		return nil, fault.New(fault.Usage, "%w", err)
	}
	entries := file.Root().Entries()
	if len(entries) == 1 && strings.EqualFold(entries[0].Key, "resources") && entries[0].Value.IsMapping() {
		entries = entries[0].Value.Entries()
	}
	resources := Resources{}
	for _, entry := range entries {
		// A bare password that begins with # is a comment to YAML, and must not pass for an empty one.
		if !entry.Value.Present() {
			entry.Value.Fail("%s has no value; put quotes around one that is empty or begins with a sign", quote(entry.Key))
		}
		resources[strings.Trim(entry.Key, "%")] = strings.TrimRight(entry.Value.Text(), "\n")
	}
	if err := file.Err(); err != nil {
		return nil, fault.New(fault.Usage, "%w", err)
	}
	return resources, nil
}
