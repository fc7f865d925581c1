package outbox

import (
	"encoding/base64"
	"slices"
	"unicode/utf8"

	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// AppendRow appends a row as programs and error topics get it: in JSON, with bytes in base64.
func AppendRow(dst []byte, row record.Value) ([]byte, error) {
	if slices.ContainsFunc(row.Fields(), holdsBytes) {
		fields := slices.Clone(row.Fields())
		for i, field := range fields {
			if holdsBytes(field) {
				fields[i].Value = record.NewText(base64.StdEncoding.EncodeToString([]byte(field.Value.Text())))
			}
		}
		row = record.NewObject(fields)
	}
	return json.Append(dst, row)
}

func holdsBytes(f record.Field) bool {
	return f.Value.Kind() == record.Text && (f.Value.Binary() || !utf8.ValidString(f.Value.Text()))
}
