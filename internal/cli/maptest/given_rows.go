package maptest

import (
	"errors"
	"regexp"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules/dates"
)

// QueryKeys are those of an entry under queries.
var QueryKeys = []string{"sql", "with", "rows"}

// datePattern is a date as YAML knows one, with or without a time.
var datePattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d($|[T ]\d\d:\d\d)`)

// readAnswers reads what DBLOOKUP and DBQUERY find.
func readAnswers(given yamlfile.Value) (answers []card.Answer) {
	for _, item := range given.List() {
		fields := item.Required().Fields(QueryKeys...)
		answers = append(answers, card.Answer{
			SQL:  fields.Get("sql").Text(),
			With: readRow(fields.Get("with")).Fields(),
			Rows: readGivenRows(fields.Get("rows").Required()),
		})
	}
	return answers
}

// readGivenRows never returns nil.
func readGivenRows(given yamlfile.Value) []record.Value {
	rows := []record.Value{}
	if !given.IsList() {
		given.Check(fault.Hint(errors.New("expected a list of rows"), "write [{id: 1, ...}], or [] for none"))
		return rows
	}
	for _, item := range given.List() {
		rows = append(rows, readRow(item.Required()))
	}
	return rows
}

// readRow takes a date without quotes for a date, as a column of dates gives it.
func readRow(given yamlfile.Value) record.Value {
	var fields []record.Field
	for _, entry := range given.Entries() {
		cell := valueOf(entry.Value)
		if cell.Kind() == record.Text && !entry.Value.Quoted() && datePattern.MatchString(cell.Text()) {
			if date, err := dates.Parse(cell.Text()); err == nil {
				cell = record.NewTime(date)
			}
		}
		fields = append(fields, record.Field{Name: entry.Key, Value: cell})
	}
	return record.NewObject(fields)
}
