package main

import (
	"regexp"
	"slices"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/launch"
	"kafka-adapter/internal/cli/remote"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/mapping"
)

// yamlName is the path of a map or a launcher file. Commands begin with a dash, and a file of them with @.
var yamlName = regexp.MustCompile(`(?i)^[^-@\s].*\.ya?ml$`)

// yamlFile returns the file that stands in place of the commands, or "".
func (a *commandArgs) yamlFile() string {
	if len(a.Commands) == 1 && yamlName.MatchString(a.Commands[0]) {
		return a.Commands[0]
	}
	return ""
}

// hasKey reports whether a YAML file has one of some keys at its top.
func hasKey(file *yamlfile.File, keys ...string) bool {
	return slices.ContainsFunc(file.Root().Entries(), func(e yamlfile.Entry) bool { return slices.Contains(keys, strings.ToLower(e.Key)) })
}

// mapSource is a YAML file that has been parsed, with what fills in its resources.
type mapSource struct {
	path      string
	file      *yamlfile.File
	resources commands.Resources
	missing   func(*commands.MissingError) // nil except for validate
}

// eachMap reads the file at path, and visits its maps.
func eachMap(path string, resources commands.Resources, visit func(m *mapping.Map, watch string) error) error {
	file, err := yamlfile.Read(path)
	if err != nil {
		return err
	}
	return mapSource{path: path, file: file, resources: resources}.eachMap(visit)
}

// eachMap visits the map in a map file, or that of each watch in a launcher file. The watch's name is "" for a map file.
func (s mapSource) eachMap(visit func(m *mapping.Map, watch string) error) error {
	if !hasKey(s.file, "watches", "listen") {
		m, err := mapping.Load(s.path, mapping.LoadOptions{Resources: s.resources, Missing: s.missing, Parsed: s.file})
		if err != nil {
			return err
		}
		return visit(m, "")
	}
	_, err := launch.Load(s.path, launch.Options{
		Resources: s.resources, Missing: s.missing, Parsed: s.file, Token: remote.TokenFromEnvironment(), CheckMap: visit,
	})
	return err
}
