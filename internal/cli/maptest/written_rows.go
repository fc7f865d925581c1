package maptest

import (
	"errors"
	"fmt"
	"strings"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// RowKeys are those of a row that a test expects on a table.
var RowKeys = []string{"operation", "row"}

// readWrittenRows reads what a table should be given.
func readWrittenRows(value yamlfile.Value) record.Value {
	if !value.IsList() {
		value.Check(fault.Hint(errors.New("expected a list of rows"), "write [{operation: insert, row: {...}}], or [] for none"))
		return record.Value{}
	}
	var rows []record.Value
	for _, item := range value.List() {
		written := item.Required().Fields(RowKeys...)
		var fields []record.Field
		if operation := written.Get("operation").Choice("insert", "upsert", "update", "delete", "statement"); operation != "" {
			fields = append(fields, record.Field{Name: "operation", Value: record.NewText(operation)})
		}
		if row := written.Get("row"); row.Present() {
			fields = append(fields, record.Field{Name: "row", Value: valueOf(row)})
		}
		rows = append(rows, record.NewObject(fields))
	}
	return record.NewList(rows)
}

// observeOperations is observe for the rows of a table, and for the requests to a service.
func observeOperations(lines []byte, want record.Value) (record.Value, error) {
	var rows []record.Value
	for line := range strings.Lines(string(lines)) {
		row, err := json.Parse(nil, line)
		if err != nil {
			return record.Value{}, fmt.Errorf("reading back what was written: %w", err)
		}
		rows = append(rows, row)
	}
	return narrow(record.NewList(rows), want), nil
}
