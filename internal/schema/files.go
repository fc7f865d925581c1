package schema

import (
	"context"

	"kafka-adapter/commands"
)

// Files returns the schema files that settings name, and those that they import. It
// leaves out a schema that cannot be loaded: Catalog reports that when it is asked for.
func Files(s commands.Schemas) (files []string) {
	for _, conversion := range []commands.Conversion{s.Key, s.Value} {
		if conversion.File == "" {
			continue
		}
		if loaded, err := Load(context.Background(), conversion.File, conversion.Mode); err == nil {
			files = append(files, loaded.files...)
		}
	}
	return files
}
