package schema

import (
	"kafka-adapter/commands"
	"kafka-adapter/header"
)

// Nested says which parts of a message are JSON under these settings.
func Nested(s commands.Schemas) header.Nested {
	return header.Nested{Key: s.Key.Mode != "", Value: s.Value.Mode != "", Unsure: s.OnFailure == "bytes"}
}
